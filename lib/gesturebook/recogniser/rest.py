"""Rest: all that a stream passes over, and the second class of a model with one gesture."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gesturebook.common.pieces import Piece, cut
from gesturebook.common.spans import Span
from gesturebook.recogniser.recordings.names import is_rest


def pieces(recordings: Sequence[tuple[np.ndarray, list[Span]]]) -> list[Piece]:
    """The gestures, each with the frames around it, and the rest. A class named like rest is."""
    gestures = [(x, [s for s in own if not is_rest(s.label)]) for x, own in recordings]
    spans = [span for _, own in gestures for span in own]
    if not any(span.label is not None for span in spans):
        raise ValueError("every class is named like rest, so there is no gesture to learn")
    usual = int(np.median([span.end - span.start for span in spans]))
    return [piece for x, own in gestures for piece in cut(x, own, usual)]


def as_second_class(
    clips: list[np.ndarray], y: list[Any], others: Sequence[np.ndarray]
) -> tuple[list[np.ndarray], list[Any]]:
    """With clips of rest, about as many and as long as the gesture's."""
    usual = int(np.median(list(map(len, clips))))
    rest = [part for x in others for part in np.array_split(x, max(1, round(len(x) / usual)))]
    if not rest:
        raise ValueError(
            f"training needs two classes, or one and a recording of rest (--idle); "
            f"there is only {str(y[0])!r}"
        )
    rest = rest[:: max(1, len(rest) // (2 * len(clips)))]
    label = "rest" if isinstance(y[0], str) else type(y[0])(not y[0])
    return clips + rest, y + [label] * len(rest)
