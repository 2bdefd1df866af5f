"""DeepGRU's Figure 2: where the attention falls in test clips."""

from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure

from gesturebook.datasets.base import Dataset
from gesturebook.evaluation.runs.records import Record
from gesturebook.plots import poses, signals
from gesturebook.plots.style import COLOURS, new_figure


@dataclass(frozen=True)
class AttendedClip:
    """A test clip. It has `lines` or `traces`, or neither if its data is missing."""

    id: str
    true: str
    predicted: str
    attention: np.ndarray  # (time, person)
    probabilities: dict[str, float]
    lines: np.ndarray | None = None  # (time, person, bone, end, xy)
    traces: np.ndarray | None = None  # (time, channel), from 0 to 1

    @property
    def strength(self) -> np.ndarray:
        return self.attention / self.attention.max()


def attended_clips(data: Dataset, run: list[Record]) -> list[AttendedClip]:
    """The test clips of seed 0, from the records of an experiment with `attention=True`."""
    frames, skeleton, clips = data.by_id(run[0].data_fingerprint), data.source.skeleton, []
    for record in (record for record in run if record.seed == 0):
        for i, name in enumerate(record.ids):
            x = frames.get(name)
            clip = AttendedClip(
                name,
                record.true[i],
                record.predicted[i],
                np.array(record.details["attention"][i]),
                record.details["probabilities"][i],
                lines=poses.bone_lines(x, skeleton) if x is not None and skeleton else None,
                traces=signals.liveliest(x) if x is not None and not skeleton else None,
            )
            clips.append(clip)
    return clips


def attention_figure(clips: list[AttendedClip], n_poses: int = 6, n_classes: int = 14) -> Figure:
    """For each of the first classes, its first correctly classified clip, or else its first."""
    first = {clip.true: clip for clip in sorted(clips, key=lambda c: c.true != c.predicted)[::-1]}
    shown = sorted(first.items())[:n_classes]
    figure = new_figure(7, 0.95 * len(shown) + 0.4)
    grid = figure.subplots(len(shown), 2, width_ratios=(5.5, 1), squeeze=False)
    for (strip, curve), (label, clip) in zip(grid, shown, strict=True):
        frames = np.arange(len(clip.attention))
        if clip.lines is not None:
            # Of each stretch of the clip, the frame with the most attention, so no peak is lost.
            stretches = np.array_split(frames, min(n_poses, len(frames)))
            times = [part[clip.attention[part].max(1).argmax()] for part in stretches]
            poses.draw_strip(strip, clip.lines[times], clip.strength[times], aspect=7)
        else:
            shade = {"cmap": "Greys", "vmin": 0, "vmax": 2.5, "aspect": "auto"}
            strip.imshow(clip.strength.max(1)[None], extent=(0.5, len(frames) + 0.5, 0, 1), **shade)
            if clip.traces is not None:
                strip.plot(frames + 1, clip.traces, lw=1)
            strip.set_yticks([])
        poses.row_label(
            strip, label if clip.predicted == label else f"{label}\n(taken for\n{clip.predicted})"
        )
        for weights, colour in zip(clip.attention.T, COLOURS, strict=False):
            curve.plot(frames + 1, weights, color=colour, lw=1.2)
        curve.set_ylim(0, None)
        curve.tick_params(labelsize=7)
    grid[0, 0].set_title("time runs left to right; darker is more attention")
    grid[0, 1].set_title("attention by frame")
    return figure
