"""The fold runner: every table's trainings go through `complete`."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from gesturebook.common.errors import Interrupted
from gesturebook.common.fingerprints import digest
from gesturebook.evaluation.experiment import Experiment
from gesturebook.evaluation.runs import cluster, store
from gesturebook.evaluation.runs.jobs import Job, is_same_run, plan
from gesturebook.evaluation.runs.progress import announce, progress_bar
from gesturebook.evaluation.runs.records import Record, Run
from gesturebook.evaluation.runs.workers import run_here, share_out


def run(
    experiments: Sequence[Experiment],
    methods: Mapping[str, Any],
    folder: Path | None,
    *,
    folds: int | None = None,
    seeds: int = 1,
    reduced: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
) -> list[Record]:
    """Runs each method on each experiment, skipping the folds that `folder` already records.

    `reduced` says that the methods' settings fall short of the full run's. `scheduler` is the
    address of a Dask cluster. Without a folder, or on generated data, nothing is kept.
    """
    runs = [
        plan(e, method, model, folds, seeds, reduced, bool(folder) and not e.data.generated)
        for e in experiments
        for method, model in methods.items()
    ]
    with TemporaryDirectory() as scratch:
        return complete(runs, folder or Path(scratch), workers=workers, scheduler=scheduler)


def complete(
    runs: list[list[Job]],
    folder: Path,
    *,
    also: Path | None = None,
    since: str = "",
    workers: int | None = None,
    scheduler: str | None = None,
) -> list[Record]:
    """Each job's record: from `folder`, or copied there from `also`, or else trained and added.

    A run that began before the time `since` is not used, and gets a successor.
    """
    jobs: list[Job] = []
    done: dict[str, Record] = {}
    for planned in runs:
        found = recorded_run(planned, folder, since)
        borrowed = recorded_run(planned, also, since) if also and not found else []
        key = planned[0].known["run_key"]
        key = (found or borrowed)[0].run_key if found or borrowed else _successor(key, since)
        jobs += (own := [job.with_key(key) for job in planned])
        by_place = {(record.fold, record.seed): record for record in found or borrowed}
        done |= {job.name: by_place[job.place] for job in own if job.place in by_place}
        if borrowed:
            store.add(folder, borrowed)

    if pending := [job for job in jobs if job.name not in done]:
        # Threads change the order of sums, so their number must not depend on what is left.
        processes, threads = share_out(jobs, workers)
        try:
            for job, record in train(
                pending, folder / "checkpoints", processes, threads, scheduler
            ):
                if record.standing != "generated":
                    store.add(folder, [record])
                done[job.name] = record
        except KeyboardInterrupt:
            raise Interrupted from None
    return [done[job.name] for job in jobs]


def recorded_run(jobs: list[Job], folder: Path, since: str = "") -> Run:
    """The latest run in `folder` that these jobs belong to, or no records."""
    began = {
        min(record.finished for record in run): run
        for run in store.runs(folder, jobs[0].known["experiment"])
        if is_same_run(jobs, run)
    }
    return began[max(began)] if began and max(began) >= since else []


def train(
    jobs: list[Job], scratch: Path, processes: int, threads: int, scheduler: str | None = None
) -> Iterator[tuple[Job, Record]]:
    """Each job with its record, as it finishes. Its checkpoint stays until the caller goes on."""
    if scheduler:
        finishing = cluster.run_there(jobs, scheduler)
    else:
        announce(jobs, processes, threads)
        finishing = run_here(jobs, scratch, processes, threads)
    with progress_bar(jobs, scratch) as finish:
        for index, record in finishing:
            yield jobs[index], record
            finish(jobs[index])
            for file in jobs[index].scratch_files(scratch):
                file.unlink(missing_ok=True)


def _successor(run_key: str, since: str) -> str:
    return digest(run_key, since) if since else run_key
