"""A file for each sensor, joined by time into one table."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gesturebook.common.errors import DataError
from gesturebook.recogniser.recordings import clocks, formats
from gesturebook.recogniser.recordings.formats.dialect import NoRowsError
from gesturebook.recogniser.recordings.names import plain_name
from gesturebook.recogniser.recordings.table import Table

_SLOWEST = 1 / 20  # of the fastest sensor's rows; a slower one, such as a GPS, sees no gesture


def joined(folder: Path, files: Sequence[Path]) -> Table:
    """At the fastest sensor's times, while all ran. A column's name begins with its file's."""
    words = [plain_name(file.stem).split("_") for file in files]
    shared = set.intersection(*map(set, words)) if len(files) > 1 else set()
    sensors = ["_".join(w for w in own if w not in shared) for own in words]
    if len(set(sensors)) < len(sensors):
        raise DataError(folder, "two of its files have the same name")
    tables = {}
    for sensor, file in zip(sensors, files, strict=True):
        try:
            tables[sensor] = formats.read_file(file)[0]
        except NoRowsError:
            continue
    most = max(map(len, tables.values()), default=0)
    tables = {name: table for name, table in tables.items() if len(table) > max(1, _SLOWEST * most)}
    if not tables:
        raise DataError(folder, "none of its files has rows of numbers")
    idle = [file.name for sensor, file in zip(sensors, files, strict=True) if sensor not in tables]
    notes = tuple(f"{name} has too few rows, and was passed over" for name in idle)

    seconds = {name: _seconds(table) for name, table in tables.items()}
    timed = {name: own for name, own in seconds.items() if own is not None}
    columns = {}
    if len(timed) == len(tables):
        base = np.unique(max(timed.values(), key=len))
        start, end = max(map(np.nanmin, timed.values())), min(map(np.nanmax, timed.values()))
        if not len(base := base[(base >= start) & (base <= end)]):
            raise DataError(folder, "its files' clocks do not overlap, so they are not one take")
        columns["time_s"] = base
    elif {*map(len, tables.values())} != {most}:
        raise DataError(folder, "its files differ in length, and not all have a clock to join by")
    for name, table in tables.items():
        time = clocks.find_time(table)
        for column in (i for i in range(table.width) if i != time and not table.is_text(i)):
            values = table.numbers([column])[:, 0]
            if "time_s" in columns:
                rows = timed[name].argsort(stable=True)[: np.isfinite(timed[name]).sum()]
                values = np.interp(base, timed[name][rows], values[rows])
            columns[f"{name}_{plain_name(table.name(column))}"] = values
    return Table(folder, np.column_stack(list(columns.values())), list(columns), notes=notes)


def _seconds(table: Table) -> np.ndarray | None:
    if (column := clocks.find_time(table)) is None:
        return None
    return clocks.readings(table, column) * (clocks.unit_of(table, column) or 1)
