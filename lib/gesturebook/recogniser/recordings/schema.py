"""All that stands between a table and a model. Training decides it, and the model file keeps it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from gesturebook.common.spans import Span
from gesturebook.recogniser.recordings import clocks, ranges
from gesturebook.recogniser.recordings.columns import Column, Columns
from gesturebook.recogniser.recordings.names import Points, find_points, some
from gesturebook.recogniser.recordings.ranges import Ranges
from gesturebook.recogniser.recordings.repair import Repair
from gesturebook.recogniser.recordings.repair_fitting import fit_repair, untrained
from gesturebook.recogniser.recordings.table import Table

PointDim = int | Literal["auto", "always"] | None
MOST_ABSENT = 0.15  # of the channels, of those that training always had


@dataclass(frozen=True)
class Parting:
    """How the training files were cut into recordings, so that others are cut alike."""

    keys: list[str] = field(default_factory=list)  # columns that change between recordings
    at_breaks: bool = False  # whether blank or marker rows part them
    gathered: bool = False  # whether a recording's rows may lie apart


class Mended(NamedTuple):
    frames: np.ndarray  # NaN where a channel is absent
    rows: np.ndarray  # each frame's row in its table
    done: Counter[str]

    def spans(self, spans: Sequence[Span]) -> list[Span]:
        """From rows to frames. A span that has lost all of its frames is left out."""
        frame_of = np.full(max([self.rows.max() + 1, *(span.end for span in spans)]), -1)
        frame_of[self.rows] = np.arange(len(self.rows))
        found = ((label, frame_of[a:b][frame_of[a:b] >= 0]) for label, a, b in spans)
        moved = [Span(label, int(f.min()), int(f.max()) + 1) for label, f in found if len(f)]
        return sorted(moved, key=lambda span: span.start)


@dataclass(frozen=True, eq=False)
class Schema:
    columns: Columns
    repair: Repair
    points: Points | None = None  # that the channels may be
    rate: float | None = None  # rows a second
    rate_spread: float = 1  # the factor by which recordings differ from it, as a mouse's do
    parting: Parting = field(default_factory=Parting)
    ranges: Ranges | None = None

    @classmethod
    def learn(
        cls,
        columns: Columns,
        tables: Sequence[Table],
        spans: Sequence[Sequence[Span]],
        point_dim: PointDim,
    ) -> "Schema":
        """`spans` has the gestures in each table: for a clip, one."""
        clips, labels = [], []
        for table, own in zip(tables, spans, strict=True):
            ordered = Mended(*columns.frames(table), Counter())
            known = [span for span in ordered.spans(own) if span.label is not None]
            clips += [ordered.frames[span.start : span.end] for span in known]
            labels += [span.label for span in known]
        points = _points(columns, clips, point_dim, tables[0])
        found = rates(columns, tables[:: max(1, len(tables) // 50)])
        rate = float(np.median(found)) if found else None
        spread = max(max(found) / rate, rate / min(found)) if rate else 1
        return cls(columns, fit_repair(clips, labels, _by_point(points)), points, rate, spread)

    def with_ranges(
        self, clips: Sequence[np.ndarray], others: Sequence[np.ndarray], as_points: bool
    ) -> "Schema":
        """From mended frames, of gestures and of all else."""
        clips, others = ([self.repair.filled(x) for x in own] for own in (clips, others))
        points = _by_point(self.points) if as_points else None
        return replace(self, ranges=ranges.fit_ranges(clips, others, points, self.columns.names))

    @cached_property
    def titles(self) -> list[str]:
        return [self.columns.title(column) for column in self.columns.channels]

    def mend(self, table: Table) -> Mended:
        frames, rows = self.columns.frames(table)
        frames, kept, done = self.repair.clip(frames)
        return Mended(frames, rows[kept], done)

    def inputs(self, frames: np.ndarray) -> np.ndarray:
        """From mended frames to a model's."""
        return (self.repair.filled(frames) - self.repair.offsets).astype(np.float32, order="C")

    @cached_property
    def graph_type(self) -> type:
        return np.float64 if self.repair.offsets.any() else np.float32

    def for_graph(self, channels: np.ndarray) -> np.ndarray:
        """From the channels to an exported graph's `frames`."""
        width, places = self.columns.in_graph
        if width == len(places):
            return channels.astype(self.graph_type, order="C")
        frames: np.ndarray = np.zeros((len(channels), width), self.graph_type)
        frames[:, places] = channels
        return frames

    def doubt(self, frames: np.ndarray, at_rest: bool = False) -> str:
        """How these mended frames are unlike the training data, if they are."""
        if np.isnan(frames.sum()):
            missing = np.flatnonzero((np.isnan(frames).mean(0) > 0.5) & ~self.repair.often_absent)
            if len(missing) > MOST_ABSENT * len(self.titles):
                return (
                    f"{some([self.titles[i] for i in missing], 3)}: no values, unlike in training"
                )
        if self.ranges is None:
            return ""
        excess = self.ranges.excess(self.repair.filled(frames), at_rest)
        return ranges.describe(excess, self.titles) if excess.any() else ""

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"columns": self.columns.each}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Schema":
        return cls(
            Columns([Column(*column) for column in stored["columns"]]),
            Repair(**_arrays(stored["repair"])),
            stored["points"] and Points(**stored["points"]),
            stored["rate"],
            stored["rate_spread"],
            Parting(**stored["parting"]),
            stored["ranges"] and Ranges(**_arrays(stored["ranges"])),
        )

    @classmethod
    def of_channels(cls, names: Sequence[str | None], patience: int, is_skeleton: bool) -> "Schema":
        """For a model file of format 1, which has only the channels' names."""
        columns = Columns([Column(name, "channel", "") for name in names])
        return cls(columns, untrained(len(names), patience, zero_frames=is_skeleton))


