"""A job: one method on one fold with one seed, and all that identifies its result."""

import time
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from gesturebook.common.errors import DataWarning
from gesturebook.common.files import write_text
from gesturebook.common.fingerprints import code_fingerprint, digest
from gesturebook.evaluation.experiment import Details, Experiment, weakest
from gesturebook.evaluation.runs import provenance
from gesturebook.evaluation.runs.fold import Labelled, attention_details, train_and_score
from gesturebook.evaluation.runs.identity import Method, settings_key
from gesturebook.evaluation.runs.records import Record, Run
from gesturebook.speed.switch import allows_bfloat16, is_tuned, use_bfloat16, use_tuned

_IDENTIFYING = ("experiment", "method", "recipe", "standing", "folds_total", "data_fingerprint")


@dataclass(frozen=True)
class Job:
    """Holds its own data, so that it can run in another process."""

    known: dict[str, Any]  # the fields of its record that are known beforehand
    model: Any
    X: Sequence[np.ndarray]
    y: np.ndarray
    people: np.ndarray
    train: np.ndarray
    test: np.ndarray
    details: Details | None
    test_curve: bool
    tuned: bool
    bfloat16: bool

    def part(self, indices: np.ndarray) -> Labelled:
        return [self.X[i] for i in indices], self.y[indices]

    @property
    def place(self) -> tuple[int, int]:
        return self.known["fold"], self.known["seed"]

    @property
    def name(self) -> str:
        return digest(self.known["run_key"], self.place)

    @property
    def may_use_gpu(self) -> bool:
        settings = self.model.get_params().items()
        return any(name.endswith("device") and value != "cpu" for name, value in settings)

    def has_split_of(self, record: Record) -> bool:
        return all(self.known[name] == getattr(record, name) for name in ("ids", "true", "n_train"))

    def with_key(self, run_key: str) -> "Job":
        return replace(self, known=self.known | {"run_key": run_key})

    def run(self, scratch: Path) -> Record:
        """Trains, keeping a checkpoint and the share done in `scratch`."""
        checkpoint, progress = self.scratch_files(scratch)
        started = time.monotonic()

        def report(share: float) -> None:
            write_text(progress, str(share))

        # Notes on repaired clips would come again with every fold.
        with (
            use_tuned(self.tuned),
            use_bfloat16(self.bfloat16),
            warnings.catch_warnings(action="ignore", category=DataWarning),
        ):
            outcome = train_and_score(
                clone(self.model),
                self.part(self.train),
                self.part(self.test),
                self.details,
                self.test_curve,
                checkpoint,
                report,
                self.people[self.train],
            )
            hardware = provenance.hardware()
        seconds = max(time.monotonic() - started, outcome["training_seconds"])
        return Record(
            **self.known,
            **outcome,
            hardware=hardware,
            libraries=provenance.libraries(),
            finished=now(),
            seconds=round(seconds, 2),
        )

    def scratch_files(self, scratch: Path) -> tuple[Path, Path]:
        stem = self.name + "-plain" * (not self.tuned)  # whose optimisers keep other state
        stem += "-float32" * (not self.bfloat16)
        return scratch / f"{stem}.safetensors", scratch / f"{stem}.progress"


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def loaded_code(model: Any) -> str:
    """The fingerprint of the code that would train `model` in this process."""
    return code_fingerprint(train_and_score, *Method.of(model).definitions)


def plan(
    experiment: Experiment,
    method: str,
    model: Any,
    folds: int | None = None,
    seeds: int = 1,
    reduced: bool = False,
    recorded: bool = True,
) -> list[Job]:
    """A run's jobs: the first `folds` folds (all if None), for each seed from 0.

    A run that will not be `recorded` is spared the golden fits that settle its version.
    """
    data, splits, described = experiment.data, experiment.splits, Method.of(model)
    attends = experiment.attention and hasattr(model, "attention")
    details = attention_details if attends else experiment.details
    test_curve = experiment.test_curve and has_fit_parameter(model, "monitor")
    own_details = details and not details.__module__.startswith("gesturebook.")
    run = {
        "experiment": experiment.name,
        "method": method,
        "recipe": described.versions() if recorded else {},
        "settings": described.settings,
        "protocol": " ".join(repr(experiment.protocol).split()),
        "folds_total": len(splits),
        "standing": weakest(experiment.standing, "reduced" if reduced else "full"),
        "data_fingerprint": data.fingerprint,
        # The splits themselves count, whatever code or description they came from.
        "experiment_fingerprint": digest(
            [[part.tolist() for part in split] for split in splits],
            [experiment.target, experiment.redrawn, test_curve],
            code_fingerprint(details) if own_details else bool(details),
        ),
        "code_fingerprint": loaded_code(model),
        "commit": provenance.commit(),
    }
    identity = [run[name] for name in (*_IDENTIFYING, "experiment_fingerprint")]
    run["run_key"] = digest(identity, settings_key(described.settings))

    ids, y, jobs = data.column("id"), experiment.y, []
    people = data.column("subject") if "subject" in data.clips else np.full(len(y), None)
    seed_names = [name for name in model.get_params() if name.endswith("random_state")]
    for seed in range(seeds):
        splits = experiment.splits_for(seed) if experiment.redrawn else splits
        for fold, (train, test) in enumerate(splits[:folds], 1):
            fold_seed = int(np.random.SeedSequence([seed, fold]).generate_state(1)[0])
            seeded = clone(model).set_params(**dict.fromkeys(seed_names, fold_seed))
            place = {"fold": fold, "seed": seed, "n_train": len(train)}
            known = run | place | {"ids": ids[test].tolist(), "true": y[test].tolist()}
            split = data.X, y, people, train, test
            jobs.append(
                Job(known, seeded, *split, details, test_curve, is_tuned(), allows_bfloat16())
            )
    return jobs


def is_same_run(jobs: list[Job], run: Run) -> bool:
    """Whether these jobs would train the folds of that run."""
    job, first = jobs[0], run[0]
    if any(job.known[name] != getattr(first, name) for name in _IDENTIFYING):
        return False
    if settings_key(job.known["settings"]) != settings_key(first.settings):
        return False
    if first.experiment_fingerprint:
        return job.known["experiment_fingerprint"] == first.experiment_fingerprint
    # Format 1 kept no such fingerprint, so its folds must speak for themselves.
    by_place = {job.place: job for job in jobs}
    pairs = [(by_place[r.fold, r.seed], r) for r in run if (r.fold, r.seed) in by_place]
    return (
        bool(pairs)
        and all(job.has_split_of(record) for job, record in pairs)
        and job.test_curve == ("test_correct" in first.curve)
        and bool(job.details) == bool(first.details.keys() - {"frames", "frames_correct"})
    )
