"""Labelled stretches of a continuous recording."""

import json
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np


class Span(NamedTuple):
    """Frames `start` up to, but without, `end`. The label None says that nobody knows."""

    label: Any
    start: int
    end: int


class Event(NamedTuple):
    """A gesture that a stream has found.

    Attributes
    ----------
    label
    start, end : int
        It lies in the frames from `start` up to, but without, `end`, counted from 0.
    confidence : float
    """

    label: Any
    start: int
    end: int
    confidence: float


class TimedEvent(Event):
    """An `Event` of a stream that has a clock or a rate. It unpacks as any other.

    Attributes
    ----------
    start_seconds, end_seconds : float
        Of its first row and its last.
    """

    start_seconds: float
    end_seconds: float

    @classmethod
    def of(cls, event: Event, start_seconds: float, end_seconds: float) -> "TimedEvent":
        timed = cls(*event)
        timed.start_seconds, timed.end_seconds = start_seconds, end_seconds
        return timed


def from_json(text: str) -> list[Span]:
    return [Span(*span) for span in json.loads(text)]


def shared(a: Sequence[Any], b: Sequence[Any]) -> Any:
    """The frames that two (label, start, end) have in common; starts and ends may be arrays."""
    return np.maximum(np.minimum(a[2], b[2]) - np.maximum(a[1], b[1]), 0)


def iou(a: Sequence[Any], b: Sequence[Any]) -> Any:
    return shared(a, b) / (np.maximum(a[2], b[2]) - np.minimum(a[1], b[1]))


def check_spans(spans: Iterable[Sequence[Any]], frames: int, recording: int) -> list[Span]:
    checked = [Span(label, int(start), int(end)) for label, start, end, *_ in spans]
    for span in checked:
        if not 0 <= span.start < span.end <= frames:
            raise ValueError(f"{span} does not lie in the {frames} frames of recording {recording}")
    return sorted(checked, key=lambda span: span.start)


MIN_IOU = 0.25


class Matching(NamedTuple):
    hits: list[tuple[Any, Span]]  # each event with the span that it found
    false: list[Any]
    missed: list[Span]

    @property
    def counts(self) -> np.ndarray:
        return np.array(list(map(len, self)))


def match(events: Iterable[Sequence[Any]], spans: Sequence[Span]) -> Matching:
    """A hit has a span's label and overlaps it by MIN_IOU; a second event on that span is false.

    Other events that lie mostly in a span without a label count for nothing.
    """
    found = Matching([], [], [span for span in spans if span.label is not None])
    unknown = [span for span in spans if span.label is None]
    for event in events:
        own = [span for span in found.missed if span.label == event[0]]
        nearest = max(own, key=lambda span: iou(event, span), default=None)
        if nearest and iou(event, nearest) >= MIN_IOU:
            found.missed.remove(nearest)
            found.hits.append((event, nearest))
        elif 2 * sum(shared(event, span) for span in unknown) < event[2] - event[1]:
            found.false.append(event)
    return found


def contest_counts(events: Sequence[Sequence[Any]], spans: Sequence[Span]) -> tuple[int, int, int]:
    """By SHREC'21's rule: the gestures detected, the events that detect none, and all gestures.

    An event detects a gesture of its class if it covers more than half of it.
    """
    known = [span for span in spans if span.label is not None]
    covers = [
        [e[0] == s.label and 2 * shared(e, s) > s.end - s.start for s in known] for e in events
    ]
    found = np.reshape(covers, (len(events), len(known)))
    return int(found.any(0).sum()), int((~found.any(1)).sum()), len(known)


def f1(counts: np.ndarray) -> Any:
    """From counts (..., 3) of hits, false events and misses."""
    return 2 * counts[..., 0] / np.maximum(counts.sum(-1) + counts[..., 0], 1)
