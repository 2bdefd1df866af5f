"""Bringing a stream's rows to the rate of training, and its events back to rows and seconds."""

from collections import deque
from collections.abc import Callable

import numpy as np

from gesturebook.common.geometry import interpolate
from gesturebook.common.spans import Event, TimedEvent
from gesturebook.recogniser.recordings import clocks
from gesturebook.recogniser.recordings.columns import Rows
from gesturebook.recogniser.recordings.schema import Schema

_NEAR = 1.25  # rates within this factor are one: gestures vary more in speed
_FURTHEST = 12  # beyond this factor, the clock is likelier to have been misread


class Pacing:
    """The rate is measured over each usual gesture's rows, so one odd stretch does not last."""

    def __init__(
        self, schema: Schema, rate: float | None, reach: int, tell: Callable[[str], None]
    ) -> None:
        self.schema, self.given, self.reach, self.tell = schema, rate, reach, tell
        self.block, self.paces = list[float](), deque[float](maxlen=5)
        self.clock, self.unit = "", np.nan  # its name, and the seconds in one of its steps
        self.rows_a_frame: float | None = None  # until the rate is known
        # The rows that frames are still to come from, with the time as a last column.
        self.waiting = np.empty((0, len(schema.titles) + 1))
        self.first_row, self.next_place = 0, 0.0
        self.origins = np.empty((0, 2))  # the latest frames' rows and times
        self.frames = 0
        if rate is not None:
            self._adopt(rate)

    def push(self, rows: Rows) -> np.ndarray:
        self.clock = rows.clock
        times = np.full(len(rows.values), np.nan) if rows.times is None else rows.times
        self.origins = self.origins[-self.reach :]
        timed, length = np.column_stack([rows.values, times]), max(16, self.schema.repair.patience)
        frames = [rows.values[:0]]
        while len(timed):
            room = length - len(self.block)
            part, timed = timed[:room], timed[room:]
            self.waiting = np.concatenate([self.waiting, part])
            self.block += part[:, -1].tolist()
            frames.append(self._resampled())
            if len(self.block) == length:
                self._measure()
                frames.append(self._resampled())
        return np.concatenate(frames)

    def flush(self) -> np.ndarray:
        if self.rows_a_frame is None:
            self._measure()
        return self._resampled()

    def placed(self, event: Event) -> Event:
        """From frames to the input's rows, with seconds if they are known."""
        recent = np.array([event.start, event.end - 1]) - (self.frames - len(self.origins))
        # A gesture that began before the oldest origin is taken to have come at the usual pace.
        step = (self.rows_a_frame or 1) * np.array([1, np.median(self.paces or [np.nan])])
        places = self.origins[recent.clip(min=0)]
        (start, began), (last, ended) = np.where(
            recent[:, None] < 0, places + recent[:, None] * step, places
        )
        end = min(last + (self.rows_a_frame or 1), self.first_row + len(self.waiting))
        seconds = self.unit * np.array([began, ended])
        if self.given and np.isnan(seconds).any():
            seconds = np.array([start, last]) / self.given
        event = event._replace(start=round(start), end=round(end))
        if np.isnan(seconds).any():
            return event
        return TimedEvent.of(event, *seconds.round(3).tolist())

    def _measure(self) -> None:
        pace, self.block = clocks.pace(np.array(self.block)), []
        if pace > 0:
            self.paces.append(pace)
            if np.isnan(self.unit):
                self.unit = clocks.unit_in_seconds(self.clock, pace) or np.nan
        if self.given is None:
            self._adopt(1 / (self.unit * np.median(self.paces or [np.nan])))

    def _adopt(self, rate: float) -> None:
        ratio, near = rate / (self.schema.rate or np.nan), _NEAR * self.schema.rate_spread
        rates = f"{rate:.4g} rows a second, and training had {self.schema.rate or 0:.4g}"
        misread = self.given is None and (ratio > _FURTHEST or ratio < 1 / _FURTHEST)
        if misread and self.rows_a_frame is None:
            self.tell(f"the clock gives {rates}; if that is right, say it with --rate")
        if misread or np.isnan(ratio) or 1 / near < ratio < near:
            self.rows_a_frame, self.next_place = 1, np.ceil(self.next_place)
        elif not 1 / 1.1 < ratio / (self.rows_a_frame or 1) < 1.1:
            self.rows_a_frame = ratio
            self.tell(f"resampled, as there are {rates}")

    def _resampled(self) -> np.ndarray:
        last_row = self.first_row + len(self.waiting) - 1
        if self.rows_a_frame is None or self.next_place > last_row:
            return self.waiting[:0, :-1]
        places = []
        while self.next_place <= last_row:  # added one by one, so that chunks round alike
            places.append(self.next_place)
            self.next_place += self.rows_a_frame
        if self.rows_a_frame != 1:  # zeros must not be blended into their neighbours
            self.waiting[:, :-1][self.schema.repair.lost(self.waiting[:, :-1])] = np.nan
        frames = interpolate(self.waiting, np.array(places) - self.first_row)
        self.origins = np.concatenate([self.origins, np.column_stack([places, frames[:, -1]])])
        self.frames += len(frames)
        self.waiting, self.first_row = self.waiting[-1:], last_row
        return frames[:, :-1]
