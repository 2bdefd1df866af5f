"""Tests and nbval's kernels see no real data and no network, and only a copy of the reports."""

import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
import torch
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis
from playwright.sync_api import sync_playwright

from gesturebook.common import settings
from gesturebook.datasets import catalog

# In the environment too, since the processes that share the tests inherit the scratch folder.
REAL_DATA = Path(os.environ.setdefault("GESTUREBOOK_REAL_DATA", str(settings.data_folder())))

hypothesis.register_profile(
    "seeded",
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
    derandomize=True,
    max_examples=40,
    deadline=None,
    database=None,
)
hypothesis.load_profile("seeded")


def pytest_configure(config):
    scratch = TemporaryDirectory()
    config.add_cleanup(scratch.cleanup)
    for name in ("records", "benchmarks", "figures"):
        shutil.copytree(settings.CHECKOUT / "reports" / name, Path(scratch.name, "reports", name))
    os.environ.update(
        GESTUREBOOK_OFFLINE="1",
        ORT_DISABLE_TELEMETRY="1",
        GESTUREBOOK_PRESET="recorded",
        OMP_NUM_THREADS="1",
        LOKY_MAX_CPU_COUNT="1",  # the tests share the cores, and those of workers ask for them
        GESTUREBOOK_DATA=str(Path(scratch.name, "data")),
        GESTUREBOOK_REPORTS=str(Path(scratch.name, "reports")),
    )
    torch.set_num_threads(1)


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not torch.cuda.is_available():
        pytest.skip("no CUDA device")


@pytest.fixture
def data_folder(tmp_path, monkeypatch):
    """An empty data folder of the test's own."""
    monkeypatch.setenv("GESTUREBOOK_DATA", str(tmp_path / "my data"))
    return settings.data_folder()


@pytest.fixture
def extras():
    """The folder of reference files that `GESTUREBOOK_EXTRAS` names, or a skip."""
    if not (folder := os.environ.get("GESTUREBOOK_EXTRAS")):
        pytest.skip("GESTUREBOOK_EXTRAS is not set")
    return Path(folder)


@pytest.fixture
def real(monkeypatch):
    """Loads a real dataset, or skips the test."""
    monkeypatch.setenv("GESTUREBOOK_DATA", str(REAL_DATA))

    def load(name):
        if not (REAL_DATA / name).is_dir():
            pytest.skip(f"{name} is not in the data folder")
        return catalog.load(name)

    return load


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)
