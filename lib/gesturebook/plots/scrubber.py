"""The attention scrubber: a clip, its attention and its class probabilities, frame by frame."""

from functools import lru_cache
from itertools import repeat
from pathlib import Path

import ipywidgets as widgets
import jinja2
import numpy as np

from gesturebook.plots import poses, svg
from gesturebook.plots.attention import AttendedClip
from gesturebook.plots.player import Player
from gesturebook.plots.style import COLOURS

_MOST_CLIPS = 40  # on the page


def attention_scrubber(clips: list[AttendedClip], note: str = "") -> Player:
    mistakes = widgets.Checkbox(description="misclassified only", indent=False)
    scene = lru_cache(1)(lambda index: Scene(clips[index]))
    player = Player(
        lambda i, t: scene(i).draw(t), lambda i: len(clips[i].attention), note, [mistakes]
    )

    def offer(_: object = None) -> None:
        listed = (i for i, c in enumerate(clips) if c.true != c.predicted or not mistakes.value)
        player.offer({_title(clips[i]): i for i in listed})

    mistakes.observe(offer, "value")
    offer()
    return player


def attention_page(clips: list[AttendedClip], note: str) -> str:
    """The scrubber as a page that needs no kernel, with a few right and wrong clips a class."""
    kinds: dict[tuple[str, bool], list[AttendedClip]] = {}
    for clip in clips:
        kinds.setdefault((clip.true, clip.true != clip.predicted), []).append(clip)
    each = 2 if 2 * len(kinds) <= _MOST_CLIPS else 1
    scenes = [Scene(clip) for kind in sorted(kinds) for clip in kinds[kind][:each]][:_MOST_CLIPS]
    template = jinja2.Template(
        Path(__file__).with_name("player.html").read_text("utf-8"), autoescape=True
    )
    return template.render(
        title="DeepGRU's attention, frame by frame",
        note=f"{note} Here are {len(scenes)} of the {len(clips)}.",
        names=[_title(scene.clip) for scene in scenes],
        stills=[scene.draw(None) for scene in scenes],
        frames=[[scene.moving(t) for t in range(len(scene.clip.attention))] for scene in scenes],
    )


class Scene:
    """A clip's drawing, parted into what stays and what moves, so that a frame costs little."""

    def __init__(self, clip: AttendedClip) -> None:
        self.clip, self.strength = clip, clip.strength
        self.bones = None if clip.lines is None else svg.fit(clip.lines, (15, 40, 400, 300))
        x = np.linspace(0, 1, len(clip.attention))
        # Each curve is (time, xy), with its colour.
        self.curves = [
            (np.column_stack([460 + 340 * x, 150 - 88 * weights]), colour)
            for weights, colour in zip(self.strength.T, COLOURS, strict=False)
        ]
        still = [svg.lines(np.array([[[460, 150], [800, 150]]]), "#999", 1), *_probabilities(clip)]
        if clip.traces is not None:
            height = 285 / clip.traces.shape[1]
            for row, (trace, colour) in enumerate(zip(clip.traces.T, COLOURS, strict=False), 1):
                y = 55 + height * (row - 0.9 * trace)
                self.curves.append((np.column_stack([15 + 400 * x, y]), colour))
            still.append(svg.text(15, 48, "the channels that vary most"))
        elif clip.lines is None:
            still.append(svg.NO_DATA)
        self.still = "".join(still + [svg.lines([xy], colour, 2) for xy, colour in self.curves])

    def draw(self, frame: int | None) -> str:
        moving = "" if frame is None else self.moving(frame)
        return svg.drawing(820, 355, [self.still, f"<g>{moving}</g>"])

    def moving(self, frame: int) -> str:
        attention, x = self.clip.attention, self.curves[0][0][frame, 0]
        whose = ["blue person ", "orange person "] if attention.shape[1] == 2 else repeat("")
        weights = [f"{name}{w:.3f}" for name, w in zip(whose, attention[frame], strict=False)]
        parts = [
            svg.text(10, 20, f"{_title(self.clip)} (frame {frame + 1} of {len(attention)})"),
            svg.text(460, 48, "attention: " + ", ".join(weights)),
        ]
        if self.bones is not None:
            people = zip(self.bones[frame], self.strength[frame], COLOURS, strict=False)
            parts += [svg.lines(b, poses.tint(colour, 0.2 + 0.8 * s), 4) for b, s, colour in people]
        parts.append(svg.lines(np.array([[[x, 58], [x, 150]]]), "#999", 1))
        return "".join(parts + [svg.dot(xy[frame], colour) for xy, colour in self.curves])


def _title(clip: AttendedClip) -> str:
    verdict = "" if clip.true == clip.predicted else f", taken for {clip.predicted}"
    return f"{clip.id}: {clip.true}{verdict}"


def _probabilities(clip: AttendedClip) -> list[str]:
    parts = [svg.text(460, 182, "class probabilities of the whole clip (green: the true class)")]
    likeliest = sorted(clip.probabilities.items(), key=lambda item: -item[1])[:8]
    for row, (label, probability) in enumerate(likeliest):
        y, width = 194 + 19 * row, 190 * probability
        parts.append(svg.text(560, y + 11, label, "end"))
        parts.append(svg.bar((568, y, width, 14), COLOURS[2] if label == clip.true else "#999"))
        parts.append(svg.text(573 + width, y + 11, f"{probability:.2f}"))
    return parts
