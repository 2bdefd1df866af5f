"""What the measurements share."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import torch

from gesturebook.models.deepgru import PAPER_WIDTHS
from gesturebook.speed.products import product_rate


@dataclass(frozen=True)
class Setup:
    threads: int = 1
    brief: bool = False  # tiny sizes, which only show that the benchmark runs

    @property
    def rounds(self) -> int:
        return 1 if self.brief else 3

    @property
    def widths(self) -> tuple[int, ...]:
        return (16,) if self.brief else PAPER_WIDTHS


def seconds_of(call: Callable[[], object]) -> float:
    started = time.perf_counter()
    call()
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter() - started


def interleaved(
    calls: Mapping[str, Callable[[], object]], rounds: int, repeats: int = 1
) -> dict[str, float]:
    """Median seconds. The calls take turns, so that the machine's moods reach them all."""
    seconds: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(rounds):
        for name, call in calls.items():
            seconds[name] += [seconds_of(call) for _ in range(repeats)]
    return {name: float(np.median(values)) for name, values in seconds.items()}


def share_of_peak(rate: float, peaks: list[float]) -> dict[str, str]:
    """`peaks` are rates of the fastest float32 product that torch has."""
    return {"of fastest product": f"{rate / np.median(peaks):.0%}"}


def peak_rate(threads: int) -> float:
    return max(product_rate(threads, torch.mm), product_rate(threads))


def random_clips(lengths: np.ndarray, channels: int) -> list[np.ndarray]:
    random = np.random.default_rng(0)
    return [random.standard_normal((n, channels), np.float32) for n in lengths]
