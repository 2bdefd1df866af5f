"""Columns of time: knowing one, ordering rows by it, and the rate that it gives."""

import re

import numpy as np

from gesturebook.recogniser.recordings.names import MAYBE_CLOCK, SECONDS_IN, TIME, coordinates
from gesturebook.recogniser.recordings.table import Table

_TIME_OF_DAY = re.compile(r"(?<!\d)(?:(\d\d?):)?(\d\d?):(\d\d(?:[.,]\d+)?)")
_FASTEST = 2000  # rows a second; a clock that names no unit has the one that stays below this


def is_written_time(table: Table, column: int) -> bool:
    return table.is_text(column) and bool(_TIME_OF_DAY.search(table.words[column][0][:80]))


def readings(table: Table, column: int) -> np.ndarray:
    """The column's numbers, or the seconds since midnight: a date's spelling plays no part."""
    if not is_written_time(table, column):
        times = table.values[:, column]
        if times.all():
            return times
        padding = times == 0
        padding[padding] = ~table.values[padding].any(1)
        return np.where(padding, np.nan, times)
    found = (_TIME_OF_DAY.search(cell[:80]) for cell in table.words[column])
    parts = [[p.replace(",", ".") for p in f.groups("0")] if f else ["nan"] * 3 for f in found]
    return np.array(parts, float) @ [3600, 60, 1]


def _steps(times: np.ndarray) -> np.ndarray:
    return np.diff(times[np.isfinite(times)])


def _are_even(steps: np.ndarray, share: float = 0.7) -> bool:
    pace = np.median(steps) if len(steps) else 0
    return bool(pace and np.mean(np.abs(steps - pace) < abs(pace) / 2) > share)


def is_steady(times: np.ndarray) -> bool:
    return _are_even(_steps(times))


def direction(times: np.ndarray) -> int:
    """1 if it only rises, -1 if it only falls, else 0. A steady one may wrap round, or stumble."""
    steps = _steps(times)
    up, down = int(np.sum(steps > 0)), int(np.sum(steps < 0))
    if min(up, down) and not (min(up, down) <= 1 + len(steps) / 10 and _are_even(steps)):
        return 0
    return int(np.sign(up - down))


def row_order(times: np.ndarray) -> np.ndarray | None:
    """The rows from the earliest on; None if they are so already, or the clock cannot say."""
    steps = _steps(times)
    if not (steps < 0).any():
        return None
    if np.isfinite(times).all() and (steps > 0).any():
        gaps = np.diff(np.sort(times))
        # A clock that wraps round leaves a wide gap when sorted, and one that restarts, doubles.
        if (
            _are_even(gaps)
            and gaps.max() <= max(gaps.sum() / 2, 1.5 * np.median(gaps))
            and gaps.all()
        ):
            return times.argsort()
    return np.arange(len(times))[::-1] if np.mean(steps > 0) < 0.1 else None


def tells_order(times: np.ndarray) -> bool:
    steps = _steps(times)
    mostly_rises = np.sum(steps > 0) > 4 * np.sum(steps < 0)
    return bool(mostly_rises or row_order(times) is not None)


def find_time(table: Table) -> int | None:
    """The clock of a table taken on its own: the finest named one, or a steady first column."""
    written = [column for column in table.words if is_written_time(table, column)]
    for columns in ([*table.named(TIME), *written], table.named(MAYBE_CLOCK)):
        if clocks := [column for column in columns if tells_order(readings(table, column))]:
            return max(clocks, key=lambda column: len(np.unique(readings(table, column))))
    first = readings(table, 0)
    if table.width < 2 or 0 in coordinates(table.names or ()) or not direction(first):
        return None
    steps = _steps(first)
    return 0 if _are_even(steps, 0.9) or np.nanmin(first) > 1e4 * np.abs(steps).max() else None


def pace(times: np.ndarray) -> float:
    """The usual step from row to row. Rows that come in bursts share their burst's step."""
    order = row_order(times)
    steps = np.abs(_steps(times if order is None else times[order]))
    if not steps.any():
        return np.nan
    return float(steps[steps <= 5 * np.median(steps[steps > 0])].mean())


def unit_in_seconds(name: str, step: float) -> float | None:
    """By the clock's name, or else by the rate that it would give. None for a mere counter."""
    for pattern, seconds in SECONDS_IN.items():
        if re.search(rf"(^|_|time|stamp)({pattern})(_|$)", name.replace("timestamps", "")):
            return seconds
    if not step > 0 or 0.999 < step < 1.5 or re.match("frame|packet|row|seq|ind?e?x", name):
        return None
    return next((s for s in reversed(SECONDS_IN.values()) if step * s * _FASTEST >= 1), 1.0)


def unit_of(table: Table, column: int) -> float | None:
    if is_written_time(table, column):
        return 1.0
    return unit_in_seconds(table.name(column), pace(readings(table, column)))
