"""A table of text as LaTeX that fits an article's page. It needs booktabs and graphicx."""

import textwrap
from functools import cache

import numpy as np
import pandas as pd

_ESCAPES = {c: "\\" + c for c in "&%$#_{}"} | {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}",
    "–": "--", "²": r"\textsuperscript{2}", "λ": r"$\lambda$", "±": r"$\pm$", "×": r"$\times$",
}  # fmt: skip
_PAGE_WIDTH, _PAGE_HEIGHT = 100, 55  # characters and lines, in type of about 7.5 points


def latex(table: pd.DataFrame) -> str:
    """Cells wrap until the table fits, and one that is still too wide is scaled."""
    columns = [[str(name), *map(str, cells)] for name, cells in table.items()]
    wrapped = {
        _stacked(name, width, "b"): [_stacked(cell, width, "t") for cell in cells]
        for (name, *cells), width in zip(columns, _widths(columns), strict=True)
    }
    layout = f"@{{}}{'l' * len(columns)}@{{}}"
    tabular = pd.DataFrame(wrapped).style.hide().to_latex(hrules=True, column_format=layout)
    fit = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}"
    return f"{fit}{{\\setlength{{\\tabcolsep}}{{4pt}}%\n{tabular.rstrip()}}}\n"


def _widths(columns: list[list[str]]) -> np.ndarray:
    """In characters. The column whose narrowing adds the fewest lines gives way first."""

    @cache
    def lines(column: int, width: int) -> list[int]:
        return [max(1, len(_wrap(text, width))) for text in columns[column]]

    def height(widths: np.ndarray) -> float:
        return np.max([lines(*pair) for pair in enumerate(widths)], 0).sum() / _PAGE_HEIGHT

    widths = np.array([max(1, *map(len, texts)) for texts in columns])
    least = [max(map(len, " ".join(texts).split()), default=1) for texts in columns]
    # Past the page's own proportions, wrapping would only make it too tall instead.
    while (widths + 2).sum() / _PAGE_WIDTH > max(1, height(widths)) and (widths > least).any():
        widths = min(widths - np.eye(len(widths), dtype=int)[widths > least], key=height)
    return widths


def _wrap(text: str, width: int) -> list[str]:
    return textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False)


def _stacked(text: str, width: int, align: str) -> str:
    lines = [line.translate(str.maketrans(_ESCAPES)) for line in _wrap(text, width)]
    joined = r"\\{}".join(lines)
    stack = rf"\begin{{tabular}}[{align}]{{@{{}}l@{{}}}}{joined}\end{{tabular}}"
    return stack if len(lines) > 1 else joined
