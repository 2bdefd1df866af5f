"""What the template matchers share: a clip gets the class of the nearest training clip."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from gesturebook.features.batches import check_clips
from gesturebook.models.inputs import encode_labels

_PAIRS_AT_ONCE = 4096


class TemplateMatcher(ClassifierMixin, BaseEstimator):
    def _prepare(self, X: list[np.ndarray]) -> np.ndarray:
        """(clips, points, channels)."""
        raise NotImplementedError

    def _compare(self, queries: np.ndarray, templates: np.ndarray) -> np.ndarray:
        """Distances (queries, templates) between prepared clips."""
        raise NotImplementedError

    def fit(self, X: Sequence[Any], y: Any) -> Self:
        X = check_clips(X)
        self.n_features_in_ = X[0].shape[1]
        self.classes_, self.codes_ = encode_labels(y, len(X))
        self.templates_ = self._prepare(X)
        return self

    def distances(self, X: Sequence[Any]) -> np.ndarray:
        """From each clip to each training clip."""
        check_is_fitted(self)
        queries = self._prepare(check_clips(X, self.n_features_in_))
        step = max(1, _PAIRS_AT_ONCE // len(self.templates_))
        parts = (queries[i : i + step] for i in range(0, len(queries), step))
        return np.concatenate([self._compare(part, self.templates_) for part in parts])

    def predict(self, X: Sequence[Any]) -> np.ndarray:
        nearest = self.distances(X).argmin(1)
        return self.classes_[self.codes_[nearest]]
