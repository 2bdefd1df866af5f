"""How a file or a pipe writes its rows: the separator, the header, and where the rows begin."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from gesturebook.common.errors import DataError
from gesturebook.recogniser.recordings.names import plain_name
from gesturebook.recogniser.recordings.table import BLANKS

# Of two that split a file equally well the first wins, so that "1,5;2,5" has decimal commas.
SEPARATORS = ("\t", ";", "|", ",", " ")
PAIRS = ":"  # in a separator's place, for rows like "ax:0.1,ay:0.2"
MAX_LINE = 2**17  # characters
_SAMPLE_LINES, _HEADER_LINES = 12, 6

_NUMBER = re.compile(r"\s*[-+\N{MINUS SIGN}]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?\s*")
_PAIR = re.compile(r"\b([^\W\d][\w. ]{0,40}?)[\"']? ?[:=] *(-?[\d.]+(?:[eE][-+]?\d+)?|nan)")
_WRAPPED = re.compile(r"(?:\d\d:\d\d:\d\d[.:]\d+ -> ?)(.*)|[(\[]([^()\[\]]*)[)\]],?\s*")
_COMMENT = re.compile(r'[ "]*#(?!N/A|[A-Z/0]+[!?])')  # a spreadsheet's #DIV/0! is a cell
_UNIT = re.compile(
    r"[(\[].*[)\]]|no.units?|(\W|\d|[mμunk]?(s|sec|g|m|v|t|n|pa|hz|rad|deg|dps|c|gauss)(?![a-z]))*"
)

Line = tuple[int, str]  # its number and its text


class NoRowsError(DataError):
    pass


@dataclass(frozen=True)
class Dialect:
    separator: str
    width: int
    header: list[str] | None
    text_columns: frozenset[int]
    start: int  # the first line that may be a row

    def split(self, line: str) -> list[str]:
        if self.separator != PAIRS:
            return _split(line, self.separator)
        pairs = dict(_PAIR.findall(line))
        if pairs and (missing := [name for name in self.header or () if name not in pairs]):
            raise ValueError(f"has no value for {missing[0]!r}")
        return [pairs[name] for name in self.header or ()] if pairs else [line]


def unwrapped(line: str) -> str:
    """Without the time that Arduino's monitor puts in front, or the brackets of a printed list."""
    found = _WRAPPED.fullmatch(line)
    return found[1] or found[2] or "" if found else line


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def is_blank(cell: str) -> bool:
    return cell.strip().lower() in BLANKS


def is_comment(line: str) -> bool:
    return bool(_COMMENT.match(line))


def used_cells(cells: list[str]) -> int:
    """The number of cells up to the last that holds something."""
    return next((i for i in range(len(cells), 0, -1) if cells[i - 1].strip()), 0)


def may_be_row(line: str) -> bool:
    return len(line) <= MAX_LINE and bool(re.search(r"\d", line)) and not is_comment(line)


def sniff(source: object, lines: Sequence[Line]) -> Dialect:
    """The last lines show what a row looks like. What stands above the first such is the head."""
    sample = list(islice((text for _, text in reversed(lines) if may_be_row(text)), _SAMPLE_LINES))
    if dialect := _of_pairs(sample, lines):
        return dialect
    separator = max(SEPARATORS, key=lambda s: _numbers_found(sample[::3], s))
    rows = [cells for text in sample if any(map(is_number, cells := _tried(text, separator)))]
    if not rows:
        raise NoRowsError(source, "found no rows of numbers")
    width = Counter(map(len, reversed(rows))).most_common(1)[0][0]
    rows = [cells for cells in rows if len(cells) == width]
    used = max(map(used_cells, rows))
    text_columns = frozenset(
        i
        for i, cells in enumerate(zip(*rows, strict=True))
        if not any(map(is_number, cells)) and not all(map(is_blank, cells))
    )
    filled = min(sum(not is_blank(cell) for cell in cells) for cells in rows[:3])

    def is_full_row(text: str) -> bool:
        cells = _tried(text, separator) if may_be_row(text) else []
        held = [(i, cell) for i, cell in enumerate(cells) if not is_blank(cell)]
        numbers = [is_number(cell) for i, cell in held if i not in text_columns]
        return len(cells) >= used and 2 * len(held) > filled and 2 * sum(numbers) > len(numbers)

    first = next((i for i, (_, text) in enumerate(lines) if is_full_row(text)), len(lines) - 1)
    start, header = _header(lines[:first], separator, used)
    if (
        not header
        and len(rows) > 1
        and _counts_columns(cells := _tried(lines[first][1], separator))
    ):
        start, header = lines[first][0] + 1, cells
    if header:
        # What stands between it and the first number, such as some units, is no row.
        start = next(
            (n for n, t in lines if n >= start and any(map(is_number, _tried(t, separator)))), start
        )
        width = max(used, used_cells(header))
        header = [cell.strip() for cell in [*header, *[""] * width][:width]]
    else:
        width -= width == used + 1  # a separator ends each row
        start = lines[first][0]
        for number, text in reversed(lines[:first]):  # rows from before tracking began
            cells = _tried(text, separator)
            if len(cells) < width or not all(is_number(c) or is_blank(c) for c in cells):
                break
            start = number
    return Dialect(separator, width, header, text_columns, start)


