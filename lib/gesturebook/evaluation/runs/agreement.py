"""Whether a fold that was trained again agrees with its record."""

from typing import NamedTuple

import numpy as np

from gesturebook.common.spans import f1
from gesturebook.evaluation import statistics
from gesturebook.evaluation.event_statistics import matchings
from gesturebook.evaluation.runs.recipes import RECIPES
from gesturebook.evaluation.runs.records import Record

EQUAL, CLOSE, DISAGREES = "equal", "within tolerance", "DISAGREES"
_POINTS, _STANDARD_ERRORS = 2, 2  # a network's score may move by their sum; twice that with a GPU
_FIRST_LOSS = {False: 0.02, True: 0.25}  # a GPU draws other random numbers
_PREDICTIONS = 0.01  # the share that may change where no network is trained


class Score(NamedTuple):
    percent: float
    cases: int


class Agreement(NamedTuple):
    verdict: str
    reason: str


def compare(recorded: Record, again: Record) -> Agreement:
    if _outcome(recorded) == _outcome(again):
        return Agreement(EQUAL, "")
    changed = int(np.not_equal(recorded.predicted, again.predicted).sum())
    difference = f"{changed} of {len(recorded.ids)} predictions differ"
    if like_hardware(recorded, again):
        what = difference if changed else "the curves or details differ"
        return Agreement(DISAGREES, f"{what}, on like hardware")
    if not (_trains_a_network(recorded) or _trains_a_network(again)):
        return Agreement(
            CLOSE if changed <= _PREDICTIONS * len(again.ids) else DISAGREES, difference
        )

    gpu = bool(recorded.hardware["gpu"] or again.hardware["gpu"])
    if "loss" in recorded.curve and "loss" in again.curve:
        then, now = recorded.curve["loss"][0], again.curve["loss"][0]
        if abs(then - now) > _FIRST_LOSS[gpu] * now:
            return Agreement(DISAGREES, f"the first epoch's loss is {now:g}, not {then:g}")
    old, new = scores(recorded), scores(again)
    allowed = {name: tolerance(old[name], new[name], gpu) for name in old if name in new}
    for name, points in allowed.items():
        if (moved := abs(old[name].percent - new[name].percent)) > points + 1e-9:
            return Agreement(DISAGREES, f"{name} moved by {moved:.1f}; {points:.1f} is allowed")
    return Agreement(CLOSE, f"±{next(iter(allowed.values())):.1f} is allowed")


def like_hardware(a: Record, b: Record) -> bool:
    """The same processor, threads and libraries, and no GPU, which need not repeat itself."""
    libraries = all(b.libraries.get(name) == version for name, version in a.libraries.items())
    return a.hardware == b.hardware and libraries and not a.hardware["gpu"]


def scores(record: Record) -> dict[str, Score]:
    """The fold's figures, the main one first."""
    if record.settings["class"] == "Spotting":
        counts = np.sum([m.counts for m in matchings(record.true, record.predicted)], axis=0)
        return {"event F1": Score(100 * f1(counts), counts[0] + counts[2])}
    clips = len(record.ids)
    if "path" in record.details:
        return {"separation": Score(100 * statistics.separation(record), clips)}
    found = {"accuracy": Score(100 * statistics.accuracy(record), clips)}
    if "frames" in record.details:
        found["frame accuracy"] = Score(100 * statistics.frame_accuracy(record), clips)
    if "test_correct" in record.curve:
        found["best test epoch"] = Score(100 * statistics.best_test_epoch(record), clips)
    return found


def tolerance(a: Score, b: Score, gpu: bool) -> float:
    """In points. Rounding sends a training down another path, a little like another seed."""
    cases = a.cases + 4  # as Agresti and Coull add, so that a perfect score has an error too
    share = (a.cases * (a.percent + b.percent) / 200 + 2) / cases
    error = 100 * (share * (1 - share) / cases) ** 0.5
    return max((_POINTS + _STANDARD_ERRORS * error) * (1 + gpu), 100 / max(a.cases, 1))


def _trains_a_network(record: Record) -> bool:
    able = any(RECIPES[name].networks for name in record.recipe if name in RECIPES)
    return able and record.chosen.get("networks") != 0


def _outcome(record: Record) -> tuple[object, ...]:
    curve = {name: values for name, values in record.curve.items() if name != "seconds"}
    return record.predicted, curve, record.details
