"""The training loop of every network: seeded by epoch, so that it resumes exactly."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LambdaLR, LRScheduler
from torch.optim.swa_utils import AveragedModel

from gesturebook.common.runtime import explaining_lack_of_memory, seeded
from gesturebook.models import checkpoint


@dataclass(frozen=True)
class Monitor:
    """What a caller may ask of a training without changing its outcome.

    Parameters
    ----------
    observe : callable, optional
        Gets the epochs done and the epochs in all, and returns numbers to add to the history.
    checkpoint : Path, optional
        Where the training is saved, and resumed from.
    checkpoint_seconds : float
        It is saved after an epoch, but no more often than this.
    """

    observe: Callable[[int, int], dict[str, float]] | None = None
    checkpoint: Path | None = None
    checkpoint_seconds: float = 15


def train(
    network: nn.Module,
    optimizer: Optimizer,
    losses: Callable[[int], Iterator[Tensor]],
    epochs: int,
    seed: int,
    averaged_epochs: int = 1,
    monitor: Monitor | None = None,
    schedule: LRScheduler | None = None,
) -> checkpoint.History:
    """Takes a step on each of `losses(epoch)`, and returns a row of history an epoch.

    The network ends with the mean of its weights after each of the last `averaged_epochs`.
    """
    if epochs < 1:
        raise ValueError(f"epochs must be at least 1, not {epochs}")
    monitor = monitor or Monitor()
    average = AveragedModel(network)
    state = checkpoint.State(nn.ModuleList([network, average]), optimizer, schedule)
    history = state.restore(monitor.checkpoint) if monitor.checkpoint else []
    saved = time.monotonic()

    for epoch in range(len(history), epochs):
        started = time.monotonic()
        with seeded(seed, epoch + 1), explaining_lack_of_memory():
            loss = run_epoch(network, optimizer, losses(epoch), schedule)
        if not np.isfinite(loss):
            raise FloatingPointError(f"the loss became {loss} in epoch {epoch + 1}")
        if epoch >= epochs - averaged_epochs:
            average.update_parameters(network)
        row = {"loss": loss, "seconds": time.monotonic() - started}
        history.append(row | (monitor.observe(epoch + 1, epochs) if monitor.observe else {}))
        if monitor.checkpoint and time.monotonic() - saved >= monitor.checkpoint_seconds:
            state.save(monitor.checkpoint, history)
            saved = time.monotonic()
    network.load_state_dict(average.module.state_dict())
    return history


def run_epoch(
    network: nn.Module, optimizer: Optimizer, losses: Iterator[Tensor], schedule: LRScheduler | None
) -> float:
    network.train()
    seen = []
    for loss in losses:
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        if schedule:
            schedule.step()
        seen.append(loss.detach())
    network.eval()
    return float(torch.stack(seen).mean())


def falling_rate(optimizer: Optimizer, steps: int, warm_up: float = 0.0) -> LRScheduler:
    """The rate rises over the first `warm_up` of the steps, then falls to zero, both in a line."""

    def factor(step: int) -> float:
        done = (step + 0.5) / steps
        return done / warm_up if done < warm_up else (1 - done) / (1 - warm_up)

    return LambdaLR(optimizer, factor)


@torch.no_grad()
def refit_batch_norm(network: nn.Module, batches: Iterator[tuple[Tensor, ...]]) -> None:
    """Sets BatchNorm's statistics to those of these inputs, without dropout.

    Averaged weights need this: the running statistics are those of the last epoch's weights.
    """
    network.eval()
    layers = [m for m in network.modules() if isinstance(m, nn.modules.batchnorm._BatchNorm)]
    for count, inputs in enumerate(batches if layers else (), 1):
        for layer in layers:
            layer.train().momentum = 1 / count
        network(*inputs)
    network.eval()
