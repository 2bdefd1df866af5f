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
_LINE = 100  # characters that an article's line holds, in type of about 7.5 points
_MARKDOWN = {c: "\\" + c for c in "\\|*_`[<$"} | {"\n": " "}


def save_table(table: pd.DataFrame, folder: Path, name: str) -> None:
    """Writes a table of text as CSV, Markdown and LaTeX."""
    inert = table.astype(str).map(inert_cell)
    write_text(folder / f"{name}.csv", inert.to_csv(index=False, lineterminator="\n"))
    write_text(folder / f"{name}.md", markdown(table) + "\n")
    write_text(folder / f"{name}.tex", latex(table))


def latex(table: pd.DataFrame) -> str:
    """For booktabs and graphicx. Cells wrap until it fits, and what is still too wide is scaled."""
    text, widths = table.astype(str), _wrapping_widths(table)
    wrapped = pd.DataFrame(
        {
            _stacked(name, width, "b"): [_stacked(cell, width, "t") for cell in text[name]]
            for name, width in widths.items()
        }
    )
    tabular = wrapped.style.hide().to_latex(
        hrules=True, column_format=f"@{{}}{'l' * len(widths)}@{{}}"
    )
    fit = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}"
    return f"{fit}{{\\setlength{{\\tabcolsep}}{{4pt}}%\n{tabular.rstrip()}}}\n"


def _wrapping_widths(table: pd.DataFrame) -> dict[str, int]:
    """In characters. The column with the most room beyond its longest word gives way first."""
    texts = {name: [str(name), *map(str, table[name])] for name in table}
    widths = {name: max(1, *map(len, own)) for name, own in texts.items()}
    least = {name: max(map(len, " ".join(own).split()), default=1) for name, own in texts.items()}
    while sum(widths.values()) + 2 * len(widths) > _LINE and widths != least:
        widths[max(widths, key=lambda name: widths[name] - least[name])] -= 1
    return widths


def _stacked(text: object, width: int, align: str) -> str:
    lines = textwrap.wrap(str(text), width, break_long_words=False, break_on_hyphens=False)
    joined = r"\\{}".join(line.translate(str.maketrans(_LATEX)) for line in lines)
    stack = rf"\begin{{tabular}}[{align}]{{@{{}}l@{{}}}}{joined}\end{{tabular}}"
    return stack if len(lines) > 1 else joined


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
