"""Saying when a stream's input is unlike the training data. `rejection` holds its events back."""

from collections.abc import Callable

import numpy as np

from gesturebook.recogniser.recordings import ranges
from gesturebook.recogniser.recordings.schema import Schema

_MOST_NOTES = 10
_QUIET_FOR = 30  # usual gestures, before it is said that nothing has moved enough


class Watch:
    """Checks every stretch of a usual gesture's length."""

    def __init__(self, schema: Schema, tell: Callable[[str], None]) -> None:
        self.schema, self.tell = schema, tell
        self.recent = np.empty((0, len(schema.titles)))
        self.stretches = 0
        # Rest is small too, so for most channels only time can tell that their units are.
        self.always_small = np.ones(len(schema.titles), bool)
        self.said: set[str] = set()
        self.doubted = False

    def look_at(self, frames: np.ndarray) -> None:
        self.recent, length = np.concatenate([self.recent, frames]), self.schema.repair.patience
        while len(self.recent) >= length:
            stretch, self.recent = (
                self.schema.repair.clip(self.recent[:length])[0],
                self.recent[length:],
            )
            if 2 * len(stretch) > length and not np.isnan(stretch).all():
                self._check(stretch)
            self.stretches += 1
            if self.stretches == _QUIET_FOR:
                self.conclude()

    def conclude(self) -> None:
        if self.schema.ranges and self.stretches and self.always_small.any() and not self.doubted:
            small = ranges.describe(-1 * self.always_small, self.schema.titles)
            self.say(f"nothing has moved yet, or else {small}")

    def _check(self, frames: np.ndarray) -> None:
        if doubt := self.schema.doubt(frames, at_rest=True):
            self.doubted = True
            self.say(f"no events while this lasts. {doubt}")
        if self.schema.ranges and self.always_small.any():
            self.always_small &= self.schema.ranges.excess(self.schema.repair.filled(frames)) < 0

    def say(self, note: str) -> None:
        """Each note once, and only a few: a stream may run for days."""
        if note not in self.said and len(self.said) < _MOST_NOTES:
            self.said.add(note)
            self.tell(note)
