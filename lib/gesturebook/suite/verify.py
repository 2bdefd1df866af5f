"""Checking the records: folds are trained again at full length, and compared."""

import random
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from importlib.util import find_spec
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory

import joblib
import numpy as np
import pandas as pd

from gesturebook.common.errors import MissingDataError
from gesturebook.datasets import catalog
from gesturebook.evaluation.experiment import Experiment
from gesturebook.evaluation.runs import agreement, progress, recipes, runner, store
from gesturebook.evaluation.runs.agreement import CLOSE, DISAGREES, EQUAL, Agreement
from gesturebook.evaluation.runs.jobs import Job, plan
from gesturebook.evaluation.runs.records import Record, Run
from gesturebook.evaluation.runs.workers import share_out
from gesturebook.suite import experiments

# What the default run retrains: of each kind, the first that has its data here.
SAMPLE = {
    "the paper's DeepGRU": [("acoustic-t2", "deepgru"), ("utkinect", "deepgru")],
    "the hybrid MLP": [("hdm05-actors", "hybrid-0.5"), ("utkinect-people", "hybrid-0.5")],
    "a template matcher": [(e, "jackknife") for e in ("acoustic-t2", "sbu", "shrec14")],
    "auto": [(e, "auto") for e in ("sbu", "utkinect", "hdm05-actors", "acoustic-t2")],
    "a stream": [("utkinect-stream", "auto")],
}
_OVERHEAD = 0.05  # seconds that even the quickest fold takes
_SAMPLE_SECONDS = 3  # a quick method gets as many folds as fit


@dataclass(eq=False)
class Repeatable:
    """A recorded run whose data is here."""

    run: Run
    experiment: Experiment

    @cached_property
    def jobs(self) -> dict[tuple[int, int], Job]:
        first, seeds = self.run[0], 1 + max(record.seed for record in self.run)
        jobs = plan(self.experiment, first.method, recipes.build(first.settings), seeds=seeds)
        curve = "test_correct" in first.curve
        return {j.place: replace(j.with_key(first.run_key), test_curve=curve) for j in jobs}

    @cached_property
    def seconds(self) -> float:
        """That a fold should take here."""
        recorded = _OVERHEAD + float(np.mean([record.seconds for record in self.run]))
        if not self.run[0].hardware["gpu"]:
            return recorded
        return progress.estimate_seconds([next(iter(self.jobs.values()))], 1, 1) or recorded


@dataclass(frozen=True)
class Check:
    source: Repeatable
    recorded: Record
    again: Record | None
    agreement: Agreement


Choice = list[tuple[Repeatable, Record]]


def repeatable(runs: Sequence[Run]) -> tuple[list[Repeatable], dict[str, str]]:
    """The runs that can be trained again here, and by experiment why any others cannot."""
    found, reasons = [], {}
    make = cache(_experiment)
    for run in runs:
        first = run[0]
        if first.experiment not in experiments.DESIGNS or not recipes.is_built_in(first.recipe):
            reasons[first.experiment] = "it is a notebook's own; retrain it with --refresh"
        elif "MiniRocket" in first.recipe and not find_spec("aeon"):
            reasons[first.experiment] = "MiniRocket needs the minirocket extra"
        elif experiment := make(first.experiment, first.data_fingerprint):
            found.append(Repeatable(run, experiment))
        else:
            reasons[first.experiment] = "its data is missing here, or is not what was recorded"
    return found, reasons


def _experiment(name: str, fingerprint: str) -> Experiment | None:
    own = experiments.DESIGNS[name].dataset
    for dataset in dict.fromkeys([own, experiments.STAND_INS.get(own, own)]):
        try:
            experiment = experiments.make(name, catalog.load(dataset))
        except MissingDataError:
            continue
        if experiment.data.fingerprint == fingerprint:
            return experiment
    return None


def sample(runs: dict[tuple[str, str], Run]) -> tuple[Choice, list[str]]:
    """The default run's folds, and the kinds of method that have none for want of data."""
    choice: Choice = []
    missing = []
    for kind, keys in SAMPLE.items():
        current = (runs[k] for k in keys if k in runs and not recipes.is_earlier(runs[k][0].recipe))
        if source := next((s for run in current for s in repeatable([run])[0]), None):
            count = max(1, int(_SAMPLE_SECONDS / source.seconds))
            choice += [(source, record) for record in source.run[:count]]
        else:
            missing.append(kind)
    return choice, missing


