"""Gestures from live frames: causal, in constant memory, and the same for any size of chunk."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Protocol

import numpy as np

from gesturebook.common.spans import Event
from gesturebook.recogniser.recordings.columns import Places, Rows
from gesturebook.recogniser.recordings.repair import FLAWS
from gesturebook.recogniser.recordings.schema import Schema
from gesturebook.recogniser.recordings.table import as_table, of_frame
from gesturebook.recogniser.streams.pacing import Pacing
from gesturebook.recogniser.streams.watch import Watch

_FRAMES_AT_ONCE = 256


class Stepping(Protocol):
    """A `Detector`, or its exported graph."""

    state_size: int
    closing: int

    def step(
        self, frames: np.ndarray, state: np.ndarray, settings: np.ndarray
    ) -> list[np.ndarray]: ...


class Stream:
    """Made by `GestureClassifier.stream()`. Events count the rows from 0, lost ones included.

    Attributes
    ----------
    frames_seen : int
    repairs : Counter
        How many frames were lost, had a spike, and so on.
    """

    def __init__(
        self,
        detector: Stepping,
        labels: Sequence[Any],
        schema: Schema,
        tell: Callable[[str], None],
        rate: float | None = None,
        sensitivity: float = 0.5,
        whole: bool = False,
    ) -> None:
        if not 0 < sensitivity < 1:
            raise ValueError(f"sensitivity must lie between 0 and 1, not {sensitivity}")
        if rate is not None and not 0 < rate < np.inf:
            raise ValueError(f"rate must be a positive number of rows a second, not {rate}")
        if rate and not schema.rate:
            tell("nothing is resampled, as training's rate is not known; give --rate there too")
        self._detector, self._labels, self._columns = detector, labels, schema.columns
        self._settings = np.array([sensitivity, whole], np.float32)
        self._watch = Watch(schema, tell)
        self._pacing = Pacing(schema, rate, 20 * detector.closing, self._watch.say)
        self._paced = rate is not None
        self._places: tuple[Any, Places] | None = None  # with the columns that they are for
        self._waiting: list[Rows] = []
        self._flaws = np.zeros(len(FLAWS), int)
        self._frames = self._due = self.frames_seen = 0
        self._begin()

    @property
    def repairs(self) -> Counter[str]:
        return +Counter(dict(zip(FLAWS, self._flaws.tolist(), strict=True)))

    def push(self, frames: Any) -> list[Event]:
        """Takes one frame, or any number as (time, channels), and gives the events now certain."""
        if not len(frames):
            return []
        values, times, clock = frames if isinstance(frames, Rows) else self._rows(frames)
        self._paced |= times is not None and not self.frames_seen
        self.frames_seen += len(values)
        times = np.full(len(values), np.nan) if times is None else times
        # A step costs much the same for one frame or ten, so rows wait while no event is near.
        if self.frames_seen < self._due:
            self._waiting.append(Rows(values.copy(), times.copy(), clock))
            return []
        self._waiting.append(Rows(values, times, clock))
        return self._take_waiting()

    def flush(self) -> list[Event]:
        """Ends the input, and gives the events still waiting. Frames may follow, as after a gap."""
        events = self._take_waiting()
        events += self._take(self._pacing.flush()) if self._paced else []
        if self._frames > self._origin:
            lost = np.full((self._detector.closing, len(self._columns.channels)), np.nan)
            events += self._events(self._detector.step(lost, self._state, self._settings)[0])
        self._begin()
        self._watch.conclude()
        return events

    def events(self, chunks: Iterable[Any]) -> Iterator[Event]:
        """Pushes each chunk, flushes after the last, and yields events as they come."""
        for chunk in chunks:
            yield from self.push(chunk)
        yield from self.flush()

    def _begin(self) -> None:
        self._state, self._origin, self._due = np.zeros(self._detector.state_size), self._frames, 0

    def _rows(self, frames: Any) -> Rows:
        if hasattr(frames, "items") and not hasattr(frames, "columns"):  # a dict or a Series
            table = of_frame("the frame", frames)
        else:
            table = as_table("the frames", frames if np.ndim(frames) > 1 else [frames])
        if not self._places or self._places[0] != (table.names or table.width):
            self._places = table.names or table.width, self._columns.find(table)
        return self._places[1].rows(table)

    def _take_waiting(self) -> list[Event]:
        if not self._waiting:
            return []
        values, times, clocks = zip(*self._waiting, strict=True)
        frames, readings, self._waiting, events = (
            np.concatenate(values),
            np.concatenate(times),
            [],
            [],
        )
        for start in range(0, len(frames), _FRAMES_AT_ONCE):
            part = slice(start, start + _FRAMES_AT_ONCE)
            rows = Rows(frames[part], readings[part], clocks[-1])
            events += self._take(self._pacing.push(rows) if self._paced else rows.values)
        return events

    def _take(self, frames: np.ndarray) -> list[Event]:
        if not len(frames):
            return []
        self._watch.look_at(frames)
        found, self._state, wait, flaws = self._detector.step(frames, self._state, self._settings)
        self._frames += len(frames)
        self._flaws += flaws.astype(int)
        self._due = self.frames_seen + 1 + int((wait - 1) * (self._pacing.rows_a_frame or 1))
        return self._events(found)

    def _events(self, found: np.ndarray) -> list[Event]:
        events = [
            Event(
                self._labels[int(code)],
                self._origin + int(start),
                min(self._origin + int(end), self._frames),
                round(confidence, 3),
            )
            for code, start, end, confidence in found.tolist()
        ]
        events = [event for event in events if event.start < event.end]
        return list(map(self._pacing.placed, events)) if self._paced else events
