"""From the records of a run on streams to its figures."""

import json
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from gesturebook.common.spans import MIN_IOU, Matching, contest_counts, f1, from_json, iou, match
from gesturebook.datasets import shrec21, utkinect_streams
from gesturebook.evaluation.runs.records import Record

_DRAWS = 1000
_ROWS_A_MINUTE = {
    "utkinect-stream": utkinect_streams.ROWS_A_MINUTE,
    "shrec21": shrec21.ROWS_A_MINUTE,
}


def matchings(true: Sequence[str], predicted: Sequence[str]) -> list[Matching]:
    return [match(json.loads(p), from_json(t)) for t, p in zip(true, predicted, strict=True)]


def event_metrics(
    run: list[Record], intervals: bool = True
) -> Iterator[tuple[str, float, float, float]]:
    """Each metric's name, value and 95% interval, from redrawing the folds (that is, people).

    Of a single fold, the recordings are redrawn.
    """
    seeds, by_fold = len({r.seed for r in run}), len({r.fold for r in run}) > 1
    units = np.array([record.fold if by_fold else name for record in run for name in record.ids])
    groups = [np.flatnonzero(units == unit) for unit in np.unique(units)]
    draws = np.random.default_rng(0).integers(
        len(groups), size=(_DRAWS if intervals else 1, len(groups))
    )
    samples = [np.concatenate([groups[i] for i in draw]) for draw in draws]

    def estimate(statistic: Callable[[np.ndarray], float]) -> tuple[float, float, float]:
        low, high = np.percentile(list(map(statistic, samples)), [2.5, 97.5])
        return float(statistic(np.arange(len(units)))), low, high

    def by_recording(name: str) -> list[Any]:
        return [value for record in run for value in (record.details | vars(record))[name]]

    true, predicted = by_recording("true"), by_recording("predicted")
    found = matchings(true, predicted)
    again = matchings(by_recording("reordered_true"), by_recording("reordered_predicted"))
    counts, counts_again = (np.array([m.counts for m in own]) for own in (found, again))
    pairs = zip(predicted, true, strict=True)
    detected, false, gestures = np.transpose(
        [contest_counts(json.loads(p), from_json(t)) for p, t in pairs]
    )
    delays = [[event[4] - span.end for event, span in m.hits] for m in found]

    yield "event_f1", *estimate(lambda i: f1(counts[i].sum(0)))
    yield "event_f1_reordered", *estimate(lambda i: f1(counts_again[i].sum(0)))
    yield "contest_detected", *estimate(lambda i: 100 * detected[i].sum() / gestures[i].sum())
    yield "contest_false", *estimate(lambda i: 100 * false[i].sum() / gestures[i].sum())
    yield "missed_plus_false", *estimate(lambda i: counts[i, 1:].sum() / seeds)
    if rows := _ROWS_A_MINUTE.get(run[0].experiment):
        minutes = np.array(by_recording("length")) / rows
        yield "false_a_minute", *estimate(lambda i: counts[i, 1].sum() / minutes[i].sum())
    if all(any(delays[k] for k in sample) for sample in samples):
        yield "median_delay", *estimate(lambda i: np.median(np.concatenate([delays[k] for k in i])))


def rejections(run: list[Record], label: str) -> list[bool]:
    """For each true gesture of a class, whether no event of any class was taken for it."""
    return [
        all(iou(event, span) < MIN_IOU for event in json.loads(predicted))
        for record in run
        for true, predicted in zip(record.true, record.predicted, strict=True)
        for span in from_json(true)
        if span.label == label
    ]
