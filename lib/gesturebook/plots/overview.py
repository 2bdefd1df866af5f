"""Dots with intervals: the published figures beside ours, and the gains of ablations."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gesturebook.evaluation.paired import Gain
from gesturebook.plots.style import COLOURS, new_figure


def published_beside_ours(rows: pd.DataFrame) -> Figure:
    """A panel for each paper, from `overview.figures`."""
    papers = rows.groupby("source")
    figure = new_figure(7, 1.8 + 0.19 * len(rows))
    grid = figure.subplots(len(papers), height_ratios=papers.size().tolist())
    for axes, (source, part) in zip(grid, papers, strict=True):
        y, whole = np.arange(len(part)), (part["standing"] == "full").to_numpy()
        auto_whole = part["auto_standing"] == "full"
        axes.hlines(y, part["low"], part["high"], COLOURS[0], lw=1.2)
        for label, x, marker, colour, filled in (
            ("ours in full, with its 95% interval", part["value"].where(whole), "o", 0, True),
            ("ours, reduced or on other data", part["value"].where(~whole), "o", 0, False),
            ("ours at the best test epoch", part["best"], "x", 5, True),
            ("auto, the default recogniser", part["auto"].where(auto_whole), "D", 2, True),
            ("auto, reduced or on other data", part["auto"].where(~auto_whole), "D", 2, False),
            ("published", part["paper"], "|", 1, True),
        ):
            size = {"ms": 12, "mew": 2} if label == "published" else {"ms": 5, "mew": 1.2}
            face = COLOURS[colour] if filled else "white"
            below = {"x": -0.25, "D": 0.25}.get(marker, 0)  # so that equal figures hide nothing
            axes.plot(x, y + below, marker, color=COLOURS[colour], mfc=face, label=label, **size)
        names = [f"{r.title}: {r.method} ({r.standing})" for r in part.itertuples()]
        _label_rows(axes, [name.removesuffix(" (full)") for name in names])
        axes.set(title=f"{source} paper", xlabel="accuracy (%)")
    figure.legend(*grid[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def gains_figure(gains: Mapping[str, Gain]) -> Figure:
    figure = new_figure(7, 1 + 0.28 * len(gains))
    axes = figure.subplots()
    value, low, high = np.array([gain[:3] for gain in gains.values()]).T
    axes.axvline(0, color="#777", lw=1)
    axes.errorbar(value, np.arange(len(gains)), None, [value - low, high - value], "o", ms=4)
    _label_rows(axes, list(gains))
    standings = ", ".join(dict.fromkeys(gain.standing for gain in gains.values()))
    axes.set_xlabel(f"points of accuracy gained, with the paired 95% interval ({standings})")
    return figure


def _label_rows(axes: Axes, names: list[str]) -> None:
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.grid(color="#eee")
    axes.set_axisbelow(True)
