"""Watching a stream for input that is unlike the training data."""

from collections.abc import Callable

import numpy as np

from gesturebook.common.spans import Event
from gesturebook.recogniser.recordings import ranges
from gesturebook.recogniser.recordings.schema import Schema

_MOST_NOTES = 10
_QUIET_FOR = 30  # usual gestures, before it is said that nothing has moved enough


class Watch:
    """Checks every stretch of a usual gesture's length, and the frames of every event."""

    def __init__(self, schema: Schema, reach: int, tell: Callable[[str], None]) -> None:
        self.schema, self.reach, self.tell = schema, reach + schema.repair.patience, tell
        self.recent = np.empty((0, len(schema.titles)))
        self.first = 0  # the stream's frame that `recent` begins with
        self.stretches = 0
        # Rest is small too, so for most channels only time can tell that their units are.
        self.always_small = np.ones(len(schema.titles), bool)
        self.said: set[str] = set()
        self.doubted = False

    def trusted(self, frames: np.ndarray, events: list[Event]) -> list[Event]:
        """Takes the next mended frames, and the events that they brought."""
        self.recent, length = np.concatenate([self.recent, frames]), self.schema.repair.patience
        while (start := self.stretches * length) + length <= self.first + len(self.recent):
            stretch = self._frames(start, start + length)
            if 2 * len(stretch) > length:
                self._is_familiar(stretch, at_rest=True)
                if self.schema.ranges and self.always_small.any():
                    filled = self.schema.repair.filled(stretch)
                    self.always_small &= self.schema.ranges.excess(filled) < 0
            self.stretches += 1
            if self.stretches == _QUIET_FOR:
                self.conclude()
        events = [e for e in events if self._is_familiar(self._frames(e.start, e.end), False)]
        self.first += (old := max(0, len(self.recent) - self.reach))
        self.recent = self.recent[old:]
        return events

    def conclude(self) -> None:
        if self.schema.ranges and self.stretches and self.always_small.any() and not self.doubted:
            small = ranges.describe(-1 * self.always_small, self.schema.titles)
            self.say(f"nothing has moved yet, or else {small}")

    def _frames(self, start: int, end: int) -> np.ndarray:
        frames = self.recent[max(0, start - self.first) : max(0, end - self.first)]
        return frames[~np.isnan(frames).all(1)]

    def _is_familiar(self, frames: np.ndarray, at_rest: bool) -> bool:
        if doubt := self.schema.doubt(frames, at_rest) if len(frames) else "":
            self.doubted = True
            self.say(f"no events while this lasts. {doubt}")
        return not doubt

    def say(self, note: str) -> None:
        """Each note once, and only a few: a stream may run for days."""
        if note not in self.said and len(self.said) < _MOST_NOTES:
            self.said.add(note)
            self.tell(note)
