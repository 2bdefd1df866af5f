"""Clips whose channels are not points."""

from matplotlib.figure import Figure

from gesturebook.datasets.base import Dataset
from gesturebook.plots.style import new_figure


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
