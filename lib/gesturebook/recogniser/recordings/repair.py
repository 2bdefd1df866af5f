"""Lost tracking: zeros, blanks and lone spikes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

PADDING, NOTHING = "empty frames dropped at the ends", "recordings with nothing tracked"
FLAWS = ("lost frames", "frames with lost values", "frames with absent channels", "spikes")
_LEAST_SEEN = 0.2  # of a clip's frames; a point that shows in fewer was a false detection


@dataclass(frozen=True, eq=False)
class Repair:
    """What training found out about the channels. `repair_fitting` says how."""

    patience: int  # frames; what is lost for longer is absent
    zero_frames: bool  # whether a frame of zeros is a lost one
    zero_padding: bool  # whether zeros at the ends of a clip are padding, even if not
    zero_groups: np.ndarray  # (group, member): channels that are lost if zero together
    jumps: np.ndarray  # by channel: a value further than this from both neighbours is a spike
    points: np.ndarray  # (point, axis): their channels; empty without points
    means: np.ndarray
    stand_ins: np.ndarray  # for a plain channel that is absent
    often_absent: np.ndarray  # so that its absence is information
    never_seen: np.ndarray
    constant: np.ndarray
    offsets: np.ndarray  # so large that float32 would round the movement away

    def lost(self, frames: np.ndarray) -> np.ndarray:
        lost = ~np.isfinite(frames)
        if not frames.all():
            zero = frames == 0
            if self.zero_frames:
                lost |= (zero | lost).all(1, keepdims=True)
            together = zero[:, self.zero_groups].all(2)
            for members in self.zero_groups.T:
                lost[:, members] |= together
        return lost

    def is_sound(self, frames: np.ndarray) -> bool:
        """A quick check that there is nothing to repair."""
        smooth = (np.abs(frames[1:] - frames[:-1]) <= self.jumps).all()  # which NaN is not
        return bool(smooth and ((len(frames) > 1 and frames.all()) or not self.lost(frames).any()))

    def flaws(self, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The values that are lost, and those that are spikes."""
        lost = self.lost(frames)
        return lost, np.abs(spike_heights(np.where(lost, np.nan, frames))) > self.jumps

    def clip(self, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray, Counter[str]]:
        """The repaired frames, with NaN for what is absent; their indices; and what was done."""
        padded, rows = len(frames), self._unpadded(frames)
        frames = frames[rows[0] : rows[-1] + 1]
        if self.is_sound(frames):
            return frames, rows, Counter([PADDING] * (padded - len(rows)))
        lost, spikes = self.flaws(frames)
        if lost.all():
            return np.full_like(frames[:1], np.nan), rows[:1], Counter({NOTHING: 1})
        seen = np.flatnonzero(~lost.all(1))
        within = slice(seen[0], seen[-1] + 1)
        lost, spikes = lost[within], spikes[within] & (len(seen) > 2)
        if len(lost) < 4 * self.patience:  # a clip, and no uncut recording
            seldom = (~lost).sum(0) < _LEAST_SEEN * len(seen)
            seldom &= self.often_absent | (len(self.points) > 1)
            lost = lost | (seldom & ~seldom.all())
        repaired = self._bridged(frames[within], lost | spikes)
        done = tally(lost, spikes, repaired) + Counter({PADDING: padded - len(lost)})
        kept = ~np.isnan(repaired).all(1)
        kept[0] |= not kept.any()
        return repaired[kept], rows[within][kept], done

    def _unpadded(self, frames: np.ndarray) -> np.ndarray:
        """The rows within the zeros at the ends, with one of those if the signal fades into it."""
        if not self.zero_padding or (frames[:2].any() and frames[-2:].any()) or not frames.any():
            return np.arange(len(frames))
        first, last = held = np.flatnonzero(frames.any(1))[[0, -1]]
        fades = (np.abs(frames[held]) <= 3 * self.jumps).all(1)
        return np.arange(max(0, first - fades[0]), min(len(frames), last + 1 + fades[1]))

    def _bridged(self, frames: np.ndarray, flawed: np.ndarray) -> np.ndarray:
        """A gap keeps the last value until its end is in sight, and then goes there on a line."""
        columns = np.flatnonzero(flawed.any(0))
        gaps, now = flawed[:, columns], np.arange(len(frames))[:, None]
        values = np.where(gaps, np.nan, frames[:, columns])
        last = np.maximum.accumulate(np.where(gaps, -1, now))
        never = len(frames) + self.patience
        following = np.minimum.accumulate(np.where(gaps, never, now)[::-1])[::-1]
        before = np.take_along_axis(values, np.maximum(last, 0), 0)
        after = np.take_along_axis(values, np.minimum(following, len(frames) - 1), 0)
        after[following - now > self.patience] = np.nan
        start = np.maximum(last, following - self.patience - 1)
        line = before + (after - before) * (now - start) / np.maximum(following - start, 1)
        line = np.where(np.isnan(line), np.fmin(before, after), line)  # whichever is known
        repaired = frames.copy()
        repaired[:, columns] = np.where(now - last > self.patience, np.nan, line)
        return repaired

    def filled(self, frames: np.ndarray) -> np.ndarray:
        """With a value for all that is absent, and with none that training knew nothing of."""
        if self._all_vary and not np.isnan(frames.sum()):
            return frames
        absent = np.isnan(frames) | self.never_seen
        if self.constant.any():
            frames = np.where(self.constant, self.means, frames)
        if not absent.any():
            return frames
        frames = np.where(absent, self.stand_ins, frames)
        if len(self.points) > 1:
            by_point = absent[:, self.points].any(2)
            for pattern in {row.tobytes(): row for row in by_point}.values():
                if pattern.any() and not pattern.all():
                    rows = np.flatnonzero((by_point == pattern).all(1))[:, None, None]
                    frames[rows, self.points[pattern]] = self._placed(
                        frames[rows, self.points], pattern
                    )
        return frames

    @cached_property
    def _all_vary(self) -> bool:
        return not (self.constant | self.never_seen).any()

    def _placed(self, poses: np.ndarray, absent: np.ndarray) -> np.ndarray:
        """A hand that may be absent shrinks to the middle. A lost joint follows its neighbour."""
        usual, present = self.means[self.points], poses[:, ~absent]
        apart = usual[absent][:, None] - usual[~absent]
        nearest = np.square(apart).sum(2).argmin(1)
        following = present[:, nearest] + apart[np.arange(len(apart)), nearest]
        telling = self.often_absent[self.points[absent]].any(1, keepdims=True)
        return np.where(telling, present.mean(1, keepdims=True), following)


def tally(lost: np.ndarray, spikes: np.ndarray, repaired: np.ndarray) -> Counter[str]:
    whole, absent = lost.all(1), np.isnan(repaired)
    rows = whole, (lost & ~absent).any(1) & ~whole, absent.any(1) & ~whole, spikes.any(1)
    return +Counter({what: int(own.sum()) for what, own in zip(FLAWS, rows, strict=True)})


def describe(tallies: Sequence[Counter[str]]) -> list[str]:
    """One note on them all, or none."""
    if not any(tallies):
        return []
    done = sum(tallies, Counter())
    return ["repaired " + ", ".join(f"{what}: {count}" for what, count in done.items())]


def spike_heights(frames: np.ndarray) -> np.ndarray:
    """How far each value stands above both neighbours, or below. Beside only one, a third."""
    edge = np.full_like(frames[:1], np.nan)
    steps = np.diff(frames, axis=0, prepend=edge, append=edge)
    rise, fall = steps[:-1], -steps[1:]
    heights = np.fmin(rise, fall).clip(min=0) + np.fmax(rise, fall).clip(max=0)
    return np.nan_to_num(np.where(np.isnan(rise + fall), heights / 3, heights))
