"""Several people in one clip: side by side in each frame, or in turn along time."""

import numpy as np
from torch import Tensor


def motion_order(clip: np.ndarray, n_people: int, point_dim: int) -> np.ndarray:
    """The people's indices, by falling summed path length of their joints."""
    steps = np.diff(clip.reshape(len(clip), n_people, -1, point_dim), axis=0)
    return np.argsort(-np.linalg.norm(steps, axis=3).sum((0, 2)), kind="stable")


def busiest_first(clip: np.ndarray, n_people: int, point_dim: int) -> np.ndarray:
    if n_people == 1:
        return clip
    order = motion_order(clip, n_people, point_dim)
    return clip.reshape(len(clip), n_people, -1)[:, order].reshape(clip.shape)


def interleave(x: Tensor, lengths: Tensor, n_people: int) -> tuple[Tensor, Tensor]:
    """F frames of `n_people` become F x `n_people` steps of one person."""
    return x.reshape(len(x), x.shape[1] * n_people, -1), lengths * n_people
