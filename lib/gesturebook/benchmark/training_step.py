"""A training step of the paper's network on the CPU, on random clips of a hand's 66 channels."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pandas as pd
import torch
from torch.nn import functional

from gesturebook.benchmark.baseline import plain_forward
from gesturebook.models.allocator import reusing_memory
from gesturebook.models.deepgru import DeepGRU
from gesturebook.models.deepgru_classifier import DeepGRUClassifier
from gesturebook.models.products import product_rate

CASES = ((64, 10, 90), (128, 5, 60), (64, 30, 300))  # batch, shortest and longest clip
CHANNELS, CLASSES = 66, 14


def measure(threads: int, rounds: int = 3) -> pd.DataFrame:
    torch.set_num_threads(threads)
    return pd.DataFrame([_case(*case, threads, rounds) for case in CASES])


def _case(batch: int, shortest: int, longest: int, threads: int, rounds: int) -> dict[str, object]:
    random = np.random.default_rng(0)
    ours, plain = DeepGRU(CHANNELS, CLASSES), DeepGRU(CHANNELS, CLASSES)
    optimizers = {
        ours: torch.optim.Adam(ours.parameters(), fused=True),
        plain: torch.optim.Adam(plain.parameters()),
    }
    recipe = DeepGRUClassifier(point_dim=3)
    recipe.device_ = torch.device("cpu")
    labels = torch.randint(CLASSES, (batch,))
    seconds: dict[str, list[float]] = defaultdict(list)  # a frame, for each round
    peaks = []

    @contextmanager
    def timing(name: str, frames: int) -> Iterator[None]:
        started = time.perf_counter()
        yield
        seconds[name].append((time.perf_counter() - started) / frames)

    def step(network: DeepGRU, logits: torch.Tensor) -> None:
        functional.cross_entropy(logits, labels).backward()
        optimizers[network].step()
        optimizers[network].zero_grad()

    # The plain baseline can take a minute a step on long clips.
    for _ in range(rounds if longest < 100 else 1):
        with reusing_memory():
            for _ in range(4):  # as in training, later steps reuse the first one's memory
                clips = [
                    random.normal(size=(n, CHANNELS)).astype(np.float32)
                    for n in random.integers(shortest, longest + 1, batch)
                ]
                with timing("augment", sum(map(len, clips))):
                    x, lengths = recipe.augmented_batch(clips)
                with timing("ours", int(lengths.sum())):
                    step(ours, ours(x, lengths))
        with timing("plain", int(lengths.sum())):
            step(plain, plain_forward(plain, x, lengths))
        peaks.append((product_rate(threads, torch.mm), product_rate(threads)))

    typical = {name: float(np.median(values)) for name, values in seconds.items()}
    rate = 6 * sum(p.numel() for p in ours.encoder.parameters()) / typical["ours"]
    by_mm, by_fastest = np.median(peaks, axis=0)
    return {
        "batch, lengths": f"{batch}, {shortest}-{longest}",
        "plain, frames/s": round(1 / typical["plain"]),
        "ours, frames/s": round(1 / typical["ours"]),
        "speed-up": round(typical["plain"] / typical["ours"], 1),
        "of torch.mm": f"{rate / by_mm:.0%}",
        "of fastest product": f"{rate / max(by_mm, by_fastest):.0%}",
        "augmenting": f"{typical['augment'] / typical['ours']:.1%}",
    }
