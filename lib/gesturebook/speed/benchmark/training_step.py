"""A training step of the paper's network, on random clips of a hand's 66 channels."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn import functional

from gesturebook.common.runtime import pick_device
from gesturebook.models.deepgru import DeepGRU, Encoder
from gesturebook.models.deepgru_classifier import DeepGRUClassifier
from gesturebook.speed.allocator import reusing_memory
from gesturebook.speed.benchmark.timing import (
    Setup,
    peak_rate,
    random_clips,
    seconds_of,
    share_of_peak,
)
from gesturebook.speed.cuda_graphs import training_forward
from gesturebook.speed.switch import has_bfloat16, mixed_precision, use_bfloat16, use_tuned

CASES = ((64, 10, 90), (128, 5, 60), (64, 30, 300))  # batch, shortest and longest clip
CHANNELS, CLASSES = 66, 14
_STEPS = 5


def measure(setup: Setup) -> pd.DataFrame:
    devices = dict.fromkeys([torch.device("cpu"), pick_device(None)])
    cases = CASES[:1] if setup.brief else CASES
    rows = [_case(*case, device, setup) for device in devices for case in cases]
    return pd.DataFrame(rows).fillna("")


def _case(
    batch: int, shortest: int, longest: int, device: torch.device, setup: Setup
) -> dict[str, object]:
    random, on_cpu = np.random.default_rng(0), device.type == "cpu"
    ours, plain = (DeepGRU(CHANNELS, CLASSES, setup.widths).to(device) for _ in range(2))
    optimizers = {
        ours: torch.optim.Adam(ours.parameters(), fused=True),
        plain: torch.optim.Adam(plain.parameters()),
    }
    forward: dict[DeepGRU, Callable[..., Tensor]] = {
        ours: training_forward(ours, Encoder),
        plain: use_tuned(False)(plain),
    }
    augment = partial(DeepGRUClassifier(point_dim=3).augmented_batch, device=device)
    labels = torch.randint(CLASSES, (batch,), device=device)
    seconds: dict[str, list[float]] = defaultdict(list)  # a frame, for each round
    peaks = []

    def step(network: DeepGRU, x: Tensor, lengths: Tensor) -> None:
        functional.cross_entropy(forward[network](x, lengths), labels).backward()
        optimizers[network].step()
        optimizers[network].zero_grad()

    # As a training's first epoch does, these meet every count of rows and fill the memory.
    warm_up = np.arange(batch) + 1, np.full(batch, (shortest + 2 * longest) // 3)
    kinds = ["float32", "bfloat16"] if on_cpu and has_bfloat16() else ["float32"]

    # On the CPU, the plain baseline can take a minute a step on long clips.
    for _ in range(1 if on_cpu and longest > 100 else setup.rounds):
        for kind in kinds:
            with reusing_memory(), use_bfloat16(kind == "bfloat16"), mixed_precision(ours):
                for sizes in warm_up:
                    step(ours, *augment(random_clips(sizes, CHANNELS)))
                for _ in range(_STEPS):
                    clips = random_clips(random.integers(shortest, longest + 1, batch), CHANNELS)
                    x, lengths = augment(clips)
                    frames = int(lengths.sum())
                    seconds["augment"] += [seconds_of(partial(augment, clips)) / frames]
                    seconds[kind] += [seconds_of(partial(step, ours, x, lengths)) / frames]
        seconds["plain"] += [seconds_of(partial(step, plain, x, lengths)) / frames]
        peaks += [peak_rate(setup.threads)] if on_cpu else []

    typical = {name: float(np.median(values)) for name, values in seconds.items()}
    exact = typical["float32"]
    row: dict[str, object] = {
        "device": "CPU" if on_cpu else torch.cuda.get_device_name(),
        "batch, lengths": f"{batch}, {shortest}-{longest}",
        "plain, frames/s": round(1 / typical["plain"]),
        "ours, frames/s": round(1 / exact),
        "speed-up": round(typical["plain"] / exact, 1),
        "augmenting": f"{typical['augment'] / exact:.1%}",
    }
    if on_cpu:
        row |= share_of_peak(6 * sum(p.numel() for p in ours.encoder.parameters()) / exact, peaks)
    if "bfloat16" in typical:
        row["bfloat16's further speed-up"] = round(exact / typical["bfloat16"], 2)
    return row
