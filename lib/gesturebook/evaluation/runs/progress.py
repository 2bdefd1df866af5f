"""An estimate before a run, and a bar with the time left that moves with every epoch."""

import io
import math
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from tqdm import tqdm

from gesturebook.common import settings
from gesturebook.evaluation.runs.jobs import Job
from gesturebook.speed.products import product_rate

_SHARE_OF_PEAK = 0.6  # what a training, with its scoring, gets of the matrix-product rate


class _CellLine(io.StringIO):
    """One line under a cell that can be taken away again. What goes to stderr stays, in red."""

    def __init__(self) -> None:
        from IPython.display import display

        super().__init__()
        self.line = display({"text/plain": ""}, raw=True, display_id=True)

    def write(self, text: str) -> int:
        self.line.update({"text/plain": text.strip()}, raw=True)
        return len(text)


def announce(jobs: list[Job], processes: int, threads: int) -> None:
    if (seconds := estimate_seconds(jobs, processes, threads)) and seconds > 20:
        minutes = math.ceil(seconds / 60)
        file = sys.stdout if settings.is_interactive_notebook() else sys.stderr
        print(f"{_title(jobs)}: {len(jobs)} to train, about {minutes} min", file=file)


@contextmanager
def progress_bar(jobs: list[Job], scratch: Path) -> Iterator[Callable[[Job], None]]:
    """Yields the function to call when a job has finished."""
    waiting = {job.name: job.scratch_files(scratch)[1] for job in jobs}
    layout = "{desc} {percentage:3.0f}% |{bar:20}| {elapsed} gone, {remaining} left{postfix}"
    file = _CellLine() if settings.is_interactive_notebook() else None
    bar = tqdm(
        total=len(jobs), desc=_title(jobs), leave=False, file=file, bar_format=layout, smoothing=0
    )
    stop = threading.Event()

    def poll() -> None:
        while not stop.wait(2):
            finished = len(jobs) - len(waiting)
            share = finished + sum(map(_share_done, list(waiting.values())))
            if share != bar.n:
                if not bar.n:  # time left comes from the pace since here, which suits a resumed run
                    bar.initial = share
                    bar.start_t = bar.last_print_t = time.time()  # or closing would not clear it
                bar.n = share
                bar.set_postfix_str(f"{finished} of {len(jobs)} folds")

    def finish(job: Job) -> None:
        del waiting[job.name]

    poller = threading.Thread(target=poll, daemon=True)
    poller.start()
    try:
        yield finish
    finally:
        stop.set()
        poller.join()
        bar.close()
        if file:
            file.line.update({}, raw=True)


def estimate_seconds(jobs: list[Job], processes: int, threads: int) -> float | None:
    """Training time on this processor, for the methods that can count their arithmetic."""
    flops = [
        j.model.training_flops(j.part(j.train)[0])
        for j in jobs
        if hasattr(j.model, "training_flops")
    ]
    if sum(flops) < 1e11 or torch.cuda.is_available():
        return None
    rounds = math.ceil(len(flops) / processes)
    return rounds * sum(flops) / len(flops) / (_SHARE_OF_PEAK * product_rate(threads))


def _title(jobs: list[Job]) -> str:
    return ", ".join(dict.fromkeys(job.known["experiment"] for job in jobs))


def _share_done(file: Path) -> float:
    try:
        return float(file.read_text())
    except FileNotFoundError:
        return 0.0
