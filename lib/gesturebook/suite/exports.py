"""Tables and figures as files."""

import io
import textwrap
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.image import imread

from gesturebook.common.files import inert_cell, replacing, write_text

_LATEX = {c: "\\" + c for c in "&%$#_{}"} | {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}",
    "–": "--", "²": r"\textsuperscript{2}", "λ": r"$\lambda$", "±": r"$\pm$", "×": r"$\times$",
}  # fmt: skip
_WRAPPED = 20  # characters
_MARKDOWN = {c: "\\" + c for c in "\\|*_`[<$"} | {"\n": " "}


def save_table(table: pd.DataFrame, folder: Path, name: str) -> None:
    """Writes a table of text as CSV, Markdown and LaTeX."""
    inert = table.astype(str).map(inert_cell)
    write_text(folder / f"{name}.csv", inert.to_csv(index=False, lineterminator="\n"))
    write_text(folder / f"{name}.md", markdown(table) + "\n")
    write_text(folder / f"{name}.tex", latex(table))


def latex(table: pd.DataFrame) -> str:
    """For booktabs and graphicx. Long cells wrap, and a table that is still too wide is scaled."""
    longest = table.astype(str).map(len).max().tolist()
    columns = "".join(
        "l" if n <= _WRAPPED else f"p{{{min(n, 100) / 10 + 7:.0f}em}}" for n in longest
    )
    escaped = _escaped(table, _LATEX)
    widths = (min(max(n, 9), _WRAPPED) for n in longest)
    lines = (
        textwrap.wrap(name, n, break_long_words=False)
        for name, n in zip(escaped, widths, strict=True)
    )
    escaped.columns = [r"\shortstack[l]{" + r"\\{}".join(own) + "}" for own in lines]
    tabular = escaped.style.hide().to_latex(hrules=True, column_format=f"@{{}}{columns}@{{}}")
    fit = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}"
    return f"{fit}{{\\setlength{{\\tabcolsep}}{{4pt}}%\n{tabular.rstrip()}}}\n"


def markdown(table: pd.DataFrame) -> str:
    return _escaped(table, _MARKDOWN).to_markdown(index=False, disable_numparse=True)


def save_figure(figure: Figure, folder: Path, name: str) -> None:
    """As PNG and PDF. Files that look the same stay, as rounding would change their bytes."""
    png, pdf = folder / f"{name}.png", folder / f"{name}.pdf"
    figure.savefig(picture := io.BytesIO(), format="png", dpi=130, bbox_inches="tight")
    if pdf.exists() and _looks_like(png, picture):
        return
    with replacing(pdf) as scratch:
        figure.savefig(
            scratch, format="pdf", dpi=130, bbox_inches="tight", metadata={"CreationDate": None}
        )
    with replacing(png) as scratch:
        scratch.write_bytes(picture.getvalue())


def _looks_like(saved: Path, picture: io.BytesIO) -> bool:
    picture.seek(0)
    try:
        old, new = imread(saved), imread(picture)
    except (OSError, SyntaxError, ValueError):  # absent or damaged
        return False
    return old.shape == new.shape and bool(abs(old - new).max() < 0.1)


def _escaped(table: pd.DataFrame, escapes: dict[str, str]) -> pd.DataFrame:
    mapping = str.maketrans(escapes)

    def escape(text: object) -> str:
        return str(text).translate(mapping)

    return table.map(escape).rename(columns=escape)
