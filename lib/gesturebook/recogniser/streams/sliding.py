"""The baseline for streams: Jackknife on sliding windows."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import torch
from sklearn.base import BaseEstimator

from gesturebook.common.spans import Event, Span
from gesturebook.models.baselines.jackknife import Jackknife
from gesturebook.recogniser.streams.fitting import window_lengths
from gesturebook.recogniser.streams.suppression import (
    PATIENCE,
    Windows,
    best_threshold,
    find_events,
)

_STRIDE = 2  # frames between the ends of windows
_CALIBRATED_ON = 4  # recordings


class SlidingJackknife(BaseEstimator):
    """A class is tried at its own durations, and its distances count in units of its usual one.

    That unit and the threshold come from training recordings, each without its own templates.
    """

    def fit_continuous(self, X: Sequence[np.ndarray], spans: Sequence[Sequence[Span]]) -> Self:
        known = [(i, s) for i, own in enumerate(spans) for s in own if s.label is not None]
        clips = [X[i][span.start : span.end] for i, span in known]
        self.matcher_ = Jackknife().fit(clips, [span.label for _, span in known])
        self.origins_ = np.array([i for i, _ in known])
        codes, durations = self.matcher_.codes_, np.array(list(map(len, clips)))
        self.lengths_ = np.array(window_lengths(durations, 1.4)) / _STRIDE

        among = np.where(
            self.origins_[:, None] == self.origins_, np.inf, self.matcher_.distances(clips)
        )
        members = [codes == code for code in range(codes.max() + 1)]
        self.units_ = np.array([np.median(among[own][:, own].min(1)) for own in members])
        bounds = np.array([(durations[own].min(), durations[own].max()) for own in members])
        frames = _STRIDE * self.lengths_[:, None]
        self.tried_ = (frames >= 0.7 * bounds[:, 0]) & (frames <= 1.3 * bounds[:, 1])

        code_of = {label: code for code, label in enumerate(self.matcher_.classes_)}
        streams = [
            (
                self._scores(X[i], without=i),
                [
                    Span(code_of.get(label), a // _STRIDE, -(-b // _STRIDE))
                    for label, a, b in spans[i]
                ],
            )
            for i in range(0, len(X), max(1, len(X) // _CALIBRATED_ON))
        ]
        self.threshold_ = best_threshold(streams, self.lengths_, np.geomspace(0.2, 2, 25))
        return self

    def spot(self, frames: np.ndarray) -> list[tuple[Event, int]]:
        """Each event, and how many frames had come when it was certain."""
        labels = self.matcher_.classes_.tolist()
        return [
            (Event(labels[code], _STRIDE * a, _STRIDE * b, score), _STRIDE * (b + PATIENCE))
            for code, a, b, score in find_events(
                self._scores(frames), self.lengths_, self.threshold_
            )
        ]

    def _scores(self, frames: np.ndarray, without: int = -1) -> Windows:
        windows = [
            frames[max(0, end - round(_STRIDE * length)) : end]
            for end in range(_STRIDE, len(frames) + 1, _STRIDE)
            for length in self.lengths_
        ]
        distances = np.where(self.origins_ == without, np.inf, self.matcher_.distances(windows))
        nearest = [distances[:, self.matcher_.codes_ == c].min(1) for c in range(len(self.units_))]
        scores = self.units_ / np.column_stack(nearest).clip(min=1e-9)
        scores = scores.reshape(-1, *self.tried_.shape) * self.tried_
        return Windows.of_scores(torch.from_numpy(scores.clip(max=1e6)).float())
