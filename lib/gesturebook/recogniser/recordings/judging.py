"""Which columns are measurements. A clock, a label or an id as a feature would leak the answer."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gesturebook.recogniser.recordings import clocks, names
from gesturebook.recogniser.recordings.columns import (
    BY_CONTENT,
    CLOCK,
    CONSTANT,
    MARKS,
    RISES,
    SAME,
    Column,
    Columns,
    select,
)
from gesturebook.recogniser.recordings.table import Table

VARIES, COORDINATE = "they vary within recordings", "they are coordinates"
_MOST = 0.9  # of the recordings
MAX_CHANNELS = 10_000  # training takes about 5 GiB there


def judge(
    tables: Sequence[Table],
    labels: Sequence[Hashable],
    chosen: Sequence[str | int] | None = None,
    ignored: Sequence[str | int] = (),
    points: int | bool = False,
    keys: Sequence[str] = (),
) -> Columns:
    """`points` is true if the channels are known to be points; their dimension, if that is known.

    `keys` are the columns that the labels came from, or that the files were cut by.
    """
    evidence = _Evidence.of(tables, labels)
    head = evidence.tables[0]
    left_out = dict.fromkeys(select(head, ignored), "named by --ignore")
    keys = [key for key in keys if not head.names or key in head.names]
    left_out |= dict.fromkeys(select(head, keys), "a label or id")
    places = range(head.width)
    placed = names.coordinates(head.names or ())
    if points > 1 and not head.names and not head.width % points:
        placed = set(places)
    reasons = {i: left_out.get(i) or evidence.against(i, i in placed) for i in places}
    timers = [i for i in places if reasons[i] in (CLOCK, RISES)]

    kept = {i: COORDINATE if i in placed else VARIES for i in places if not reasons[i]}
    if chosen is not None:
        kept = {i: "named by --columns" for i in select(head, chosen) if i not in left_out}
        reasons = {i: reason or "not named by --columns" for i, reason in reasons.items()}
    else:
        if points and not placed:  # a coordinate may well stand still
            kept |= {i: COORDINATE for i in places if reasons[i] == SAME}
        _drop_confidences(head, kept, reasons, placed)
        # Held poses may be all that there is, or a few even strokes.
        for returning in (BY_CONTENT[:2], BY_CONTENT):
            kept = kept or {i: "no others vary" for i in places if reasons[i] in returning}
        if not head.names:
            evidence.check_orientation()
    if not kept:
        raise head.error("has no column of measurements")
    if len(kept) > MAX_CHANNELS:
        raise head.error(f"has {len(kept):,} channels, and the limit is {MAX_CHANNELS:,}")

    time = evidence.best_clock([i for i in timers if i not in kept])
    return Columns(
        [
            Column(name, "channel", kept[i])
            if i in kept
            else Column(name, "time" if i == time else "dropped", reasons[i])
            for i, name in enumerate(head.names or [None] * head.width)
        ]
    )


def _drop_confidences(
    head: Table, kept: dict[int, str], reasons: dict[int, str], placed: set[int]
) -> None:
    """Only if nothing but points is then left."""
    confidences = names.confidences(head.names or ()) - placed
    if set(kept) <= placed | confidences:
        for i in confidences & set(kept):
            reasons[i] = "a tracker's confidence in a point"
            del kept[i]


@dataclass(frozen=True)
class _Evidence:
    """The recordings that have the usual columns, in one order, without their lost frames."""

    tables: list[Table]
    labels: list[Hashable]

    @classmethod
    def of(cls, tables: Sequence[Table], labels: Sequence[Hashable]) -> "_Evidence":
        headed = [table for table in tables if table.names]
        if headed and headed[0].sparse:
            usual = list(dict.fromkeys(name for table in headed for name in table.names or ()))
            alike = [bool(table.names) for table in tables]
        else:
            keys = [frozenset(t.names) if t.names else None if headed else t.width for t in tables]
            common = Counter(filter(None, keys)).most_common(1)[0][0]
            alike = [key == common for key in keys]
            usual = tables[alike.index(True)].names or []
        chosen = np.flatnonzero(alike).tolist()
        return cls(
            [_tracked(_arranged(tables[i], usual)) for i in chosen], [labels[i] for i in chosen]
        )

    def against(self, column: int, is_coordinate: bool) -> str:
        """Why the column is no measurement, or nothing."""
        head, name = self.tables[0], self.tables[0].name(column)
        if 2 * self._texts[column] > len(self.tables):
            return CLOCK if clocks.is_written_time(head, column) else "text"
        low, high = self._bounds[:, :, column]
        if np.isnan(low).all() and not self._texts[column]:
            return "always blank" * (bool(head.names) or not is_coordinate)
        if is_coordinate:
            return ""
        if names.TIME.fullmatch(name):
            return CLOCK
        if names.NAMELESS.fullmatch(name) and self._is_whole(column):
            return "has no name, like an index"
        if any(p.fullmatch(name) for p in (names.LABEL, names.PERSON)) and self._is_whole(column):
            return "named like a label or id"
        if np.nanmin(low, initial=np.inf) == np.nanmax(high, initial=-np.inf):
            return SAME
        if not (low < high).any():
            return CONSTANT
        if names.MAYBE_CLOCK.fullmatch(name) and self._share_in_order(column) >= _MOST:
            return CLOCK
        if self._only_rises(column):
            return RISES
        if names.RECORDING.fullmatch(name) and self._is_whole(column):
            return "named like a label or id"
        return MARKS * self._marks_classes(column)

    def best_clock(self, columns: list[int]) -> int | None:
        """Of those that can order the rows: one with a unit, and then the finest."""
        sample = self.tables[:: max(1, len(self.tables) // 20)]

        def merit(column: int) -> tuple[bool, int]:
            times = [clocks.readings(table, column) for table in sample]
            unit = clocks.unit_of(max(sample, key=len), column)
            return unit is not None, sum(len(np.unique(own)) for own in times)

        def is_usable(column: int) -> bool:
            # A battery's level falls too, but not as steadily as a clock with the newest first.
            times = [clocks.readings(table, column) for table in sample]
            named = sample[0].named(names.TIME) + list(sample[0].words)
            ways = (
                clocks.direction(t) >= 0 or clocks.is_steady(t) or column in named for t in times
            )
            return all(ways) and 2 * sum(map(clocks.tells_order, times)) > len(times)

        return max(filter(is_usable, columns), key=merit, default=None)

    def check_orientation(self) -> None:
        """aeon and sktime put time last, and such arrays are smoother across than down."""
        first, sample = self.tables[0], [table.values for table in self.tables[:50]]
        if first.width < max(16, 2 * len(first)) or len({len(t) for t in self.tables}) > 1:
            return
        values = np.nan_to_num(np.stack(sample))
        values = values - values.mean(2, keepdims=True)
        across = np.abs(np.diff(values, axis=2)).mean()
        down = np.abs(np.diff(values, axis=1)).mean() if len(first) > 1 else values.std() / 2
        if across < 0.7 * down and first.lines is None:
            raise first.error(
                f"has shape {first.values.shape}, which looks like (channels, time); a clip is "
                f"(time, channels). Transpose it, or else give its columns as '1-{first.width}'"
            )

    @cached_property
    def _texts(self) -> Counter[int]:
        return Counter(i for table in self.tables for i in table.words if table.is_text(i))

    @cached_property
    def _bounds(self) -> np.ndarray:
        """(lowest or highest, recording, column)."""
        return np.array([[f.reduce(t.values) for t in self.tables] for f in (np.fmin, np.fmax)])

    @cached_property
    def _moves(self) -> np.ndarray:
        """The numbers of steps: (recording, up or down, column)."""
        steps = (np.diff(table.values, axis=0) for table in self.tables)
        return np.array([[(own > 0).sum(0), (own < 0).sum(0)] for own in steps])

    def _is_whole(self, column: int) -> bool:
        return all(table.is_whole(column) for table in self.tables)

    def _share_in_order(self, column: int) -> float:
        times = [clocks.readings(table, column) for table in self.tables]
        return float(np.mean([clocks.tells_order(t) or len(np.unique(t)) == 1 for t in times]))

    def _only_rises(self, column: int) -> bool:
        """Or only falls. A coarse clock stands still in some recordings, but each has its own."""
        up, down = self._moves[:, :, column].T
        if min(up.sum(), down.sum()) > 0.25 * (up + down).sum():
            return False
        low, high = self._bounds[:, :, column]
        one_way = min(up.sum(), down.sum()) <= (1 - _MOST) * (up + down).sum()
        if one_way and np.nanmax(low) - np.nanmin(low) > 3 * np.nanmax(high - low):
            return True
        ways = [clocks.direction(clocks.readings(t, column)) for t in self.tables if len(t) > 1]
        enough = (up + down).sum() >= 10 and (up + down).min() > 1
        return bool(enough and abs(np.mean(ways)) >= 2 * _MOST - 1)

    def _marks_classes(self, column: int) -> bool:
        """As a label that is 0 at rest. With fewer than three values it could be a button."""
        if (self._moves[:, :, column].sum(1) > 2).any() or not self._is_whole(column):
            return False
        seen = [frozenset(table.cells(column)) - {""} for table in self.tables]
        one_each = (
            len({*zip(self.labels, seen, strict=True)}) == len({*self.labels}) == len({*seen})
        )
        return one_each and max(map(len, seen)) == 2 < len(frozenset().union(*seen))


def _arranged(table: Table, usual: list[str]) -> Table:
    if not table.names or table.names == usual:
        return table
    place = {name: i for i, name in enumerate(table.names)}
    values = np.column_stack([table.values, np.full(len(table), np.nan)])
    order = [place.get(name, -1) for name in usual]
    words = {i: table.words[own] for i, own in enumerate(order) if own in table.words}
    return replace(table, values=values[:, order], names=usual, words=words)


def _tracked(table: Table) -> Table:
    held = np.nan_to_num(table.values).any(1)
    return table if held.all() or not held.any() else table.rows(held)
