"""Accuracy against a setting, a line for each method."""

from collections.abc import Callable

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, NullLocator

from gesturebook.plots.style import COLOURS, new_figure


def accuracy_lines(rows: pd.DataFrame, x: str, line: str, panel: str, log: bool = False) -> Figure:
    """Rows of `results.summarise` with columns for the x axis, the lines and the panels."""
    panels = dict(list(rows.groupby(panel, sort=False)))
    lines = list(dict.fromkeys(rows[line]))
    figure = new_figure(min(4.5 * len(panels), 9), 4.4)
    for axes, (title, part) in zip(
        figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True
    ):
        for name, points in part.sort_values(x).groupby(line):
            _draw_line(axes, points, x, str(name), COLOURS[lines.index(name) % len(COLOURS)])
        if log:
            axes.set_xscale("log")
            axes.xaxis.set_minor_locator(NullLocator())
        axes.set_xticks(ticks := sorted(set(part[x])), [f"{tick:g}" for tick in ticks])
        axes.set(title=title, xlabel=x, ylabel="accuracy (%), with its 95% interval")
        _legend_below(axes)
    return figure


def _legend_below(axes: Axes) -> None:
    spacing = {"columnspacing": 0.5, "handletextpad": 0.3}
    axes.legend(fontsize=8, loc="upper center", bbox_to_anchor=(0.5, -0.17), ncols=2, **spacing)


def _draw_line(axes: Axes, points: pd.DataFrame, x: str, name: str, colour: str) -> None:
    axes.plot(points[x], points["value"], "-o", ms=4, color=colour, label=name)
    axes.fill_between(points[x], points["low"], points["high"], color=colour, alpha=0.12, lw=0)
    if (paper := points.dropna(subset="paper")).size:
        axes.plot(
            paper[x],
            paper["paper"],
            "*",
            ms=10,
            mfc="none",
            color=colour,
            label=f"{name}, published",
        )


def accuracy_against_time(
    rows: pd.DataFrame, experiments: dict[str, str], title_of: Callable[[str], str] = str
) -> Figure:
    """A panel for each experiment (name: title) and a point for each method, from `summarise`."""
    rows = rows[(rows["metric"] == "accuracy") & rows["experiment"].isin(experiments)]
    methods = sorted(set(rows["method"]))
    figure = new_figure(3 * len(experiments), 4.4)
    grid = figure.subplots(1, len(experiments), squeeze=False)[0]
    for axes, (experiment, title) in zip(grid, experiments.items(), strict=True):
        for row in rows[rows["experiment"] == experiment].itertuples():
            colour = COLOURS[methods.index(row.method) % len(COLOURS)]
            reach = [[row.value - row.low], [row.high - row.value]]
            whole = row.standing == "full"
            label = title_of(row.method) + f" ({row.standing})" * (not whole)
            axes.errorbar(
                max(row.training_seconds, 0.01),
                row.value,
                reach,
                fmt="osD^vP"[methods.index(row.method) % 6],
                ms=9 if row.method == "auto" else 5,
                zorder=3 + (row.method != "auto"),  # a small mark on a large one hides neither
                color=colour,
                mfc=colour if whole else "white",
                label=label,
            )
            if row.on_gpu:
                below = {"xytext": (0, -9), "textcoords": "offset points", "ha": "center"}
                axes.annotate("GPU", (row.training_seconds, row.low), size=7, **below)
        for paper in rows.query("experiment == @experiment and method == 'deepgru'")["paper"]:
            axes.axhline(paper, color="#777", ls="--", lw=1, label="DeepGRU, published")
        axes.set(title=title, xscale="log", xlabel="seconds to train one fold")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter(NullFormatter())
        axes.margins(x=0.1)
    marks = {n: h for a in grid for h, n in zip(*a.get_legend_handles_labels(), strict=True)}
    figure.legend(marks.values(), marks, loc="outside lower center", ncols=4)
    grid[0].set_ylabel("accuracy (%), with its 95% interval")
    return figure
