"""The fold runner: every table's trainings go through `run`."""

import os
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import joblib
import torch
from threadpoolctl import threadpool_limits

from gesturebook.evaluation import records
from gesturebook.evaluation.experiment import Experiment
from gesturebook.evaluation.jobs import Job, plan
from gesturebook.evaluation.progress import progress_bar
from gesturebook.evaluation.records import Record


def run(
    experiments: Sequence[Experiment],
    methods: Mapping[str, Any],
    folder: Path,
    *,
    folds: int | None = None,
    seeds: int = 1,
    reduced: bool = False,
    workers: int | None = None,
) -> list[Record]:
    """Runs each method on each experiment, skipping the folds that `folder` already records.

    `reduced` says that the methods' settings fall short of the full run's. Runs on generated data
    are returned but never written.
    """
    jobs = [
        job
        for experiment in experiments
        for method, model in methods.items()
        for job in plan(experiment, method, model, folds, seeds, reduced)
    ]
    done = {job.name: record for job in jobs if (record := _recorded(job, folder))}
    pending = [job for job in jobs if job.name not in done]
    if pending:
        # Threads change the order of sums, so their number must not depend on what is left to do.
        cores = workers or joblib.cpu_count()
        processes = min(len(jobs), workers or (1 if torch.cuda.is_available() else cores))
        done |= _run_jobs(pending, folder, processes, threads=cores // processes)
    return [done[job.name] for job in jobs]


def _recorded(job: Job, folder: Path) -> Record | None:
    if not (path := job.record_path(folder)).exists():
        return None
    record = records.read(path)
    return record if record.run_key == job.identity["run_key"] else None


def _run_jobs(jobs: list[Job], folder: Path, processes: int, threads: int) -> dict[str, Record]:
    scratch = folder / "checkpoints"
    parallel = joblib.Parallel(
        min(processes, len(jobs)),
        return_as="generator_unordered",
        batch_size=1,
        max_nbytes=None,
        initializer=_exit_with,
        initargs=(os.getpid(),),
    )
    done = {}
    with progress_bar(jobs, scratch, processes, threads) as finish:
        for index, record in parallel(
            joblib.delayed(_work)(index, job, scratch, threads) for index, job in enumerate(jobs)
        ):
            job = jobs[index]
            if record.standing != "generated":
                records.write(folder, record)
            done[job.name] = record
            finish(job)
            for file in job.scratch_files(scratch):
                file.unlink(missing_ok=True)
    return done


def _work(index: int, job: Job, scratch: Path, threads: int) -> tuple[int, Record]:
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        with threadpool_limits(threads, "blas"):
            return index, job.run(scratch)
    finally:
        torch.set_num_threads(before)


def _exit_with(parent: int) -> None:
    """A worker whose parent was killed would otherwise train on for nobody."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
