"""What each column of the training recordings is, and finding those columns in other input."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from gesturebook.common.errors import DataError
from gesturebook.recogniser.recordings import clocks
from gesturebook.recogniser.recordings.names import LABEL, PERSON, TIME, plain_name, some
from gesturebook.recogniser.recordings.table import Report, Table, refuse

CLOCK, RISES = "a clock or counter", "only rises or only falls, as a clock or counter does"
SAME = "the same in every recording"
CONSTANT = "constant within each recording, as a label or id is"
MARKS = "has a value of its own for each class, as a label does"
BY_CONTENT = (CONSTANT, SAME, MARKS, RISES)

UNSEEN = -1  # the place of a point that a sparse table does not list


class Column(NamedTuple):
    name: str | None
    role: Literal["channel", "time", "dropped"]
    reason: str


class Rows(NamedTuple):
    """Some of a stream."""

    values: np.ndarray  # (row, channel)
    times: np.ndarray | None = None
    clock: str = ""  # its name, which may give its unit


class Places(NamedTuple):
    """Where the channels and the time lie among one table's columns."""

    channels: list[int]
    time: int | None

    def values(self, table: Table, report: Report = refuse) -> np.ndarray:
        if UNSEEN not in self.channels:
            return table.numbers(self.channels, report)
        values, listed = np.full((len(table), len(self.channels)), np.nan), np.array(self.channels)
        values[:, listed != UNSEEN] = table.numbers(listed[listed != UNSEEN].tolist(), report)
        return values

    def rows(self, table: Table, report: Report = refuse) -> Rows:
        values = self.values(table, report)
        if self.time is None:
            return (
                Rows(values, np.arange(len(table)) / table.rate, "s")
                if table.rate
                else Rows(values)
            )
        clock = "s" if clocks.is_written_time(table, self.time) else table.name(self.time)
        return Rows(values, clocks.readings(table, self.time), clock)

    def row_order(self, table: Table) -> np.ndarray | None:
        return None if self.time is None else clocks.row_order(clocks.readings(table, self.time))