def _split(line: str, separator: str) -> list[str]:
    if len(line) > MAX_LINE:
        raise ValueError(f"longer than {MAX_LINE} characters")
    line = line.strip() if separator == " " else line.rstrip(";") if separator == "," else line
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error as error:
        raise ValueError(error) from None


def _tried(line: str, separator: str) -> list[str]:
    try:
        return _split(line, separator)
    except ValueError:
        return []


def _of_pairs(sample: list[str], lines: Sequence[Line]) -> Dialect | None:
    def names(text: str) -> tuple[str, ...]:
        only_pairs = (":" in text or "=" in text) and not re.search(r"\d", _PAIR.sub("", text))
        return tuple(name for name, _ in _PAIR.findall(text)) if only_pairs else ()

    usual = Counter(map(names, sample)).most_common(1)[0][0] if sample else ()
    if not usual:
        return None
    start = next(number for number, text in lines if may_be_row(text) and names(text) == usual)
    return Dialect(PAIRS, len(usual), list(usual), frozenset(), start)


def _numbers_found(sample: list[str], separator: str) -> float:
    """How well a separator suits. Commas and spaces also occur within cells, so they count less."""
    rows = [_tried(text, separator) for text in sample if separator in text]
    found = sum(sum(map(is_number, cells)) for cells in rows if len(cells) > 1)
    return float("inf") if found and separator not in ", " else found


def _counts_columns(cells: list[str]) -> bool:
    """Whether these are 0, 1, 2 and so on, as pandas names columns that have no names."""
    numbers = [cell for cell in cells if is_number(cell)]
    return len(numbers) > 2 and numbers == [str(i) for i in range(len(numbers))]


def _header(above: Sequence[Line], separator: str, width: int) -> tuple[int, list[str] | None]:
    """The line after the head, and the names: the lowest row of words that is not of units."""
    # numpy writes its header as a comment.
    rows = [(n, _tried(text.lstrip("# "), separator)) for n, text in above if text.strip()]
    wide = [i for i, (_, cells) in enumerate(rows) if _could_name(cells, width)]
    if not wide:
        return 0, None
    place = wide[-1]
    while place - 1 in wide and _are_units(rows[place][1]):
        place -= 1
    names = rows[place][1]
    for _, groups in reversed(rows[:place][-_HEADER_LINES:]):  # as "nose" stands over "x" and "y"
        plain = [name for name in map(plain_name, names) if name]
        if len(set(plain)) == len(plain):
            break
        group, joined = "", []
        for name, cell in zip(names, groups + [""] * len(names), strict=False):
            group = cell.strip() or group
            joined.append(f"{group} {name}" if name else "")
        names = joined
    return rows[wide[-1]][0] + 1, names


def _are_units(cells: list[str]) -> bool:
    units = [bool(_UNIT.fullmatch(cell.casefold()[:40])) for cell in cells if cell.strip()]
    return 2 * sum(units) > len(units)


def _could_name(cells: list[str], width: int) -> bool:
    words = [cell for cell in cells if not (is_blank(cell) or is_number(cell))]
    filled = sum(bool(cell.strip()) for cell in cells)
    enough = filled >= width - 1 - width // 4 and 2 * len(words) > filled
    return len(cells) >= width and bool(words) and enough
