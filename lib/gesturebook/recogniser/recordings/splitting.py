"""One table as several recordings: by its ids and labels, its clock, or its blank rows."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from gesturebook.recogniser.recordings import clocks, names
from gesturebook.recogniser.recordings.landmarks import by_frame
from gesturebook.recogniser.recordings.table import Table

_LEAST_ROWS = 3  # of a recording that is cut from a longer table


def label_column(table: Table) -> int | None:
    """`label` wins over `gesture`, that over `class`, and so on; words win over numbers."""

    def rank(column: int) -> tuple[int, bool]:
        word = next(i for i, w in enumerate(names.LABELS) if table.name(column).startswith(w))
        return word, not table.is_text(column)

    named = [i for i in table.named(names.LABEL) if table.is_whole(i)]
    return min(named, key=rank, default=None)


def guessed_label_column(table: Table) -> int | None:
    """The only column of text that stays the same for rows on end, whatever its name."""
    others = {*table.named(names.PERSON), *table.named(names.RECORDING)}
    texts = [i for i in table.words if table.is_text(i) and not clocks.is_written_time(table, i)]
    found = [i for i in texts if i not in others and _has_runs(table.codes(i))]
    return found[0] if len(found) == 1 else None


def key_columns(table: Table, label: int | None) -> list[int]:
    """Those that change from one recording to the next: ids, people, and `label` if it is given."""
    named = [*table.named(names.RECORDING), *table.named(names.PERSON)]
    keys = [i for i in named if table.is_whole(i) and _has_runs(table.codes(i))]
    keys += _scattered_ids(table)
    if label is None:
        return keys
    # An id of any name has one stretch of rows for each value, and no stretch has two labels.
    changes, timers = np.diff(table.codes(label)) != 0, table.named(names.MAYBE_CLOCK)
    for column in set(range(table.width)) - {label, *keys, *timers, *table.named(names.TIME)}:
        if table.is_whole(column) and _has_runs(codes := table.codes(column)):
            steps = np.diff(codes)
            if (steps >= 0).all() and steps[changes].all():
                keys.append(column)
    return [label, *keys]


def _scattered_ids(table: Table) -> list[int]:
    """As in a table that was sorted by time."""
    named = set(table.named(names.RECORDING)) - set(table.named(names.MAYBE_RECORDING))
    codes = {i: table.codes(i) for i in sorted(named) if table.is_whole(i)}
    recur = [i for i, own in codes.items() if 0 < own.max() < len(table) / _LEAST_ROWS]
    return [i for i in recur if not _has_runs(codes[i])]


def _has_runs(codes: np.ndarray) -> bool:
    bounds = np.flatnonzero(np.diff(codes, prepend=-1, append=-1))
    return len(bounds) > 2 and np.median(np.diff(bounds)) >= _LEAST_ROWS


def recordings_in(table: Table, keys: Sequence[int], gather: bool = False) -> list[Table]:
    """The stretches in which the `keys` stay the same, with a row a frame.

    With `gather`, rows of one recording need not be together.
    """
    parts = [table]
    if keys:
        import pandas as pd

        codes = pd.DataFrame({key: table.codes(key) for key in keys})
        if gather or _scattered_ids(table):
            parts = [table.rows(rows) for rows in codes.groupby(list(codes)).indices.values()]
        else:
            parts = _cut(table, np.flatnonzero(np.diff(codes, axis=0).any(1)) + 1)
    return [piece for part in parts for piece in _at_restarts(by_frame(part))]


def _at_restarts(table: Table) -> list[Table]:
    """A clock that begins anew begins another recording."""
    for column in table.named(names.TIME) or table.named(names.MAYBE_CLOCK)[:1]:
        times = clocks.readings(table, column)
        falls = np.flatnonzero(np.diff(times) < 0) + 1
        if len(falls) and np.diff([0, *falls, len(table)]).min() >= 2 * _LEAST_ROWS:
            step, wraps = clocks.pace(times), times[falls - 1] % 256 == 255
            if (np.abs(times[falls] - times[0]) <= step).all() and not wraps.all():
                return _cut(table, falls)
    return [table]


def _cut(table: Table, starts: np.ndarray) -> list[Table]:
    bounds = [0, *starts.tolist(), len(table)]
    return [table.rows(slice(*pair)) for pair in pairwise(bounds)]


def section_lengths(table: Table) -> np.ndarray:
    """Of the stretches between blank or marker rows."""
    if table.sections is None or table.sections[0] == table.sections[-1]:
        return np.array([len(table)])
    counts = np.unique(table.sections[~np.isnan(table.values).all(1)], return_counts=True)[1]
    return counts if len(counts) else np.array([len(table)])


def could_be_repetitions(table: Table) -> bool:
    lengths = section_lengths(table)
    return bool(len(lengths) > 1 and np.median(lengths) >= 5)


def looks_like_repetitions(table: Table) -> bool:
    """Rows that were lost leave stretches of any length, and a clock that runs on as before."""
    lengths = section_lengths(table)
    alike = lengths.std() < 0.5 * lengths.mean() and lengths.min() > lengths.max() / 3
    if not (could_be_repetitions(table) and len(lengths) > 2 and alike):
        return False
    if (time := clocks.find_time(table)) is None or table.sections is None:
        return True
    times = clocks.readings(table, time)
    leaps = np.abs(np.diff(times))[np.diff(table.sections) > 0]
    return not np.mean(leaps < 3.5 * clocks.pace(times)) > 0.5


def has_sections_of(table: Table, usual: float, expected: bool) -> bool:
    """Whether its sections are recordings, which last about `usual` rows."""
    part, whole = np.median(section_lengths(table)), len(table)
    nearer = abs(np.log(part / usual)) < abs(np.log(whole / usual))
    return bool(nearer and (could_be_repetitions if expected else looks_like_repetitions)(table))


def sections(table: Table) -> list[Table]:
    """A stub of a row or two is no recording, and a note says that it was left out."""
    if len(section_lengths(table)) < 2:
        return [table]
    table = table.rows(~np.isnan(table.values).all(1))
    assert table.sections is not None
    parts = _cut(table, np.flatnonzero(np.diff(table.sections)) + 1)
    kept = [part for part in parts if len(part) >= _LEAST_ROWS] or parts
    if stubs := len(parts) - len(kept):
        note = f"stretches of under {_LEAST_ROWS} rows passed over: {stubs}"
        kept[0] = replace(kept[0], notes=(*kept[0].notes, note))
    return kept


def numbered(parts: list[Table]) -> list[Table]:
    """Each named `<source>#<number>`, if there are several. Notes are said once."""
    if len(parts) == 1:
        return parts
    return [
        replace(part, source=f"{part.source}#{i + 1}", notes=() if i else part.notes)
        for i, part in enumerate(parts)
    ]
