"""Rows and columns, whatever they came from: a file of any format, a DataFrame or an array."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from gesturebook.common.errors import DataError
from gesturebook.recogniser.recordings.names import plain_name, spelling_key

BLANKS = frozenset({"", "nan", "na", "n/a", "#n/a", "null", "none", "-"})
LARGEST = 1e30
TWO_WAY_COMMA = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")

Report = Callable[[DataError], None]


def refuse(error: DataError) -> None:
    raise error


@dataclass(frozen=True, eq=False)
class Table:
    source: object  # what messages call it
    values: np.ndarray  # (row, column) of float64; NaN for a blank or a word
    names: list[str] | None = None  # None without a header
    words: Mapping[int, np.ndarray] = field(default_factory=dict)  # cells, of columns with a word
    lines: np.ndarray | None = None  # each row's line in the file
    sections: np.ndarray | None = None  # by row; goes up at each blank or marker row
    rate: float | None = None  # rows a second, if the format states it
    label: str | None = None  # likewise
    sparse: bool = False  # whether it lists only the points that were seen
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.values)

    @property
    def width(self) -> int:
        return self.values.shape[1]

    def rows(self, index: Any) -> "Table":
        return replace(
            self,
            values=self.values[index],
            words={column: cells[index] for column, cells in self.words.items()},
            lines=None if self.lines is None else self.lines[index],
            sections=None if self.sections is None else self.sections[index],
        )

    def name(self, column: int) -> str:
        return self.names[column] if self.names else f"column {column + 1}"

    def named(self, pattern: re.Pattern[str]) -> list[int]:
        return [i for i, name in enumerate(self.names or ()) if pattern.fullmatch(name)]

    def is_text(self, column: int) -> bool:
        if column not in self.words or not np.isnan(self.values[:, column]).all():
            return False
        return not TWO_WAY_COMMA.fullmatch(self.words[column][0])

    def is_whole(self, column: int) -> bool:
        """Whether the column has no fractions, as a label, an id or a count has none."""
        return not (self.values[:, column] % 1 > 0).any()

    def cells(self, column: int) -> np.ndarray:
        """A column as text."""
        if column in self.words:
            return self.words[column]
        distinct, codes = np.unique(self.values[:, column], return_inverse=True)
        return np.array(["" if np.isnan(v) else f"{v:.17g}" for v in distinct], object)[codes]

    def codes(self, column: int) -> np.ndarray:
        """Numbers the column's distinct cells from 0, as they first appear."""
        import pandas as pd

        if column not in self.words:
            return pd.factorize(self.values[:, column], use_na_sentinel=False)[0]
        codes, distinct = pd.factorize(self.words[column])
        return pd.factorize(np.array(list(map(spelling_key, distinct)), object))[0][codes]

    def numbers(self, columns: list[int], report: Report = refuse) -> np.ndarray:
        """These columns. A row with a word in one of them is reported, and comes out blank."""
        if not self.words:
            return self.values if columns == [*range(self.width)] else self.values.take(columns, 1)
        values = self.values.take(columns, 1)
        faults: dict[int, int] = {}
        for column in [column for column in columns if column in self.words]:
            for row in np.flatnonzero(np.isnan(self.values[:, column])).tolist():
                if self.words[column][row].lower() not in BLANKS:
                    faults.setdefault(row, column)
        for row, column in sorted(faults.items()):
            cell, cause = self.words[column][row], "is not a finite number"
            if TWO_WAY_COMMA.fullmatch(cell):
                cause = "may have a decimal or a thousands comma; use a point"
            place = repr(self.names[column]) if self.names else column + 1
            report(self.error(f"{cell[:40]!r} in column {place} {cause}", row))
            values[row] = np.nan
        return values

    def error(self, cause: str, row: int | None = None) -> DataError:
        line = None if row is None or self.lines is None else int(self.lines[row])
        return DataError(self.source, cause, line)


def of_points(source: object, points: np.ndarray, joints: Sequence[str], **more: Any) -> Table:
    """From (time, joint, axis). A fourth value is a tracker's confidence."""
    axes = ["x", "y", "z", "visibility"][: points.shape[2]]
    names = [f"{plain_name(joint)}_{axis}" for joint in joints for axis in axes]
    return Table(source, points.reshape(len(points), -1), names, **more)


def of_data_frame(source: object, frame: Any) -> Table:
    import pandas as pd

    if isinstance(frame.index, pd.DatetimeIndex | pd.TimedeltaIndex):
        frame = frame.assign(**{"index time (s)": frame.index})
    names = [plain_name(str(name)) for name in frame.columns.tolist()]
    if all(dtype.kind in "fiub" for dtype in frame.dtypes):
        return Table(source, frame.to_numpy(float, na_value=np.nan), names)
    values, words = np.empty(frame.shape), {}
    for i, (_, column) in enumerate(frame.items()):
        if column.dtype.kind == "M":
            column = column - pd.Timestamp(0, tz=column.dt.tz)
        if column.dtype.kind == "m":
            column = column.dt.total_seconds()
        elif column.dtype.kind not in "fiub":
            codes, distinct = pd.factorize(column.astype(str).where(column.notna(), ""))
            words[i] = distinct.str.strip().to_numpy(object)[codes]
            column = pd.to_numeric(distinct.to_series(), errors="coerce").iloc[codes]
        values[:, i] = column.to_numpy(float, na_value=np.nan)
    return Table(source, values, names, words)


def of_frame(source: object, cells: Any) -> Table:
    """One row, from a dict or a Series. What is no number is blank."""
    names, values = [], np.full((1, len(cells)), np.nan)
    for i, (name, cell) in enumerate(cells.items()):
        names.append(plain_name(str(name)))
        with suppress(TypeError, ValueError):
            values[0, i] = cell
    return Table(source, values, names)


def as_tables(X: Iterable[Any], names: Sequence[str] | None = None) -> list[Table]:
    plain = None if names is None else [plain_name(name) for name in names]
    if not (tables := [as_table(f"clip {i}", clip, plain) for i, clip in enumerate(X)]):
        raise ValueError("X holds no clips")
    return tables


def as_table(source: object, clip: Any, names: list[str] | None = None) -> Table:
    """`names` are those of an array's columns, or those to take from a DataFrame."""
    if isinstance(clip, Table):
        return clip
    if hasattr(clip, "iloc") and clip.ndim == 2:
        if names:
            place = {plain_name(str(name)): i for i, name in enumerate(clip.columns)}
            if missing := [name for name in names if name not in place]:
                raise DataError(source, f"lacks the column {missing[0]!r}")
            clip = clip.iloc[:, [place[name] for name in names]]
        table = of_data_frame(source, clip)
    else:
        try:
            table = Table(source, np.asarray(clip, float), names)
        except (TypeError, ValueError) as error:
            raise DataError(source, f"is not an array of numbers ({error})") from None
    if table.values.ndim != 2 or not table.values.size:
        shape = table.values.shape
        raise table.error(f"has shape {shape}; X is a list of (time, channels) arrays")
    if table.names and len(table.names) != table.width:
        raise table.error(f"has {table.width} channels; expected {len(table.names)}")
    return table
