"""Checks that every estimator makes on its labels and settings."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state, column_or_1d


def check_labels(y: Any, n_clips: int) -> np.ndarray:
    if (missing := pd.isna(np.asarray(y, object)).ravel()).any():
        raise ValueError(f"clip {missing.argmax()} has no label: y has None or NaN")
    labels = column_or_1d(y)
    if labels.dtype == object and len({isinstance(label, str) for label in labels}) > 1:
        raise ValueError("y mixes labels that are text with others")
    if fractions := [v for v in labels.tolist() if isinstance(v, float) and not v.is_integer()]:
        raise ValueError(f"y has continuous values, such as {fractions[0]}; labels name classes")
    if len(labels) != n_clips or not n_clips:
        raise ValueError(f"X has {n_clips} clips but y has {len(labels)} labels")
    return labels


def encode_labels(y: Any, n_clips: int) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, and each label's index among them."""
    classes, codes = np.unique(check_labels(y, n_clips), return_inverse=True)
    if len(classes) < 2:
        raise ValueError(f"training needs at least two classes; y has only {classes.tolist()}")
    return classes, codes


def check_groups(groups: Any, n_clips: int) -> np.ndarray:
    """Each clip's group, or None."""
    groups = np.full(n_clips, None) if groups is None else column_or_1d(np.asarray(groups, object))
    if len(groups) != n_clips:
        raise ValueError(f"X has {n_clips} clips but groups has {len(groups)} entries")
    return groups


def encode_groups(groups: Any, n_clips: int) -> np.ndarray:
    """A number for each clip's group. A clip without one is a group of its own."""
    codes = pd.factorize(check_groups(groups, n_clips))[0]
    return np.where(codes < 0, n_clips + np.arange(n_clips), codes)


def check_layout(channels: int, point_dim: int | None, n_people: int) -> None:
    if point_dim not in (None, 2, 3):
        raise ValueError(f"point_dim must be 2, 3 or None, not {point_dim!r}")
    if n_people < 1 or channels % (n_people * (point_dim or 1)):
        raise ValueError(f"{channels} channels do not fit {point_dim=} and {n_people=}")


def check_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")


def draw_seed(random_state: Any) -> int:
    return int(check_random_state(random_state).randint(2**31 - 1))
