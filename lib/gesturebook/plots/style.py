"""The look that all figures share. They are built on `Figure`, free of pyplot's global state."""

import logging
import textwrap

import matplotlib as mpl
from cycler import cycler
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import hsv_to_rgb, to_hex
from matplotlib.figure import Figure

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
PRINT_WIDTH = 7  # inches


def use() -> None:
    logging.getLogger("fontTools").setLevel(logging.ERROR)  # remarks on every font put in a PDF
    mpl.rcParams.update(
        {
            "axes.prop_cycle": cycler(color=COLOURS),
            "axes.spines.right": False,
            "axes.spines.top": False,
            "axes.titlesize": 10,
            "figure.titlesize": 10,
            "font.size": 9,
            "legend.frameon": False,
            "pdf.fonttype": 42,
            "text.parse_math": False,  # labels are users' text, and "$3" is a method
        }
    )


def new_figure(width: float, height: float) -> Figure:
    """In inches. A wider one is shrunk around its text, so that the text can be read in print."""
    shrink = min(1, PRINT_WIDTH / width)
    figure = Figure((shrink * width, shrink * height), layout="constrained")
    FigureCanvasAgg(figure)  # or each measuring of a label would make a new renderer
    return figure


def colours(n: int) -> list[str]:
    """So many that differ: COLOURS, and then hues a golden angle apart."""
    more = (
        hsv_to_rgb([0.618 * i % 1, 0.85 - 0.3 * (i % 2), 0.55 + 0.35 * (i % 2)]) for i in range(n)
    )
    return [*COLOURS, *(to_hex(tuple(rgb)) for rgb in more)][:n]


def add_caption(figure: Figure, text: str) -> None:
    """Below the figure's edge, where a tight bounding box takes it in."""
    if figure.legends:  # they would follow the box's edge, so they are pinned where they are
        figure.draw_without_rendering()
        figure.set_layout_engine("none")
    for legend in figure.legends:
        legend.set_bbox_to_anchor((0, 0, 1, 1), figure.transFigure)
    lines = textwrap.fill(text, round(15 * figure.get_figwidth()))
    figure.text(0.5, 0, lines, size=8.5, style="italic", ha="center", va="top")


def stamp(figure: Figure, text: str) -> None:
    size = 4 * figure.get_figwidth()
    figure.text(0.5, 0.5, text, size=size, color=COLOURS[1], alpha=0.3, ha="center", va="center")
