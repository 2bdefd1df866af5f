"""MiniRocket (Dempster, Schmidt and Webb, 2021) from aeon, as a peer to measure against."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from gesturebook.features.batches import check_clips


class MiniRocket(ClassifierMixin, BaseEstimator):
    """aeon's defaults, on raw frames resampled in time."""

    def __init__(self, frames: int = 32, random_state: int | None = None) -> None:
        self.frames = frames
        self.random_state = random_state

    def fit(self, X: Sequence[Any], y: Any) -> Self:
        from aeon.classification.convolution_based import MiniRocketClassifier

        self.model_ = MiniRocketClassifier(random_state=self.random_state).fit(
            self._array(X), np.asarray(y)
        )
        self.classes_ = self.model_.classes_
        return self

    def predict(self, X: Sequence[Any]) -> np.ndarray:
        return self.model_.predict(self._array(X))

    def _array(self, X: Sequence[Any]) -> np.ndarray:
        times = np.linspace(0, 1, self.frames)
        return np.array(
            [[np.interp(times, np.linspace(0, 1, len(x)), c) for c in x.T] for x in check_clips(X)],
            np.float32,
        )
