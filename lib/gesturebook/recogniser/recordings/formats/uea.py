"""The `.ts` files of the UEA archive, aeon and sktime: a line is a recording."""

import re
from pathlib import Path

import numpy as np

from gesturebook.common.errors import DataError
from gesturebook.datasets.text import read_lines
from gesturebook.recogniser.recordings.table import LARGEST, Table

_STAMPED = re.compile(r"\([^(),]*,([^(),]*)\)")  # (time,value)


def read(path: Path) -> list[Table]:
    """Channels are parted by colons and values by commas. The label comes last."""
    lines = [(n, line.strip()) for n, line in enumerate(read_lines(path), 1) if line.strip()]
    start = next((i for i, (_, line) in enumerate(lines) if line.lower() == "@data"), None)
    if start is None or start == len(lines) - 1:
        raise DataError(path, "not a .ts file of time series: no recordings follow a line '@data'")
    switched_on = {tuple(line.lower().split()[:2]) for _, line in lines[:start]}
    if ("@targetlabel", "true") in switched_on:
        raise DataError(path, "has numbers to predict, and not classes")
    tables = []
    for count, (number, line) in enumerate(lines[start + 1 :], 1):
        channels = _STAMPED.sub(r"\1", line).split(":")
        label = channels.pop().strip() if ("@classlabel", "true") in switched_on else None
        cells = [channel.replace("?", "nan").split(",") for channel in channels]
        if len({len(channel) for channel in cells}) != 1:
            raise DataError(path, "expected channels of one length, and then any label", number)
        try:
            values = np.array(cells, float).T
        except ValueError as error:
            raise DataError(path, str(error)[:80], number) from None
        if (np.abs(values) > LARGEST).any():
            raise DataError(path, "has a value that is not a finite number", number)
        tables.append(Table(f"{path}#{count}", np.ascontiguousarray(values), label=label))
    return tables
