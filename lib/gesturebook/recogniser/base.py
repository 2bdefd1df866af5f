"""What a trained recogniser does, whether torch or an exported graph does its arithmetic."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from gesturebook.common.errors import DataWarning
from gesturebook.recogniser.recordings import repair
from gesturebook.recogniser.recordings.schema import Schema
from gesturebook.recogniser.recordings.table import as_tables
from gesturebook.recogniser.streams.stream import Stepping, Stream

_UNSURE = 1e-3  # of a model's opinion is left, for input unlike its training data


class Recogniser:
    classes_: np.ndarray
    schema_: Schema
    n_people: int

    def _probabilities(self, clips: list[np.ndarray], may_compile: bool) -> np.ndarray:
        """Of mended clips."""
        raise NotImplementedError

    def _detector(self) -> Stepping:
        raise NotImplementedError

    def _check_fitted(self) -> None:
        pass

    def stream(
        self, rate: float | None = None, sensitivity: float = 0.5, whole: bool = False
    ) -> Stream:
        """A fresh `Stream`. After `fit`, the first call or `save` trains for some seconds.

        `rate` is the input's rows a second, if it has no clock. A `sensitivity` nearer to 1
        misses fewer gestures, and one nearer to 0 gives fewer false events. With `whole`, a
        gesture is reported only once it has ended, however long it lasts.
        """
        detector, labels = self._detector(), self.classes_.tolist()
        return Stream(detector, labels, self.schema_, tell, rate, sensitivity, whole)

    def predict_proba(self, X: Sequence[Any]) -> np.ndarray:
        """With the `onnx` extra, the first call with one clip compiles the model for such calls."""
        return _told(*self.classify(X))

    def predict_proba_once(self, X: Sequence[Any]) -> np.ndarray:
        """`predict_proba` that never compiles, for a program that predicts once and ends."""
        return _told(*self.classify(X, may_compile=False))

    def predict(self, X: Sequence[Any]) -> np.ndarray:
        best = self.predict_proba(X).argmax(1)
        return self.classes_[best]

    def classify(self, X: Sequence[Any], may_compile: bool = True) -> tuple[np.ndarray, list[str]]:
        """The probabilities, and notes on the clips that were repaired or are unlike training's."""
        self._check_fitted()
        clips, doubted, notes = [], [], []
        for i, table in enumerate(as_tables(X)):
            frames, _, done = self.schema_.mend(table)
            clips.append(frames)
            if doubt := self.schema_.doubt(frames):
                doubted.append(i)
            said = [*repair.describe([done]), *[f"no confident answer. {doubt}"] * bool(doubt)]
            notes += [f"{table.source}: {note}" for note in said]
        probabilities = self._probabilities(clips, may_compile)
        if doubted:
            opinion = _UNSURE * np.nan_to_num(probabilities[doubted])
            probabilities[doubted] = (
                opinion + (1 - opinion.sum(1, keepdims=True)) / opinion.shape[1]
            )
        return probabilities, notes


def _told(probabilities: np.ndarray, notes: list[str]) -> np.ndarray:
    if notes:
        tell("\n".join(notes[:5]) + f"\nand {len(notes) - 5} more" * (len(notes) > 5))
    return probabilities


def tell(note: str) -> None:
    warnings.warn(note, DataWarning, stacklevel=4)
