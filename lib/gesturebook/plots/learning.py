"""Learning curves and confusion matrices from run records."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from sklearn.metrics import confusion_matrix

from gesturebook.evaluation import statistics
from gesturebook.evaluation.runs.records import Run
from gesturebook.plots.style import COLOURS, new_figure


def learning_curves(runs: Mapping[str, Run], paper: Mapping[str, float | None]) -> Figure:
    """Training loss and test accuracy by epoch, pooled over folds. Both mappings are by title."""
    figure = new_figure(7, 2.7 + 0.2 * len(runs))
    loss, accuracy = figure.subplots(1, 2)
    few = sum(map(len, runs.values())) <= 10
    for index, (title, run) in enumerate(runs.items()):
        colour, first = COLOURS[index % len(COLOURS)], not index
        losses = pd.DataFrame(record.curve["loss"] for record in run).mean()
        # Shorter trainings lie on top, or the longer ones would hide them.
        loss.plot(losses.index + 1, losses, color=colour, label=title, zorder=2 + 1 / len(losses))
        if all("test_correct" in record.curve for record in run):
            _draw_accuracy(accuracy, run, colour, lw=1.5)
            for record in run if few and len(run) > 1 else ():
                _draw_accuracy(accuracy, [record], colour, lw=0.5, alpha=0.35)
        final = 100 * np.concatenate([record.correct for record in run]).mean()
        label = "returned model" * first
        accuracy.plot(len(losses), final, "D", color=colour, mec="white", label=label, zorder=4)
        if published := paper.get(title):
            accuracy.axhline(published, color=colour, ls="--", lw=1, label="published" * first)
    loss.set(xlabel="epoch", ylabel="training loss", ylim=(0, None))
    accuracy.set(xlabel="epoch", ylabel="test accuracy (%)", ylim=(0, 102))
    for axes in (loss, accuracy):
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    accuracy.legend(loc="lower right")
    figure.legend(handles=loss.lines, loc="outside lower center")
    return figure


def _draw_accuracy(axes: Axes, run: Run, colour: str, lw: float, alpha: float = 1) -> None:
    curve = 100 * statistics.accuracy_curve(run)
    epochs = np.arange(len(curve)) + 1
    axes.plot(epochs, curve, color=colour, lw=lw, alpha=alpha, zorder=2 + 1 / len(curve))


def confusion(run: Run, title: str) -> Figure:
    """Counts of test clips over all folds and seeds."""
    true = [label for record in run for label in record.true]
    figure = confusion_of(true, [label for record in run for label in record.predicted])
    figure.suptitle(f"{title}, {len(true):,} predictions")
    return figure


def confusion_of(true: list[str], predicted: list[str]) -> Figure:
    """Each count is shaded by its share of the true class."""
    labels = sorted({*true, *predicted})
    counts = confusion_matrix(true, predicted, labels=labels)
    shares = pd.DataFrame(counts / counts.sum(1, keepdims=True).clip(min=1), labels, labels)
    side = 2.6 + 0.27 * len(labels)
    figure = new_figure(side, side)
    axes, points = figure.subplots(), min(8, 320 / len(labels))  # the text that a cell can hold
    look = {"cmap": "Blues", "vmin": 0, "vmax": 1, "cbar": False, "square": True}
    text = {"annot": counts, "fmt": "d", "annot_kws": {"size": min(8, 180 / len(labels))}}
    sns.heatmap(
        shares, mask=counts == 0, xticklabels=True, yticklabels=True, ax=axes, **look, **text
    )
    slant = 45 if len(labels) < 20 else 90
    axes.set_xticklabels(labels, rotation=slant, ha="right", va="center", rotation_mode="anchor")
    axes.set_yticklabels(labels, rotation=0)
    axes.tick_params(labelsize=points)
    axes.set(xlabel="predicted", ylabel="true", facecolor="#f7fbff")
    return figure
