"""Tables and figures as files."""

import io
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.image import imread

from gesturebook.common.files import inert_cell, replacing, write_text
from gesturebook.suite.latex import latex

_MARKDOWN = {c: "\\" + c for c in "\\|*_`[<$"} | {"\n": " "}


def save_table(table: pd.DataFrame, folder: Path, name: str) -> None:
    """Writes a table of text as CSV, Markdown and LaTeX."""
    inert = table.astype(str).map(inert_cell)
    write_text(folder / f"{name}.csv", inert.to_csv(index=False, lineterminator="\n"))
    write_text(folder / f"{name}.md", markdown(table) + "\n")
    write_text(folder / f"{name}.tex", latex(table))


def markdown(table: pd.DataFrame) -> str:
    def escape(text: object) -> str:
        return str(text).translate(str.maketrans(_MARKDOWN))

    return table.map(escape).rename(columns=escape).to_markdown(index=False, disable_numparse=True)


def save_figure(figure: Figure, folder: Path, name: str) -> None:
    """As PNG and PDF. Files that look the same stay, as rounding would change their bytes."""
    png, pdf = folder / f"{name}.png", folder / f"{name}.pdf"
    figure.savefig(picture := io.BytesIO(), format="png", dpi=160, bbox_inches="tight")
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