def rates(columns: Columns, tables: Sequence[Table]) -> list[float]:
    """Of those tables that give one."""
    found = []
    for table in tables:
        if table.rate:
            found.append(table.rate)
        elif (time := columns.find(table).time) is not None:
            step = clocks.pace(clocks.readings(table, time))
            unit = clocks.unit_of(table, time)
            found += [1 / (step * unit)] if unit and step > 0 else []
    return found


def _points(
    columns: Columns, clips: list[np.ndarray], point_dim: PointDim, first: Table
) -> Points | None:
    if point_dim is None:
        return None
    if isinstance(point_dim, str):
        named = find_points(columns.names) if columns.names else None
        if named or point_dim == "auto":
            return named
    elif point_dim not in (2, 3):
        raise ValueError(f"point_dim must be 2, 3, 'auto', 'always' or None, not {point_dim!r}")
    count = len(columns.channels)
    if not (dims := [d for d in (3, 2) if point_dim in (d, "always") and not count % d]):
        titles = some([columns.title(column) for column in columns.channels])
        raise first.error(f"its {count} channels ({titles}) cannot all be points; see --ignore")
    # A coordinate is nearer to the next point's on the same axis than on another.
    poses = np.nan_to_num([clip[len(clip) // 2] for clip in clips])
    dim = min(dims, key=lambda d: np.abs(poses[:, d:] - poses[:, :-d]).sum() / max(1, count - d))
    return Points(dim, list(range(count)))


def _by_point(points: Points | None) -> np.ndarray | None:
    return None if points is None else np.reshape(points.order, (-1, points.dim))


def _arrays(fields: dict[str, Any]) -> dict[str, Any]:
    """JSON's lists as arrays. Only lists of groups of channels can be empty."""
    lists = {k: v for k, v in fields.items() if isinstance(v, list)}
    return fields | {k: np.array(v) if v else np.empty((0, 2), int) for k, v in lists.items()}
