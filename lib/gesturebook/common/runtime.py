"""Torch's device, random state and threads."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np
import psutil
import torch
from torch import Tensor


def pick_device(name: str | None) -> torch.device:
    return torch.device(name or ("cuda" if has_usable_gpu() else "cpu"))


@cache
def has_usable_gpu() -> bool:
    """A build of torch may see a card that it has no kernels for."""
    if not torch.cuda.is_available():
        return False
    try:
        torch.ones(2, device="cuda").sum().item()
    except RuntimeError as error:
        cause = str(error).partition("\n")[0]
        print(
            f"Using the CPU, as torch {torch.__version__} fails on the GPU: {cause}",
            file=sys.stderr,
        )
        return False
    return True


def memory_of(device: torch.device) -> int:
    """In bytes, whether free or not."""
    if device.type == "cuda":
        return torch.cuda.get_device_properties(device).total_memory
    return psutil.virtual_memory().total


@contextmanager
def explaining_lack_of_memory() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if not isinstance(error, torch.OutOfMemoryError) and "allocate memory" not in str(error):
            raise
        raise ValueError(
            "a batch does not fit into memory; shorten the clips, or lower batch_size"
        ) from error


def send(tensor: Tensor, device: torch.device) -> Tensor:
    """On the device without waiting for it, so that the next batch is made while it works."""
    pinned = tensor.pin_memory() if device.type == "cuda" else tensor
    return pinned.to(device, non_blocking=True)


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
