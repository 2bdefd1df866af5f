"""From the records of one run to its figures, in percent."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from gesturebook.evaluation.embedding import OTHER
from gesturebook.evaluation.event_statistics import event_metrics, rejections
from gesturebook.evaluation.runs.records import Record, Run
from gesturebook.models import calibration


class Estimate(NamedTuple):
    """A value with its 95% interval."""

    value: float
    low: float
    high: float


def figures(run: Run) -> dict[str, Estimate]:
    """By metric. An interval counts the choice of test clips, and the spread between seeds."""
    seeds = sorted({record.seed for record in run})
    pooled = _figures(run)
    if len(seeds) == 1:
        return pooled
    by_seed = [_figures([r for r in run if r.seed == seed], intervals=False) for seed in seeds]
    return {
        metric: _widened(estimate, [own[metric].value for own in by_seed], _ceiling(metric))
        for metric, estimate in pooled.items()
    }


def _figures(run: Run, intervals: bool = True) -> dict[str, Estimate]:
    if "reordered_true" in run[0].details:
        return {metric: Estimate(*rest) for metric, *rest in event_metrics(run, intervals)}
    if label := run[0].settings.get("without"):
        rejected = rejections(run, label)
        return {"unknown_rejected": wilson(float(np.mean(rejected)), len(rejected))}
    if "path" in run[0].details:
        judged = sum(label != OTHER for label in run[0].true)
        return {"separation": wilson(_mean(run, separation), judged)}
    clips = len({clip for record in run for clip in record.ids})
    found = {"accuracy": wilson(_mean(run, accuracy), clips)}
    if "frames_correct" in run[0].details:
        found["frame_accuracy"] = wilson(_mean(run, frame_accuracy), independent_frames(run))
    if all("test_correct" in record.curve for record in run):
        found["best_test_epoch_accuracy"] = wilson(_mean(run, best_test_epoch), clips)
    return found


def _widened(estimate: Estimate, by_seed: list[float], ceiling: float) -> Estimate:
    """Each side's margin and that of Student's t over the seeds add in quadrature."""
    n = len(by_seed)
    margin = stdtrit(n - 1, 0.975) * np.std(by_seed, ddof=1) / n**0.5
    value, low, high = estimate
    low, high = value - np.hypot(value - low, margin), value + np.hypot(high - value, margin)
    return Estimate(value, max(low, min(0, estimate.low)), min(high, ceiling))


def _ceiling(metric: str) -> float:
    unbounded = metric in ("missed_plus_false", "false_a_minute", "contest_false", "median_delay")
    return np.inf if unbounded else 1 if metric.startswith("event_f1") else 100


def accuracy(record: Record) -> float:
    return float(record.correct.mean())


def frame_accuracy(record: Record) -> float:
    return sum(record.details["frames_correct"]) / sum(record.details["frames"])


def best_test_epoch(record: Record) -> float:
    """What DeepGRU's released code reports for a fold: its best epoch, judged on its test clips."""
    return float(accuracy_curve([record]).max())


def separation(record: Record) -> float:
    """The share of frames that their neighbours in the plane label rightly, by class."""
    frames = pd.DataFrame({k: record.details[k] for k in ("frames", "frames_correct")}, record.true)
    by_class = frames.groupby(level=0).sum().drop(OTHER, errors="ignore")
    return float((by_class["frames_correct"] / by_class["frames"]).mean())


SCORES = {"accuracy": accuracy, "frame_accuracy": frame_accuracy}


def calibration_error(run: Run) -> float:
    """In points, over all test clips of records that have each clip's confidence."""
    confidence = np.concatenate([record.details["confidence"] for record in run])
    return 100 * calibration.calibration_error(confidence, np.concatenate([r.correct for r in run]))


def training_seconds(run: Run) -> float:
    return float(np.mean([record.training_seconds for record in run]))


def _mean(run: Run, score: Callable[[Record], float]) -> float:
    return by_fold(run, [score(record) for record in run]).mean()


def by_fold(run: Run, values: Sequence[float]) -> np.ndarray:
    """Each fold's mean over seeds. Folds then weigh the same, whatever their size."""
    _, folds = np.unique([record.fold for record in run], return_inverse=True)
    return np.bincount(folds, values) / np.bincount(folds)


def independent_frames(run: Run) -> float:
    """How many independent frames would be as informative, since a clip's frames err together."""
    parts = [
        pd.DataFrame({k: r.details[k] for k in ("frames", "frames_correct")}, r.ids) for r in run
    ]
    frames, correct = pd.concat(parts).groupby(level=0).mean().to_numpy().T
    share = correct.sum() / frames.sum()
    variance = np.square(correct - share * frames).sum() / frames.sum() ** 2
    return min(share * (1 - share) / variance, frames.sum()) if variance else len(frames)


def accuracy_curve(run: Run) -> np.ndarray:
    """The share of all these records' test clips that is right after each epoch."""
    correct = np.sum([record.curve["test_correct"] for record in run], axis=0)
    return correct / sum(len(record.ids) for record in run)


def wilson(share: float, n: float) -> Estimate:
    """The share and Wilson's 95% interval for it. Averaged shares need not be whole counts."""
    z2 = float(ndtri(0.975)) ** 2
    centre = (n * share + z2 / 2) / (n + z2)
    half = np.sqrt(z2 * (n * share * (1 - share) + z2 / 4)) / (n + z2)
    return Estimate(100 * share, 100 * max(0.0, centre - half), 100 * min(1.0, centre + half))
