"""The training loop of every network: seeded by epoch, so that it resumes exactly."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Optimizer
from torch.optim.swa_utils import AveragedModel

from gesturebook.models import checkpoint
from gesturebook.models.allocator import reusing_memory


@dataclass(frozen=True)
class Monitor:
    """What a caller may ask of a training without changing its outcome."""

    observe: Callable[[int, int], dict[str, float]] | None = None  # (epochs done, of) -> to log
    checkpoint: Path | None = None
    checkpoint_seconds: float = 15  # saves after an epoch, but no more often than this


def pick_device(name: str | None) -> torch.device:
    return torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))


@contextmanager
def seeded(*keys: int) -> Iterator[None]:
    """Seeds torch from `keys`, and gives the caller's random state back afterwards."""
    with torch.random.fork_rng(
        range(torch.cuda.device_count()) if torch.cuda.is_initialized() else []
    ):
        torch.manual_seed(int(np.random.SeedSequence(keys).generate_state(1)[0]))
        yield


@contextmanager
def using_threads(threads: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def train(
    network: nn.Module,
    optimizer: Optimizer,
    losses: Callable[[int], Iterator[Tensor]],
    epochs: int,
    seed: int,
    averaged_epochs: int = 1,
    monitor: Monitor | None = None,
) -> checkpoint.History:
    """Takes a step on each of `losses(epoch)`, and returns a row of history an epoch.

    The network ends with the mean of its weights after each of the last `averaged_epochs`.
    """
    if epochs < 1:
        raise ValueError(f"epochs must be at least 1, not {epochs}")
    monitor = monitor or Monitor()
    average = AveragedModel(network)
    state = nn.ModuleList([network, average])
    history = checkpoint.restore(monitor.checkpoint, state, optimizer) if monitor.checkpoint else []
    saved = time.monotonic()

    with reusing_memory():
        for epoch in range(len(history), epochs):
            started = time.monotonic()
            with seeded(seed, epoch + 1):
                loss = _run_epoch(network, optimizer, losses(epoch))
            if not np.isfinite(loss):
                raise FloatingPointError(f"the loss became {loss} in epoch {epoch + 1}")
            if epoch >= epochs - averaged_epochs:
                average.update_parameters(network)
            row = {"loss": loss, "seconds": time.monotonic() - started}
            history.append(row | (monitor.observe(epoch + 1, epochs) if monitor.observe else {}))
            if monitor.checkpoint and time.monotonic() - saved >= monitor.checkpoint_seconds:
                checkpoint.save(monitor.checkpoint, state, optimizer, history)
                saved = time.monotonic()
    network.load_state_dict(average.module.state_dict())
    return history


def _run_epoch(network: nn.Module, optimizer: Optimizer, losses: Iterator[Tensor]) -> float:
    network.train()
    seen = []
    for loss in losses:
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        seen.append(loss.detach())
    network.eval()
    return float(torch.stack(seen).mean())


@torch.no_grad()
def refit_batch_norm(head: nn.Module, inputs: Tensor) -> None:
    """Sets the statistics of `head`'s BatchNorm layers to those of `inputs`, without dropout."""
    head.eval()
    for layer in head.modules():
        if isinstance(layer, nn.BatchNorm1d):
            layer.train().momentum = 1.0
    head(inputs)
    head.eval()
