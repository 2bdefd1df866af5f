"""Noticing input that is unlike the training data, about which a model is sure of anything."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gesturebook.recogniser.recordings.names import some
from gesturebook.recogniser.recordings.repair_fitting import are_sparse

# Times the extremes of training. A size that varied little, as gravity's does, gets the least.
_SIZE, _DEPARTURE = (3, 6), 6


@dataclass(frozen=True, eq=False)
class Ranges:
    """Two measures of some frames, by channel, and the bounds that training puts on them.

    A size is that of a sensor's axes together, or of a pose, and changes with the units.
    A departure is a channel's distance from its usual value, or a point's from the others.
    """

    points: np.ndarray  # (point, axis): their channels; empty without points
    sensors: np.ndarray  # each channel's sensor, by number
    centre: np.ndarray
    smallest: np.ndarray
    largest: np.ndarray
    furthest: np.ndarray
    steady: np.ndarray  # whether the size is there at rest too

    def measure(self, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if len(self.points) > 1:
            middle = frames @ self.axes / len(self.points)
            squares = departures = _mean_square(frames - middle @ self.axes.T)
        elif len(self.points):
            squares = departures = _mean_square(frames - frames.mean(0))
        else:
            squares, departures = _mean_square(frames), _mean_square(frames - self.centre)
        sizes = np.bincount(self.sensors, squares) / np.bincount(self.sensors)
        return np.sqrt(sizes)[self.sensors], np.sqrt(departures)

    @cached_property
    def axes(self) -> np.ndarray:
        """(channel, axis): 1 where a channel is along an axis."""
        axes = np.zeros((len(self.centre), self.points.shape[1]))
        axes[self.points] = np.eye(self.points.shape[1])
        return axes

    def excess(self, frames: np.ndarray, at_rest: bool = False) -> np.ndarray:
        """For each channel, 1 if it is too large, -1 if too small, and else 0."""
        sizes, departures = self.measure(frames)
        far = departures > self.furthest
        small = (sizes < self.smallest) & (self.steady | (not at_rest))
        return np.where(small, -1, far if far.any() else sizes > self.largest)


def _mean_square(values: np.ndarray) -> np.ndarray:
    return np.einsum("tc,tc->c", values, values) / len(values)


def describe(excess: np.ndarray, titles: Sequence[str]) -> str:
    ways = {"far beyond its range in training": 1, "on a far smaller scale than in training": -1}
    found = {
        way: [titles[i] for i in np.flatnonzero(excess == s).tolist()] for way, s in ways.items()
    }
    said = [f"{some(names, 3)}: {way}" for way, names in found.items() if names]
    return "; ".join(said) + " (other units?)" if said else ""


def fit_ranges(
    clips: Sequence[np.ndarray],
    others: Sequence[np.ndarray],
    points: np.ndarray | None,
    names: Sequence[str] | None,
) -> Ranges:
    """`others` are stretches without a gesture, which can only widen the ranges."""
    count = clips[0].shape[1]
    sensors = _sensors(names, count) if points is None else np.zeros(count, int)
    centre = np.median([clip.mean(0) for clip in clips], axis=0)
    unset = np.zeros(count)
    placed = np.empty((0, 2), int) if points is None else points
    ranges = Ranges(placed, sensors, centre, unset, unset, unset, unset)
    sizes, departures = np.array([ranges.measure(x) for x in [*clips, *others]]).transpose(1, 0, 2)
    furthest, smallest = departures.max(0), sizes[: len(clips)].min(0)
    # An axis that was quiet may come to move as its neighbours did, when the sensor is turned.
    liveliest = np.array([furthest[sensors == sensor].max() for sensor in sensors])
    if points is not None:
        furthest, steady = liveliest, np.full(count, len(points) > 1)
    else:
        furthest = np.maximum(furthest, np.minimum(liveliest / 2, 20 * furthest))
        by_sensor = ([x[:, sensors == s] for x in clips[:200]] for s in range(sensors.max() + 1))
        steady = np.array(list(map(_is_steady, by_sensor)))[sensors]
        sparse = are_sparse(clips)
        furthest[sparse], smallest[sparse] = furthest.max(), 0
        sizes[:, sparse] = sizes.max()
    steady = steady & (sizes.min(0) > smallest / 2)
    margin = np.clip(sizes.max(0) / smallest.clip(min=1e-30), *_SIZE)
    bounds = smallest / margin, sizes.max(0) * margin, _DEPARTURE * furthest + 1e-6 * np.abs(centre)
    return Ranges(placed, sensors, centre, *bounds, steady)


def _is_steady(clips: list[np.ndarray]) -> bool:
    """Whether most clips begin and end with much of a sensor's size."""
    ends = [np.square(x[[0, -1]]).sum(1).min() > _mean_square(x).sum() / 10 for x in clips]
    return bool(np.mean(ends) > 0.8)


def _sensors(names: Sequence[str] | None, count: int) -> np.ndarray:
    """Channels whose names differ only in an axis; without names, every three."""
    if names is None:
        return np.arange(count) // (1 if count % 3 else 3)
    stems = [name.translate(str.maketrans("yz", "xx")) for name in names]
    return np.unique(stems, return_inverse=True)[1]
