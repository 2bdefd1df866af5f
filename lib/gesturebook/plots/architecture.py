"""DeepGRU's Figure 1, read off a live module."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch
from torch import nn

from gesturebook.models.deepgru import DeepGRU
from gesturebook.plots.style import COLOURS, new_figure

_PARTS = {"encoder": "Encoder", "attention": "Attention", "head": "Classifier"}
_HALF_WIDTH, _HALF_HEIGHT = 0.38, 0.85
_SIDEWAYS: dict[str, Any] = {"rotation": 90, "ha": "center", "size": 7.5}


def layers(network: DeepGRU) -> pd.DataFrame:
    """A row for each innermost module, in the order in which data meets them."""
    rows = [
        (
            _PARTS[name.partition(".")[0]],
            *_describe(name, layer),
            sum(p.numel() for p in layer.parameters()),
        )
        for name, layer in network.named_modules()
        if not list(layer.children()) and not isinstance(layer, nn.Sequential)
    ]
    return pd.DataFrame(rows, columns=["Part", "Layer", "Size", "Parameters"])


def _describe(name: str, layer: nn.Module) -> tuple[str, str]:
    match layer:
        case nn.RNNBase():
            return type(layer).__name__ + " step" * name.startswith(
                "attention"
            ), f"{layer.input_size} → {layer.hidden_size}"
        case nn.Linear():
            return (
                "Linear" if layer.bias is not None else "Attention",
                f"{layer.in_features} → {layer.out_features}",
            )
        case nn.BatchNorm1d():
            return "BatchNorm", str(layer.num_features)
        case nn.Dropout():
            return "Dropout", str(layer.p)
    return type(layer).__name__, ""


def architecture_figure(network: DeepGRU) -> Figure:
    table = layers(network)
    figure = new_figure(7, 2.7)
    axes = figure.subplots()
    part_number = table["Part"].factorize()[0]
    table["x"] = table.index + 0.9 * part_number + 0.5 * (table["Layer"] == "GRU step").cumsum()
    for colour, (part, members) in zip(COLOURS, table.groupby("Part", sort=False), strict=False):
        heading = f"{part}\n{members['Parameters'].sum():,} parameters"
        axes.text(
            members["x"].mean(), 2.0, heading, color=colour, ha="center", weight="bold", size=8
        )
        for layer in members.itertuples():
            _box(axes, layer.x, f"{layer.Layer}\n{layer.Size}".strip(), colour)
            if layer.Parameters:
                axes.text(layer.x, -0.95, f"{layer.Parameters:,}", **_SIDEWAYS, va="top")

    x = table["x"].to_numpy()
    top, (score, step), head = x[part_number == 0][-1], x[part_number == 1], x[part_number == 2][0]
    names = {top: r"$\bar h$", score: "$c$", step: "$c'$"}
    for start, end in zip([x[0] - 1, *x], [*x, x[-1] + 1], strict=True):
        _arrow(axes, [(start + _HALF_WIDTH, 0), (end - _HALF_WIDTH, 0)])
        axes.text(
            (start + end) / 2, 0.12, names.get(start, ""), ha="center", size=9, parse_math=True
        )
    for end in (score, step):
        _arrow(
            axes, [(top, _HALF_HEIGHT), (top, 1.35), (end, 1.35), (end, _HALF_HEIGHT)], COLOURS[4]
        )
    axes.text((top + score) / 2, 1.47, "last state $h_{L-1}$", ha="center", parse_math=True)
    fork, join = (score + step) / 2, (step + head) / 2
    _arrow(axes, [(fork, 0), (fork, -1.9), (join, -1.9), (join, 0)])
    axes.text((fork + join) / 2, -2.25, "joined: $[c; c']$", ha="center", parse_math=True)
    axes.text(x[0] - 0.7, 0, "frames\n$x$", ha="right", va="center", ma="center", parse_math=True)
    axes.text(x[-1] + 0.7, 0, "softmax\n$\\hat y$", va="center", ma="center", parse_math=True)
    axes.set(xlim=(x[0] - 1.5, x[-1] + 1.6), ylim=(-2.4, 2.6))
    axes.axis("off")
    return figure


def _box(axes: Axes, x: float, text: str, colour: str) -> None:
    corner, size = (x - _HALF_WIDTH, -_HALF_HEIGHT), (2 * _HALF_WIDTH, 2 * _HALF_HEIGHT)
    shape = "round,pad=0,rounding_size=0.08"
    axes.add_patch(FancyBboxPatch(corner, *size, boxstyle=shape, fc=(colour, 0.15), ec=colour))
    axes.text(x, 0, text, **_SIDEWAYS, va="center")


def _arrow(axes: Axes, points: list[tuple[float, float]], colour: str = "#333") -> None:
    axes.plot(*zip(*points[:-1], strict=True), color=colour, lw=1)
    head = {"arrowstyle": "-|>", "color": colour, "lw": 1, "shrinkA": 0, "shrinkB": 0}
    axes.annotate("", points[-1], points[-2], arrowprops=head)