def by_chance(
    sources: list[Repeatable], minutes: float, folds: Collection[int], seeds: Collection[int]
) -> Choice:
    """A fold from each run in turn, while they fit. Empty `folds` or `seeds` allow any."""
    queues = []
    for source in random.sample(sources, len(sources)):
        allowed = [r for r in source.run if r.fold in (folds or [r.fold])]
        allowed = [r for r in allowed if r.seed in (seeds or [r.seed])]
        queues.append([(source, record) for record in random.sample(allowed, len(allowed))])
    choice: Choice = []
    cores = np.zeros(joblib.cpu_count())  # the seconds given to each
    for source, record in filter(None, (pair for turn in zip_longest(*queues) for pair in turn)):
        if cores.min() + source.seconds <= 60 * minutes:
            cores[cores.argmin()] += source.seconds
            choice.append((source, record))
    return choice


def retrain(choice: Choice, scheduler: str | None = None) -> Iterator[Check]:
    """Each fold with its record's threads and precision, since they change the rounding."""
    cores = joblib.cpu_count()
    by_threads: dict[int, dict[str, tuple[Job, Repeatable, Record]]] = defaultdict(dict)
    for source, record in sorted(choice, key=lambda pair: -pair[0].seconds):
        job = source.jobs.get((record.fold, record.seed))
        if job is None or not job.has_split_of(record):
            why = "its clips or labels are not those of the protocol's fold"
            yield Check(source, record, None, Agreement(DISAGREES, why))
        else:
            threads = 1 if record.hardware["gpu"] else min(record.hardware["threads"], cores)
            if not record.hardware["gpu"]:
                job = replace(job, bfloat16="gru_products" in record.hardware)
            by_threads[threads][job.name] = job, source, record
    for threads, group in by_threads.items():
        jobs = [job for job, _, _ in group.values()]
        processes = min(cores // threads, share_out(jobs, None)[0])
        with TemporaryDirectory() as scratch:
            for job, again in runner.train(jobs, Path(scratch), processes, threads, scheduler):
                _, source, record = group[job.name]
                yield Check(source, record, again, agreement.compare(record, again))


def confirm(folder: Path, checks: list[Check]) -> list[Run]:
    """Makes current each run of an earlier version whose retrained folds all came out equal."""
    confirmed = []
    for source, own in _by_source(checks).items():
        again = own[0].again
        equal = all(check.agreement.verdict == EQUAL for check in own)
        earlier = recipes.is_earlier(source.run[0].recipe)
        if again and equal and earlier and recipes.is_built_in(again.recipe):
            store.confirm(folder, source.run, again)
            confirmed.append(source.run)
    return confirmed


def table(checks: list[Check]) -> pd.DataFrame:
    """A row for each run, with its mean figure over the folds that were retrained."""
    rows = []
    for own in _by_source(checks).values():
        own.sort(key=lambda check: [DISAGREES, CLOSE, EQUAL].index(check.agreement.verdict))
        worst, first = own[0].agreement, own[0].recorded
        place = f"fold {first.fold}, seed {first.seed}"
        pairs = [(check.recorded, check.again) for check in own if check.again]
        means = [
            f"{np.mean(list(map(_main_figure, side))):.1f}" for side in zip(*pairs, strict=True)
        ]
        reason = f"{place}: " * (len(own) > 1) + worst.reason
        folds = place if len(own) == 1 else f"{len(own)} folds"
        verdict = worst.verdict + f" ({reason})" * bool(worst.reason)
        rows.append((first.experiment, first.method, folds, *(means or ["", ""]), verdict))
    columns = ["experiment", "method", "retrained", "recorded", "now", "verdict"]
    return pd.DataFrame(sorted(rows), columns=columns)


def _main_figure(record: Record) -> float:
    return next(iter(agreement.scores(record).values())).percent


def _by_source(checks: list[Check]) -> dict[Repeatable, list[Check]]:
    grouped = defaultdict(list)
    for check in checks:
        grouped[check.source].append(check)
    return grouped
