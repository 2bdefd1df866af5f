"""True gestures and detected events along a recording, as a figure and as a replay."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from gesturebook.common.spans import Span, from_json, match
from gesturebook.datasets.base import Dataset
from gesturebook.evaluation.runs.records import Record
from gesturebook.plots import poses, style, svg
from gesturebook.plots.player import Player
from gesturebook.plots.style import COLOURS, new_figure


@dataclass(frozen=True)
class Replay:
    id: str
    length: int
    lines: np.ndarray | None  # (time, bone, end, xy), if the data is here
    spans: list[Span]
    events: list[list[Any]]  # label, start, end, confidence, frames seen
    source: str = ""

    @cached_property
    def mistakes(self) -> tuple[Any, Any]:
        """The false events and the missed gestures."""
        _, false, missed = match(self.events, self.spans)
        return false, missed

    @cached_property
    def bones(self) -> np.ndarray | None:
        """`lines`, placed in the replay's drawing."""
        return None if self.lines is None else svg.fit(self.lines, (15, 35, 430, 250))


def replays(run: list[Record], data: Dataset) -> list[Replay]:
    """The test recordings of a run's first seed."""
    assert data.source.skeleton
    frames = data.by_id(run[0].data_fingerprint)
    return [
        Replay(
            name,
            length,
            poses.bone_lines(frames[name], data.source.skeleton)[:, 0] if frames else None,
            from_json(true),
            json.loads(predicted),
            f"{data.source.title}, {record.standing}",
        )
        for record in run
        if record.seed == 0
        for name, length, true, predicted in zip(
            record.ids, record.details["length"], record.true, record.predicted, strict=True
        )
    ]


def _colours(recordings: Sequence[Replay]) -> dict[str, str]:
    labels = {item[0] for r in recordings for item in (*r.spans, *r.events) if item[0]}
    return dict(zip(sorted(labels), style.colours(len(labels)), strict=True))


def timelines(recordings: Sequence[Replay]) -> Figure:
    """For each recording the truth above and the events below; mistakes are marked."""
    colours, figure = _colours(recordings), new_figure(7, 1.4 + 0.36 * len(recordings))
    axes = figure.subplots()
    for row, recording in enumerate(recordings):
        axes.barh(row, recording.length, 0.7, color="#f0f0f0")
        for shift, items in ((-0.18, recording.spans), (0.18, recording.events)):
            for label, start, end, *_ in items:
                axes.barh(row + shift, end - start, 0.31, start, color=colours.get(label, "white"))
        false, missed = recording.mistakes
        for shift, items, marker in ((-0.18, missed, "o"), (0.18, false, "x")):
            middles = [(item[1] + item[2]) / 2 for item in items]
            axes.plot(middles, [row + shift] * len(items), marker, color="k", mfc="w", ms=5)
    axes.set_yticks(range(len(recordings)), [recording.id for recording in recordings])
    axes.set(xlabel="frame", ylim=(len(recordings) - 0.5, -0.5), title="Truth above, events below")
    missed_mark, false_mark = axes.lines[:2]
    figure.legend(
        [*(Patch(color=colour) for colour in colours.values()), missed_mark, false_mark],
        [*colours, "missed", "false"],
        loc="outside lower center",
        ncols=5,
    )
    return figure


def replay_player(recordings: Sequence[Replay]) -> Player:
    """Events appear at the frame at which the stream reported them."""

    def draw(recording: Replay, frame: int) -> str:
        colours = _colours([recording])
        scale = 730 / recording.length
        reported = [event for event in recording.events if event[4] <= frame + 1]
        now = [span.label or "?" for span in recording.spans if span.start <= frame < span.end]
        parts = [
            svg.text(10, 20, f"{recording.id} (frame {frame + 1} of {recording.length})"),
            svg.NO_DATA
            if recording.bones is None
            else svg.lines(recording.bones[frame], COLOURS[0], 3),
            svg.text(470, 50, f"truth: {' and '.join(now) or 'no gesture'}"),
        ]
        for row, (label, start, end, confidence, _) in enumerate(reported[-6:]):
            text = f"event: {label}, frames {start} to {end}, confidence {confidence:.2f}"
            parts.append(svg.text(470, 80 + 20 * row, text))
        for y, title, items in ((300, "truth", recording.spans), (322, "events", reported)):
            parts.append(svg.text(10, y + 13, title))
            parts += [
                svg.bar((70 + scale * a, y, scale * (b - a), 18), colours.get(label, "#ddd"))
                for label, a, b, *_ in items
            ]
        false, missed = recording.mistakes
        marks = [("○", 313, span) for span in missed if span.end <= frame + 1]
        marks += [("×", 335, event) for event in false if event in reported]
        parts += [
            svg.text(70 + scale * (s[1] + s[2]) / 2, y, mark, "middle") for mark, y, s in marks
        ]
        for i, (label, colour) in enumerate([*colours.items(), ("○ missed, × false", "none")]):
            x, y = 470 + 112 * (i % 3), 215 + 16 * (i // 3)
            parts += [svg.bar((x, y - 10, 10, 10), colour), svg.text(x + 14, y, label)]
        parts.append(svg.bar((70 + scale * frame, 294, 1.5, 52), "#000"))
        return svg.drawing(820, 355, parts)

    note = f"Test recordings of {'; '.join(dict.fromkeys(r.source for r in recordings))}."
    player = Player(draw, lambda r: r.length, note, milliseconds=66, timeline=(70, 730, 70))
    player.offer({recording.id: recording for recording in recordings})
    return player
