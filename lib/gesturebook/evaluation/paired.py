"""How much better one method is than another on the same test clips."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from gesturebook.evaluation.experiment import weakest
from gesturebook.evaluation.runs import records
from gesturebook.evaluation.runs.records import Record, Run


class Gain(NamedTuple):
    """In points of accuracy: `mean` less `reference_mean`.

    Attributes
    ----------
    value, low, high : float
        The gain and its 95% interval.
    seeds : int
        That the two runs share.
    standing : str
        The weaker of theirs.
    p_value : float
        Two-sided, of there being no gain.
    mean, reference_mean : float
        Each run's accuracy on the shared clips and seeds.
    """

    value: float
    low: float
    high: float
    seeds: int
    standing: str
    p_value: float
    mean: float
    reference_mean: float

    def __str__(self) -> str:
        return f"{self.value:+.1f} ({self.low:+.1f} to {self.high:+.1f})"


def gain(run: Run, reference: Run, frames: bool = False) -> Gain:
    """`run` less `reference`, on the clips and seeds that they share. Clips weigh the same.

    The variance is that between clips plus that between seeds, with Satterthwaite's degrees of
    freedom. `frames` scores a clip by its share of right frames.
    """
    shared = _shared(run, reference, frames)
    differences = shared["run"] - shared["reference"]
    means = [differences.groupby(level=level).mean() for level in ("clip", "seed")]
    parts = [(m.var() / len(m), len(m) - 1) for m in means if len(m) > 1]
    value = float(differences.mean())
    half, p_value = 0.0, float(not (value and parts))
    if variance := sum(v for v, _ in parts):
        freedom = variance**2 / sum(v**2 / df for v, df in parts)
        half = float(stdtrit(freedom, 0.975) * variance**0.5)
        p_value = float(2 * stdtr(freedom, -abs(value) / variance**0.5))
    standing = weakest(records.standing(run), records.standing(reference))
    interval = value, value - half, value + half
    return Gain(*interval, len(means[1]), standing, p_value, *shared.mean().tolist())


def by_class(run: Run, reference: Run) -> pd.DataFrame:
    """The two accuracies on each class's shared clips, and the gain."""
    shared = _shared(run, reference, frames=False)
    labels = {clip: label for r in run for clip, label in zip(r.ids, r.true, strict=True)}
    names = run[0].method, reference[0].method + " (reference)"
    return pd.DataFrame(
        {"Class": label, "Clips": part.index.get_level_values("clip").nunique()}
        | {name: f"{mean:.1f}" for name, mean in zip(names, part.mean(), strict=True)}
        | {"Points": f"{(part['run'] - part['reference']).mean():+.1f}"}
        for label, part in shared.groupby(labels.get, level="clip")
    )


def _shared(run: Run, reference: Run, frames: bool) -> pd.DataFrame:
    if any(len(records.by_run(folds)) != 1 for folds in (run, reference)):
        raise ValueError("each side must be the records of one method on one experiment")
    if (run[0].standing == "generated") != (reference[0].standing == "generated"):
        raise ValueError("a run on generated data cannot be compared with a real one")
    scores = {"run": _scores(run, frames), "reference": _scores(reference, frames)}
    shared = pd.concat(scores, axis=1, join="inner")
    if shared.empty:
        raise ValueError("the two runs share no test clip and seed")
    return shared


def _scores(run: Run, frames: bool) -> pd.Series:
    """By clip and seed; a clip that several folds test gets their mean."""
    places: list[tuple[str, int]] = []
    scores: list[float] = []
    for record in run:
        details = record.details
        right = (
            np.divide(details["frames_correct"], details["frames"]) if frames else record.correct
        )
        places += [(clip, record.seed) for clip in record.ids]
        scores += list(100.0 * right)
    index = pd.MultiIndex.from_tuples(places, names=["clip", "seed"])
    return pd.Series(scores, index).groupby(level=["clip", "seed"]).mean()


def against(
    run: list[Record], reference: str, titles: Mapping[str, str], frames: bool = False
) -> dict[str, Gain]:
    """The gain of each method (name: title) of one experiment over the method `reference`."""
    runs = {method: folds for (_, method), folds in records.by_run(run).items()}
    return {title: gain(runs[name], runs[reference], frames) for name, title in titles.items()}


def table(gains: Mapping[str, Gain]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Change": title,
            "Points": f"{g.value:+.1f}",
            "95% interval": f"({g.low:+.1f} to {g.high:+.1f})",
            "p": f"{g.p_value:.3f}" if g.p_value >= 0.001 else "< 0.001",
            "Seeds": g.seeds,
            "Standing": g.standing,
        }
        for title, g in gains.items()
    )
