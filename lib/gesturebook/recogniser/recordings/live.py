"""Rows of a pipe or a file as frames, each as soon as it has come."""

import codecs
import io
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain

import numpy as np

from gesturebook.common.errors import DataError
from gesturebook.recogniser.recordings.columns import Columns, Rows
from gesturebook.recogniser.recordings.formats import delimited, dialect
from gesturebook.recogniser.recordings.formats.dialect import MAX_LINE, Dialect, Line, NoRowsError
from gesturebook.recogniser.recordings.landmarks import by_frame
from gesturebook.recogniser.recordings.table import Report, Table

_FIRST_ROWS = 12  # that show the form of all; no event could come sooner
_LONGEST_HEAD, _LONGEST_WAIT = 2000, 200_000  # lines with a digit, and lines of any kind


class NotLiveError(DataError):
    """Rows that make sense only once all have come."""


def read_live(
    read: Callable[[], bytes], name: object, columns: Columns, report: Report
) -> Iterator[Rows]:
    """A model's channels. A malformed row is reported, and becomes a frame of NaN."""
    first, tables = live_tables(read, name, report)
    places = columns.find(first)
    if (order := places.row_order(first)) is not None and order[0] > order[-1]:
        raise NotLiveError(name, "has its newest rows first, which a live stream cannot")
    heard = False
    for table in tables:
        yield (rows := places.rows(table, report))
        heard = heard or not np.isnan(rows.values).all()
    if not heard:
        raise DataError(name, "no row could be used")


def live_tables(
    read: Callable[[], bytes], name: object, report: Report
) -> tuple[Table, Iterator[Table]]:
    """Waits for some rows that show the columns. Gives those, and all rows as they come."""
    arrivals = _arrivals(read)
    form, head = _first_rows(name, arrivals)
    if not len(first := _sound_rows(name, head, form)):
        raise NoRowsError(name, "found no rows of numbers")
    if by_frame(first) is not first:
        raise NotLiveError(name, "has a row for each landmark; a live stream needs a row a frame")
    parsed = (delimited.parse(name, lines, form, report, True) for lines in chain([head], arrivals))
    return first, filter(len, parsed)


def _first_rows(name: object, arrivals: Iterator[list[Line]]) -> tuple[Dialect, list[Line]]:
    """Waits until the last lines are rows of one form, as a board first says other things."""
    lines: list[Line] = []
    tried = 0
    for more in arrivals:
        lines += more
        delimited.check_text(name, lines)
        if new := sum(dialect.may_be_row(text) for _, text in more):
            tried += new
            with suppress(NoRowsError):
                form = dialect.sniff(name, lines)
                if len(_sound_rows(name, lines[form.start - 1 :], form)) >= _FIRST_ROWS:
                    break
        if tried > _LONGEST_HEAD or len(lines) > _LONGEST_WAIT:
            break
    form = dialect.sniff(name, lines)
    return form, lines[form.start - 1 :]


def _sound_rows(name: object, lines: list[Line], form: Dialect) -> Table:
    table = delimited.parse(name, lines, form, lambda _: None, decimal_commas=True)
    return table.rows(~np.isnan(table.values).all(1))


def _arrivals(read: Callable[[], bytes]) -> Iterator[list[Line]]:
    """The numbered lines that each read completes."""
    utf8 = codecs.getincrementaldecoder("utf-8-sig")("backslashreplace")
    decoder, rest, count = io.IncrementalNewlineDecoder(utf8, translate=True), "", 1
    while block := read():
        *lines, rest = (rest[: MAX_LINE + 1] + decoder.decode(block)).split("\n")
        yield list(enumerate(map(dialect.unwrapped, lines), count))
        count += len(lines)
    yield [(count, dialect.unwrapped(rest))]
