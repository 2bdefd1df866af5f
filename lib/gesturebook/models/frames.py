"""What the frame-by-frame models share: features, z-scoring, and from frames to a clip's class."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.validation import check_is_fitted

from gesturebook.features.batches import check_clips
from gesturebook.features.normalise import mean_and_scale
from gesturebook.models.inputs import encode_labels

CHUNK = 4096  # frames at a time, which bounds the memory of wide hidden layers


class FrameModel(BaseEstimator):
    """`features` is an optional transformer of clips. Training sees every `stride`-th frame."""

    features: Any
    stride: int

    def _fit_inputs(self, X: Sequence[Any]) -> tuple[np.ndarray, np.ndarray]:
        """The z-scored training frames, and the clip that each is from."""
        self.features_ = None if self.features is None else clone(self.features).fit(X)
        clips = self._featured(X)
        self.mean_, self.scale_ = mean_and_scale(clips)
        frames, lengths = self._joined([clip[:: self.stride] for clip in clips])
        return frames, np.repeat(np.arange(len(clips)), lengths)

    def _inputs(self, X: Sequence[Any], stride: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """The z-scored frames of all clips end to end, and the clips' lengths."""
        check_is_fitted(self)
        return self._joined([clip[::stride] for clip in self._featured(X, len(self.mean_))])

    def _featured(self, X: Sequence[Any], channels: int | None = None) -> list[np.ndarray]:
        return check_clips(X if self.features_ is None else self.features_.transform(X), channels)

    def _joined(self, clips: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        return (np.concatenate(clips) - self.mean_) / self.scale_, np.array([len(c) for c in clips])


class FrameClassifier(ClassifierMixin, FrameModel):
    """A clip's class has the highest sum of frame scores: log-probabilities, or else votes."""

    def _frame_scores(self, frames: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _fit_labelled(self, X: Sequence[Any], y: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Training frames, their class indices and their clips."""
        self.classes_, codes = encode_labels(y, len(X))
        frames, clips = self._fit_inputs(X)
        return frames, codes[clips], clips

    def _votes(self, winners: np.ndarray) -> np.ndarray:
        return np.eye(len(self.classes_), dtype=np.float32)[winners]

    def frame_scores(self, X: Sequence[Any]) -> list[np.ndarray]:
        """For each clip, (time, classes)."""
        frames, lengths = self._inputs(X)
        with torch.no_grad():
            scores = [
                self._frame_scores(frames[i : i + CHUNK]) for i in range(0, len(frames), CHUNK)
            ]
        return np.split(np.concatenate(scores), lengths.cumsum()[:-1])

    def predict_with_frames(self, X: Sequence[Any]) -> tuple[np.ndarray, list[np.ndarray]]:
        """The class of each clip, and of each of its frames."""
        scores = self.frame_scores(X)
        best = [clip.sum(0, dtype=float).argmax() for clip in scores]
        return self.classes_[best], [self.classes_[clip.argmax(1)] for clip in scores]

    def predict(self, X: Sequence[Any]) -> np.ndarray:
        return self.predict_with_frames(X)[0]