@dataclass(frozen=True)
class Columns:
    """All the columns of the training recordings, in their order."""

    each: list[Column]

    @cached_property
    def channels(self) -> list[int]:
        return [i for i, column in enumerate(self.each) if column.role == "channel"]

    @cached_property
    def names(self) -> list[str] | None:
        """Of the channels."""
        return None if self.each[0].name is None else [self.title(i) for i in self.channels]

    @cached_property
    def time(self) -> int | None:
        return next((i for i, column in enumerate(self.each) if column.role == "time"), None)

    @cached_property
    def in_graph(self) -> tuple[int, list[int]]:
        """How many columns an exported graph takes, and where the channels are among them.

        Columns without names stay where they were in training, but for a clock.
        """
        given = [
            i for i in (self.channels if self.names else range(len(self.each))) if i != self.time
        ]
        return len(given), [given.index(column) for column in self.channels]

    def title(self, column: int) -> str:
        return self.each[column].name or f"column {column + 1}"

    def surprises(self) -> list[str]:
        """Notes on the columns that were dropped though their names gave no reason."""
        dropped: dict[str, list[str]] = {}
        for i, (_, role, reason) in enumerate(self.each):
            if role != "channel" and reason in (CONSTANT, MARKS, RISES):
                dropped.setdefault(reason, []).append(self.title(i))
        return [f"left out {some(own)}: {why}; see `columns`" for why, own in dropped.items()]

    def frames(self, table: Table) -> tuple[np.ndarray, np.ndarray]:
        """The channels from the earliest row on, and each frame's row in the table."""
        places = self.find(table)
        values, order = places.values(table), places.row_order(table)
        if np.isnan(values[0, 0]) and np.isnan(values).all():
            raise table.error("every row is blank")
        return (values, np.arange(len(values))) if order is None else (values[order], order)

    def find(self, table: Table) -> Places:
        if self.names and table.names:
            return self._by_name(table, self.names, table.names)
        if table.names:
            time = clocks.find_time(table)
            about = {time, *table.named(TIME), *table.named(LABEL), *table.named(PERSON)}
            rest = [i for i in range(table.width) if i not in about and not table.is_text(i)]
            if len(rest) == len(self.channels):
                return Places(rest, time)
        return self._by_position(table)

    def _by_name(self, table: Table, wanted: list[str], names: list[str]) -> Places:
        place = {name: i for i, name in enumerate(names)}
        missing = [repr(name) for name in wanted if name not in place]
        if missing and not (table.sparse and len(missing) < len(wanted)):
            raise table.error(f"lacks the column {some(missing, 1)}")
        if len(place) < len(names):
            counts = Counter(names)
            if twice := [name for name in wanted if counts[name] > 1]:
                raise table.error(f"two columns are named {twice[0]!r}")
        channels = [place.get(name, UNSEEN) for name in wanted]
        if len(names) == len(wanted) and not missing:
            return Places(channels, None)
        time = None if self.time is None else place.get(self.title(self.time))
        if time is None and len(table) < 2:
            time = next((i for i in table.named(TIME) if i not in channels), None)
        elif time is None and (time := clocks.find_time(table)) is not None:
            time = None if any(column.name == names[time] for column in self.each) else time
        return Places(channels, time)

    def _by_position(self, table: Table) -> Places:
        """The channels alone, the columns of training, or the channels behind a clock."""
        count, width = len(self.channels), table.width
        while (
            width > count and width != len(self.each) and np.isnan(table.values[:, width - 1]).all()
        ):
            width -= 1
        if width == count:
            return Places(list(range(count)), None)
        texts = [column for column in table.words if table.is_text(column)]
        if texts and width - len(texts) == count:
            time = next((i for i in texts if clocks.is_written_time(table, i)), None)
            return Places([i for i in range(width) if i not in texts], time)
        as_in_training = width == len(self.each)
        if width == count + 1 and self._leads_with_clock(table, as_in_training):
            return Places(list(range(1, width)), 0)
        if as_in_training and (self.time is None or _may_be_time(table, self.time)):
            return Places(self.channels, self.time)
        why = ", and the one more is not a clock" * (width == count + 1)
        raise table.error(f"has {width} channels; expected {count}{why}")

    def _leads_with_clock(self, table: Table, as_in_training: bool) -> bool:
        if as_in_training:
            (other,) = set(range(len(self.each))) - set(self.channels)
            if not other or other == self.time or len(np.unique(table.values[:, other])) == 1:
                return False
        if len(table) < 3:  # too few rows to tell, and a file is likelier to have one
            return table.lines is not None
        times = clocks.readings(table, 0)
        return bool(clocks.direction(times) or (times == times[0]).all() & (times[0] > 1e6))


def _may_be_time(table: Table, column: int) -> bool:
    times = clocks.readings(table, column)
    return len(table) < 3 or clocks.tells_order(times) or len(np.unique(times)) == 1


def select(table: Table, wanted: Sequence[str | int]) -> list[int]:
    """By name, pattern (`acc*`), number from 1 or range (`2-4`). An int counts from 0."""
    names, found = table.names or [], []
    for one in [wanted] if isinstance(wanted, str) else wanted:
        if not isinstance(one, str):
            own = [one] * (0 <= one < table.width)
        elif "*" in one:
            pattern = "*".join(map(plain_name, one.split("*")))
            own = [i for i, name in enumerate(names) if fnmatchcase(name, pattern)]
        elif not (own := [i for i, name in enumerate(names) if name == plain_name(one)]):
            bounds = [int(b) if b.strip().isdecimal() else 0 for b in one.split("-", 1)]
            own = (
                list(range(bounds[0] - 1, bounds[-1]))
                if 0 < bounds[0] <= bounds[-1] <= table.width
                else []
            )
        if not own:
            has = some(names, 30) if names else f"{table.width} without names, numbered from 1"
            raise DataError(table.source, f"has no column {one!r}; it has {has}")
        found += own
    return found
