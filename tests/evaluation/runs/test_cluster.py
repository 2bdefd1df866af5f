"""A real scheduler and two workers on loopback."""

import json
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import psutil
import pytest
from distributed import Client

from gesturebook.common.errors import GesturebookError
from gesturebook.datasets.store import cache
from gesturebook.evaluation.runs import jobs, store
from small_runs import numbers, posing_as_real, run

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    home = tmp_path_factory.mktemp("cluster")
    file, started = home / "scheduler.json", []

    def dask(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
        started.append(psutil.Popen(command, cwd=home, stderr=subprocess.DEVNULL))

    try:
        dask("scheduler", "--port", "0", "--scheduler-file", file)
        while not (file.exists() and file.read_text().rstrip().endswith("}")):
            assert started[0].poll() is None
            time.sleep(0.1)
        found = json.loads(file.read_text())["address"]
        for _ in range(2):  # two threads each, which must not disturb each other's seeds
            dask("worker", found, "--nthreads", "2", "--no-nanny", "--local-directory", home)
        with Client(found) as client:
            client.wait_for_workers(2, timeout=120)
        yield found
    finally:
        for process in started:
            if process.poll() is None:
                process.kill()
            process.wait()


def test_a_cluster_without_our_files_gives_the_local_results(tmp_path, address):
    data = posing_as_real()
    cache._save(data, tmp_path / "cached")
    data = replace(data, X=cache._load(data.source, tmp_path / "cached").X)
    (tmp_path / "cached.f32").unlink()  # still mapped here, but no worker could open it
    there = run(tmp_path / "there", data, epochs=10, seeds=2, scheduler=address)
    assert numbers(there) == numbers(run(tmp_path / "here", epochs=10, seeds=2))
    assert len(store.load(tmp_path / "there")) == 10


def test_workers_with_other_code_are_refused(tmp_path, address, monkeypatch):
    monkeypatch.setattr(jobs, "loaded_code", lambda _: "edited")
    with pytest.raises(GesturebookError, match="other gesturebook code"):
        run(tmp_path, folds=1, scheduler=address)
    assert store.load(tmp_path) == []


def test_a_killed_worker_loses_and_doubles_no_fold(tmp_path, address, monkeypatch):
    written, write = [], store.add
    monkeypatch.setattr(store, "add", lambda *args: (write(*args), written.append(args[1])))
    with Client(address) as client, ThreadPoolExecutor() as pool:
        pids = client.run(lambda: psutil.Process().pid)
        running = pool.submit(run, tmp_path / "there", epochs=30, seeds=2, scheduler=address)
        while not (written and (busy := [w for w, tasks in client.processing().items() if tasks])):
            assert not running.done(), running.result()
            time.sleep(0.02)
        psutil.Process(pids[busy[0]]).kill()
        there = running.result(timeout=300)
    assert len(written) == len(there) == 10
    assert numbers(there) == numbers(run(tmp_path / "here", epochs=30, seeds=2))


def test_a_bad_address_is_named(tmp_path):
    with pytest.raises(GesturebookError, match="no Dask scheduler answers at nonsense://"):
        run(tmp_path, folds=1, scheduler="nonsense://127.0.0.1:1")


def test_the_manuals_command_gives_each_of_many_cores_a_worker(tmp_path):
    manual = (Path(__file__).parents[3] / "docs/scaling.md").read_text()
    options = re.search(r"dask worker \S+ ([^#]*)", manual)[1].split()
    script = """
import dask.system
dask.system.CPU_COUNT = 64
from distributed.cli import dask_worker

class Nanny:  # counts the workers, and starts none
    def __init__(self, *_, nthreads, **__):
        print(nthreads, flush=True)

    def __await__(self):
        dask_worker.os._exit(0)

dask_worker.Nanny = Nanny
dask_worker.main()
"""
    command = [sys.executable, "-c", script, "tcp://127.0.0.1:0", *options]
    assert subprocess.check_output(command, cwd=tmp_path).split() == [b"1"] * 64
