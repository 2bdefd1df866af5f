"""Skeletons drawn left to right through time."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure

from gesturebook.datasets.base import Dataset
from gesturebook.datasets.skeletons import Skeleton
from gesturebook.features.people import side_by_side
from gesturebook.plots.style import COLOURS, new_figure


def bone_lines(frames: np.ndarray, skeleton: Skeleton) -> np.ndarray:
    """The front view (time, person, bone, end, xy) of a clip."""
    if frames.shape[1] % 3:  # people take turns, and the last channel numbers them
        frames = side_by_side(frames)[0]
    joints = frames.reshape(len(frames), -1, len(skeleton.joints), 3)
    return joints[:, :, skeleton.bones, :2]


def tint(colour: str, strength: float) -> str:
    """From a pale tint at 0 to a deep shade of the colour at 1."""
    pale, deep = 0.62 + 0.38 * np.array(to_rgb(colour)), 0.7 * np.array(to_rgb(colour))
    return to_hex(tuple(pale + (deep - pale) * strength))


def draw_strip(axes: Axes, lines: np.ndarray, strength: np.ndarray, aspect: float) -> None:
    """Draws each time of `lines` in its own slot, in axes about `aspect` times as wide as high.

    `strength` is (time, person), from 0 to 1.
    """
    left, right = lines[..., 0].min((1, 2, 3)), lines[..., 0].max((1, 2, 3))
    lines = lines - ((left + right) / 2)[:, None, None, None, None] * [1, 0]
    pitch = max(1.15 * (right - left).max(), aspect * np.ptp(lines[..., 1]) / len(lines))
    if lines.shape[1] > 1:  # or one pair would run into the next
        for time in range(1, len(lines)):
            axes.axvline((time - 0.5) * pitch, color="#ddd", lw=0.6)
    axes.update_datalim([(edge * pitch, lines[..., 1].min()) for edge in (-0.5, len(lines) - 0.5)])
    axes.margins(0, 0.03)
    for time, person in np.ndindex(strength.shape):
        colour = tint(COLOURS[person % len(COLOURS)], float(strength[time, person]))
        bones = lines[time, person] + [time * pitch, 0]
        axes.add_collection(LineCollection(list(bones), colors=[colour], lw=1.3, capstyle="round"))
    axes.autoscale_view()
    axes.set_aspect("equal", adjustable="datalim")
    axes.set(xticks=[], yticks=[])
    axes.spines[:].set_visible(False)


def row_label(axes: Axes, text: str) -> None:
    axes.set_ylabel(text, rotation=0, ha="right", va="center")


def examples(data: Dataset, labels: Sequence[str] | None = None, poses: int = 8) -> Figure:
    """The first clip of some classes (by default the first four), darkening with time."""
    assert data.source.skeleton is not None
    labels = labels or list(dict.fromkeys(data.y))[:4]
    figure = new_figure(9, 1.15 * len(labels))
    for axes, label in zip(figure.subplots(len(labels), squeeze=False)[:, 0], labels, strict=True):
        lines = bone_lines(data.X[list(data.y).index(label)], data.source.skeleton)
        lines = lines[np.linspace(0, len(lines) - 1, poses).astype(int)]
        strength = np.linspace(0.3, 1, poses)[:, None].repeat(lines.shape[1], 1)
        draw_strip(axes, lines, strength, aspect=7.5)
        row_label(axes, label)
    return figure
