"""Running jobs on this machine: a process a core, or a few for each GPU."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import ModuleType

import joblib
import torch
from threadpoolctl import threadpool_limits

from gesturebook.common.fingerprints import PACKAGE, is_library
from gesturebook.common.runtime import has_usable_gpu, memory_of, using_threads
from gesturebook.evaluation.runs.jobs import Job, loaded_code
from gesturebook.evaluation.runs.records import Record
from gesturebook.speed import allocator

_FOLDS_A_GPU, _BYTES_A_FOLD = 4, 3 << 30
_SMALL = 1_000_000  # frames; one fold of so little data leaves a GPU mostly idle
_SAME_CODE: set[str] = set()  # the fingerprints that this worker has found to be its own
_OTHER_CODE = (
    "The code that is loaded here differs from its files, so it is trained here, one fold at a "
    "time. If you have edited a file, restart the kernel to use the edit."
)


def share_out(jobs: Sequence[Job], workers: int | None) -> tuple[int, int]:
    """The number of processes, and of threads for each."""
    cores = workers or joblib.cpu_count()
    processes = min(len(jobs), cores, workers or _gpu_places(jobs) or _cpu_places(jobs, cores))
    return processes, cores // processes


def _is_large(jobs: Sequence[Job]) -> bool:
    return any(sum(map(len, X)) > _SMALL for X in {id(job.X): job.X for job in jobs}.values())


def _cpu_places(jobs: Sequence[Job], cores: int) -> int:
    """A fold of a large dataset takes gigabytes, so it gets two cores."""
    return max(1, cores // 2) if _is_large(jobs) else cores


def _gpu_places(jobs: Sequence[Job]) -> int:
    """How many of these jobs the GPUs hold at once; 0 if they use none."""
    jobs = [job for job in jobs if job.may_use_gpu]
    if not (jobs and has_usable_gpu()):
        return 0
    gpus = torch.cuda.device_count()
    if _is_large(jobs):
        return gpus
    memory = min(memory_of(torch.device("cuda", gpu)) for gpu in range(gpus))
    return gpus * max(1, min(_FOLDS_A_GPU, memory // _BYTES_A_FOLD))


def run_here(
    jobs: Sequence[Job], scratch: Path, processes: int, threads: int
) -> Iterator[tuple[int, Record]]:
    """Each job's index and record, as it finishes."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",")
    gpus = [visible[i] if visible[0] else str(i) for i in range(torch.cuda.device_count())]
    left = dict(enumerate(jobs))
    if processes > 1 and len(jobs) > 1:
        parallel = joblib.Parallel(
            min(processes, len(jobs)),
            return_as="generator_unordered",
            batch_size=1,
            max_nbytes=None,
            initializer=_start_worker,
            initargs=(os.getpid(), gpus, _last_edit()),  # workers are kept while these stay
        )
        tasks = (joblib.delayed(work_elsewhere)(i, j, scratch, threads) for i, j in enumerate(jobs))
        for index, record in parallel(tasks):
            if record:
                del left[index]
                yield index, record
        if left:
            print(_OTHER_CODE, file=sys.stderr)
    for index, job in left.items():
        yield work(index, job, scratch, threads)


def work_elsewhere(index: int, job: Job, scratch: Path, threads: int) -> tuple[int, Record | None]:
    """`work`, unless this process has other code than the one that planned the job."""
    planned = job.known["code_fingerprint"]
    if planned not in _SAME_CODE and planned != loaded_code(job.model):
        return index, None
    _SAME_CODE.add(planned)
    return work(index, job, scratch, threads)


def work(index: int, job: Job, scratch: Path, threads: int) -> tuple[int, Record]:
    with using_threads(threads), threadpool_limits(threads, "blas"), allocator.reusing_memory():
        return index, job.run(scratch)


def _last_edit() -> int:
    """When a file of gesturebook, or of the user's own loaded modules, last changed."""
    own = (m for m in list(sys.modules.values()) if isinstance(m, ModuleType) and not is_library(m))
    files = [*PACKAGE.rglob("*.py"), *(Path(vars(m).get("__file__") or "") for m in own)]
    return max(file.stat().st_mtime_ns for file in files if file.is_file())


def _start_worker(parent: int, gpus: list[str], _last_edit: int) -> None:
    allocator.claim_process()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent stops it, without a traceback each
    if gpus:
        number = int(multiprocessing.current_process().name.rpartition("-")[2])
        os.environ["CUDA_VISIBLE_DEVICES"] = gpus[number % len(gpus)]

    # A worker whose parent was killed would otherwise train on for nobody.
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
