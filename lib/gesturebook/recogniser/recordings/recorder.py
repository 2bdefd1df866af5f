"""Cutting live rows into takes at the pauses, and saving them as `train` reads them."""

import itertools
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from gesturebook.common.errors import GesturebookError
from gesturebook.common.files import write_text
from gesturebook.recogniser.recordings import clocks
from gesturebook.recogniser.recordings.listing import is_litter
from gesturebook.recogniser.recordings.table import Report, Table

USUAL_RATE = 50  # rows a second, where neither a clock nor the user says
MAX_ROWS = 100_000  # of one take
_OVER_NOISE, _OF_PEAK = 4, 0.1  # what counts as movement


class Recorder:
    """Movement is a spread over a fifth of a second, well above that of the stillest pause so far.

    `first` has the first rows, which show the columns.
    """

    def __init__(self, first: Table, pause: float, rate: float | None) -> None:
        self.columns = [i for i in range(first.width) if not first.is_text(i)]
        self.names = first.names and [first.names[i] for i in self.columns]
        time = clocks.find_time(first)
        unit = None if time is None else clocks.unit_of(first, time)
        if time is not None and unit:
            rate = rate or 1 / (unit * clocks.pace(clocks.readings(first, time)))
        counts = (clocks.readings(first, i) for i in self.columns)
        self.measured = [not (clocks.direction(c) and clocks.is_steady(c)) for c in counts]
        self.time = self.columns.index(time) if time in self.columns else None
        if self.time is not None:
            self.measured[self.time] = False
        self.silence = pause / unit if unit else np.inf  # a mouse at rest sends no rows
        self.window = max(3, round(0.2 * (rate or USUAL_RATE)))
        self.pause = max(self.window, round(pause * (rate or USUAL_RATE)))

    def takes(self, tables: Iterable[Table], report: Report) -> Iterator[np.ndarray]:
        recent: deque[np.ndarray] = deque(maxlen=self.pause)
        take: list[np.ndarray] = []
        noise, peak, usual_peak, still = np.inf, 0.0, 0.0, 0
        for row in (row for table in tables for row in table.numbers(self.columns, report)):
            if (
                take
                and self.time is not None
                and row[self.time] - take[-1][self.time] > self.silence
            ):
                yield np.array(take)
                recent.extend([row] * self.pause)
                take, usual_peak, peak = [], peak, 0.0
            recent.append(row)
            if len(recent) < self.pause:
                continue
            values = np.array(recent)[:, self.measured]
            noise = np.minimum(noise, _spread(values) or np.inf)
            movement = _spread(values[-self.window :])
            moving = movement > max(_OVER_NOISE * noise, _OF_PEAK * max(peak, usual_peak))
            still = 0 if moving else still + 1
            if take:
                take.append(row)
                peak = max(peak, movement)
            elif moving:
                take, peak = [*recent][-self.window :], movement
            if len(take) > MAX_ROWS:
                raise GesturebookError(f"no pause in {MAX_ROWS:,} rows; hold still between takes")
            if take and still >= self.pause - self.window + 1:
                yield np.array(take[: len(take) - still - self.window // 2])
                take, usual_peak, peak = [], peak, 0.0
        if take:
            yield np.array(take)

    def save(self, folder: Path, take: np.ndarray) -> Path:
        """Under the first name that is free."""
        paths = (folder / f"take{number:03}.csv" for number in itertools.count(1))
        path = next(path for path in paths if not path.exists())
        text = pd.DataFrame(take, columns=self.names).to_csv(
            index=False, header=bool(self.names), lineterminator="\n"
        )
        write_text(path, text)
        return path


def _spread(values: np.ndarray) -> float:
    """Of all channels together. A lost value counts as no movement."""
    return float(np.linalg.norm(np.nan_to_num(np.fmax.reduce(values) - np.fmin.reduce(values))))


def label_folder(folder: Path, label: str) -> Path:
    if Path(label).name != label or not label.strip() or is_litter(label) or "\\" in label:
        raise GesturebookError(f"the label {label!r} cannot be the name of a class's folder")
    return folder / label
