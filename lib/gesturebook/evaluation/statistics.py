"""From the records of one run to its figures, in percent."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtri

from gesturebook.evaluation.records import Record

TINY_FOLD = 45  # test clips; with fewer, a fold's own best epoch is mostly luck


def metrics(run: list[Record]) -> Iterator[tuple[str, float, float, float]]:
    """Each metric's name, value and 95% interval."""
    clips = len({clip for record in run for clip in record.ids})
    accuracy = mean_over_folds(run, [record.correct.mean() for record in run])
    yield "accuracy", *wilson(accuracy, clips)
    if all("test_correct" in record.curve for record in run):
        yield "best_test_epoch_accuracy", *wilson(best_test_epoch(run), clips)


def mean_over_folds(run: list[Record], values: Sequence[float]) -> float:
    """Every fold weighs the same, whatever its size and however many seeds it has."""
    return float(pd.Series(values).groupby([record.fold for record in run]).mean().mean())


def best_test_epoch(run: list[Record]) -> float:
    """What choosing the epoch on test data would report."""
    if np.mean([len(record.ids) for record in run]) >= TINY_FOLD:
        return mean_over_folds(run, [accuracy_curve([record]).max() for record in run])
    seeds = {record.seed for record in run}
    return float(np.mean([accuracy_curve([r for r in run if r.seed == s]).max() for s in seeds]))


def accuracy_curve(run: list[Record]) -> np.ndarray:
    """The share of all these records' test clips that is right after each epoch."""
    correct = np.sum([record.curve["test_correct"] for record in run], axis=0)
    return correct / sum(len(record.ids) for record in run)


def wilson(share: float, n: int) -> tuple[float, float, float]:
    """The share and Wilson's 95% interval for it. Averaged shares need not be whole counts."""
    z2 = float(ndtri(0.975)) ** 2
    centre = (n * share + z2 / 2) / (n + z2)
    half = np.sqrt(z2 * (n * share * (1 - share) + z2 / 4)) / (n + z2)
    return 100 * share, 100 * max(0.0, centre - half), 100 * min(1.0, centre + half)
