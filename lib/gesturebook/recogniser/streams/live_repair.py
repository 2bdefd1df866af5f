"""Repairing frames as they come."""

from collections import Counter

import numpy as np

from gesturebook.recogniser.recordings.repair import Repair, tally


class LiveRepair:
    """Gives what `Repair` would, for any size of chunk. It waits only while a flaw is near."""

    def __init__(self, repair: Repair) -> None:
        self.repair, self.lookahead = repair, max(2, repair.patience // 4)
        self.frames = np.empty((0, len(repair.jumps)))
        self.waiting = 0  # the last so many of them
        self.done: Counter[str] = Counter()

    def push(self, frames: np.ndarray, final: bool = False) -> np.ndarray:
        """The frames that are now settled. In a long gap they are all NaN."""
        if not (len(frames) or final):
            return frames
        repair, known = self.repair, len(self.frames) - self.waiting
        window = np.concatenate([self.frames, frames])
        if known and not self.waiting and repair.is_sound(window[known - 1 :]):
            settled = frames
        else:
            lost, spikes = repair.flaws(window)
            repaired = repair.bridged(window, lost | spikes, self.lookahead)
            end = max(known, len(window) - (0 if final else self._unsettled(window, lost, spikes)))
            settled, self.waiting = repaired[known:end], len(window) - end
            self.done += tally(lost[known:end], spikes[known:end], settled)
        self.frames = window[-(repair.patience + 2 + self.waiting) :]
        return settled

    def flush(self) -> np.ndarray:
        """The frames that were waiting. Any that follow begin anew."""
        settled = self.push(self.frames[:0], final=True) if self.waiting else self.frames[:0]
        self.frames = self.frames[:0]
        return settled

    def _unsettled(self, window: np.ndarray, lost: np.ndarray, spikes: np.ndarray) -> int:
        """How many of the last frames may still change."""
        flawed, reach = lost | spikes, self.lookahead + 1
        now = np.arange(len(lost))[:, None]
        young = now - np.maximum.accumulate(np.where(flawed, -1, now)) <= self.repair.patience
        # A value after a gap or a jump may yet turn out to be a spike.
        last = np.where(lost[-2:], np.nan, window[-2:])
        leaps = (
            len(last) < 2 or (~lost[-1] & ~(np.abs(last[1] - last[0]) <= self.repair.jumps)).any()
        )
        return reach if leaps or (flawed & young)[-reach:].any() else 0
