"""Clips without a known skeleton."""

import numpy as np
from matplotlib.figure import Figure

from gesturebook.datasets.base import Dataset
from gesturebook.plots.style import COLOURS, new_figure


def liveliest(clip: np.ndarray, n_channels: int = 6) -> np.ndarray:
    """The channels that vary most, each brought to between 0 and 1."""
    kept = clip[:, np.sort(np.argsort(-clip.std(0), kind="stable")[:n_channels])]
    return (kept - kept.min(0)) / np.ptp(kept, axis=0).clip(min=1e-12)


def examples(data: Dataset, n_classes: int = 5) -> Figure:
    """The first clip of the first few classes, as channels against time."""
    labels = list(dict.fromkeys(data.y))[:n_classes]
    figure = new_figure(9, 2.8)
    grid = figure.subplots(1, len(labels), sharey=True, squeeze=False)[0]
    for axes, label in zip(grid, labels, strict=True):
        clip = data.X[list(data.y).index(label)]
        axes.imshow(clip.T, aspect="auto", cmap="Blues", origin="lower", interpolation="nearest")
        axes.set(title=label, xlabel="frame")
    grid[0].set_ylabel("channel")
    return figure


def point_examples(data: Dataset, points: np.ndarray, n_classes: int = 5) -> Figure:
    """Each point's path in the first two axes, from a ring to a dot. `points` has the channels."""
    labels = list(dict.fromkeys(data.y))[:n_classes]
    figure = new_figure(9, 2.8)
    for axes, label in zip(figure.subplots(1, len(labels), squeeze=False)[0], labels, strict=True):
        x, y = data.X[list(data.y).index(label)][:, points[:, :2]].transpose(2, 0, 1)
        axes.plot(x, y, color=COLOURS[0], lw=0.8, alpha=0.6)
        axes.plot(x[0], y[0], "o", color=COLOURS[6], mfc="none", ms=3)
        axes.plot(x[-1], y[-1], "o", color=COLOURS[1], ms=3)
        axes.set(title=label, xticks=[], yticks=[])
        axes.set_aspect("equal", adjustable="datalim")
    return figure
