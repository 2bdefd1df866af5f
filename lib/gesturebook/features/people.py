"""Several people in one clip: side by side in each frame, or in turn along time."""

import numpy as np


def motion_order(clip: np.ndarray, n_people: int, point_dim: int | None) -> np.ndarray:
    """The people's indices, by falling summed path length of their joints."""
    steps = np.diff(clip.reshape(len(clip), n_people, -1, point_dim or 1), axis=0)
    return np.argsort(-np.linalg.norm(steps, axis=3).sum((0, 2)), kind="stable")


def in_turns(clip: np.ndarray, n_people: int, point_dim: int | None) -> np.ndarray:
    """F frames of people side by side become F x `n_people` steps, the busiest person first.

    A step's last channel says whose turn it is.
    """
    people = clip.reshape(len(clip), n_people, -1)[:, motion_order(clip, n_people, point_dim)]
    return steps_of(people, np.ones(people.shape[:2], bool))


def steps_of(people: np.ndarray, present: np.ndarray) -> np.ndarray:
    """The steps of `people` (time, person, channels), for those `present` (time, person)."""
    return np.column_stack([people[present], present.nonzero()[1].astype(people.dtype)])


def side_by_side(steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The inverse of `steps_of`. Someone who is absent holds their last pose, or their first."""
    person = np.unique(steps[:, -1], return_inverse=True)[1]
    frame = np.cumsum(np.diff(person, prepend=-1) <= 0)
    row = np.full((frame[-1] + 1, person.max() + 1), -1)
    row[frame, person] = np.arange(len(steps))
    present = row >= 0
    first = np.where(present, row, len(steps)).min(0)
    return steps[np.maximum.accumulate(row.clip(min=first)), :-1], present
