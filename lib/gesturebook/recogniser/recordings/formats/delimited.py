"""Lines of text as a table. Files and live streams both come through `parse`."""

import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gesturebook.common.errors import DataError
from gesturebook.datasets.text import read_lines
from gesturebook.recogniser.recordings.formats.dialect import (
    MAX_LINE,
    PAIRS,
    Dialect,
    Line,
    is_blank,
    is_comment,
    is_number,
    sniff,
    unwrapped,
    used_cells,
)
from gesturebook.recogniser.recordings.names import plain_name
from gesturebook.recogniser.recordings.table import LARGEST, TWO_WAY_COMMA, Report, Table, refuse

_CELLS_AT_ONCE = 2**19
_SUMMARY = re.compile(r'[ ",;]*(total|sum|mean|average)\W*[,;\t]', re.I)
_DECIMAL_COMMA = re.compile(r"(?<![\d,.])(0,\d|\d{4},\d|\d+,(\d\d?|\d{4,})(?![\d,])|\d,\d+[eE])")


def read(path: Path) -> list[Table]:
    lines = list(enumerate(map(unwrapped, read_lines(path)), 1))
    check_text(path, lines)
    dialect = sniff(path, lines)
    lines, notes = lines[dialect.start - 1 :], []
    if lines and _is_cut_short(lines[-1][1], dialect):  # as when a capture was stopped
        notes.append(f"its last line, {lines.pop()[0]}, is cut short and was passed over")
    while lines and not lines[-1][1].strip(" ,;\t"):
        lines.pop()
    if len(lines) > 1 and _SUMMARY.match(lines[-1][1]) and not _SUMMARY.match(lines[-2][1]):
        notes.append(f"its last line, {lines.pop()[0]}, sums up the others and was passed over")
    # In "1,234" the comma may part thousands, unless another number shows that it does not.
    quoted = dialect.separator == ","
    numbers = (" ".join(re.findall('"[^"]*"', text)) if quoted else text for _, text in lines)
    decimal_commas = any("," in text and _DECIMAL_COMMA.search(text) for text in numbers)
    step = max(1, _CELLS_AT_ONCE // dialect.width)
    blocks = [
        parse(path, lines[start : start + step], dialect, refuse, decimal_commas)
        for start in range(0, len(lines) or 1, step)
    ]
    if not len(table := _joined(blocks)):
        raise DataError(path, "found no rows of numbers")
    return [replace(table, notes=tuple(notes))]


def check_text(source: object, lines: Sequence[Line]) -> None:
    if lines and "\0" in lines[0][1]:
        raise DataError(source, "not UTF-8 text; save it as 'CSV UTF-8'", lines[0][0])


def parse(
    source: object, lines: Sequence[Line], dialect: Dialect, report: Report, decimal_commas: bool
) -> Table:
    """A malformed row is reported, and comes out blank.

    So is a line of words, unless `report` refuses: in a file, such a line is a marker.
    """
    names = list(map(plain_name, dialect.header)) if dialect.header else None
    filled = [line for line in lines if line[1].strip()]
    cells: dict[int, Sequence[str]]  # of the columns that are not yet numbers
    if quick := _plain_rows([text for _, text in filled], dialect):
        (values, cells), numbers = quick, [number for number, _ in filled]
    else:
        rows = {n: row for n, text in filled if (row := _row(source, n, text, dialect, report))}
        values, numbers = np.empty((len(rows), dialect.width)), list(rows)
        cells = dict(enumerate(zip(*rows.values(), strict=True)))
    words = {}
    for i, own in cells.items():
        values[:, i], has_words = _column(own, decimal_commas)
        if has_words:
            words[i] = np.array([sys.intern(cell.strip()) for cell in own], object)
    return Table(source, values, names, words, np.array(numbers, int))


def _plain_rows(
    lines: list[str], dialect: Dialect
) -> tuple[np.ndarray, dict[int, Sequence[str]]] | None:
    """The quick way, if every line is a row with a number wherever one belongs."""
    texts, separator = dialect.text_columns, dialect.separator
    if not lines or separator == PAIRS or (texts and any('"' in t or "#" in t for t in lines)):
        return None
    cells: dict[int, Any] = {i: [] for i in texts}
    keep: Any = {i: lambda cell, own=own: own.append(cell) or np.nan for i, own in cells.items()}
    with suppress(ValueError):
        values = np.loadtxt(
            lines, delimiter=separator.strip(" ") or None, comments=None, converters=keep, ndmin=2
        )
        if values.shape == (len(lines), dialect.width) and not (np.abs(values) > LARGEST).any():
            return values, cells
    return None


def _row(source: object, line: int, text: str, dialect: Dialect, report: Report) -> list[str]:
    """Its cells, or none if the line is no row."""
    width = dialect.width
    try:
        cells = [] if is_comment(text) else dialect.split(text)
        if cells == dialect.header or not used_cells(cells):
            return []
        if len(cells) >= width >= used_cells(cells) and _has_values(cells, dialect):
            return cells[:width]
        if not any(map(is_number, cells)):
            if report is refuse or all(map(is_blank, cells)):
                return []
        elif used_cells(cells) == 1 and dialect.header:  # a time at which nothing was tracked
            return [cells[0], *[""] * (width - 1)]
        elif report is refuse and _is_caption(cells, dialect):
            return []
        raise ValueError(f"expected {width} values, found {len(cells)}")
    except ValueError as error:
        report(DataError(source, str(error), line))
        return [""] * width


def _is_caption(cells: list[str], dialect: Dialect) -> bool:
    """As "take 2" is."""
    worded = not (is_number(cells[0]) or is_blank(cells[0]) or 0 in dialect.text_columns)
    return worded and sum(map(is_number, cells)) == 1


def _has_values(cells: list[str], dialect: Dialect) -> bool:
    """A row without a number is a lost frame, unless words stand where numbers belong."""
    measured = (cell for i, cell in enumerate(cells) if i not in dialect.text_columns)
    return dialect.width == 1 or any(map(is_number, cells)) or all(map(is_blank, measured))


def _is_cut_short(last: str, dialect: Dialect) -> bool:
    try:
        return 0 < len(dialect.split(last)) < dialect.width and bool(re.search(r"\d", last))
    except ValueError:
        return len(last) <= MAX_LINE


def _column(cells: Sequence[str], decimal_commas: bool) -> tuple[np.ndarray, bool]:
    """The numbers, and whether some cell is neither that nor empty."""
    with suppress(ValueError):
        values = np.array([cell or "nan" for cell in cells], float)
        if not (np.abs(values) > LARGEST).any() and "_" not in "".join(cells):
            return values, False
    known = {cell: _number(cell, decimal_commas) for cell in set(cells)}
    has_words = any(np.isnan(value) and not is_blank(cell) for cell, value in known.items())
    return np.array([known[cell] for cell in cells]), has_words


def _number(cell: str, decimal_commas: bool) -> float:
    if not is_number(cell) or (not decimal_commas and TWO_WAY_COMMA.fullmatch(cell.strip())):
        return np.nan
    value = float(cell.strip().replace("\N{MINUS SIGN}", "-").replace(",", "."))
    return value if abs(value) <= LARGEST else np.nan


def _joined(blocks: list[Table]) -> Table:
    values = np.concatenate([block.values for block in blocks])
    lines = np.concatenate([block.lines for block in blocks if block.lines is not None])
    wordy = sorted({column for block in blocks for column in block.words})
    words = {i: np.concatenate([block.cells(i) for block in blocks]) for i in wordy}
    # A new section follows each line that is no row, and begins at each row without a number.
    breaks = (np.diff(lines, prepend=lines[:1]) > 1) | np.isnan(values).all(1)
    return replace(blocks[0], values=values, words=words, lines=lines, sections=breaks.cumsum())
