"""The switches of the tuned paths: `GESTUREBOOK_TUNED` and `GESTUREBOOK_BFLOAT16`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

import torch
from torch import nn

_TUNED: ContextVar[bool] = ContextVar("tuned")
_BFLOAT16: ContextVar[bool] = ContextVar("bfloat16")
_MIXING = ContextVar("mixing", default=False)
_MIXED = ContextVar("mixed", default=False)
_WIDE = 256  # units; in narrower GRUs the conversions cost about what the products save


def is_tuned() -> bool:
    return _TUNED.get(os.environ.get("GESTUREBOOK_TUNED") != "0")


def use_tuned(on: bool) -> Any:
    """Within `use_tuned(False)`, the models run on stock PyTorch alone."""
    return _set(_TUNED, on)


def allows_bfloat16() -> bool:
    return _BFLOAT16.get(os.environ.get("GESTUREBOOK_BFLOAT16") != "0")


@contextmanager
def use_bfloat16(on: bool) -> Iterator[None]:
    """Within `use_bfloat16(False)`, `mixed_precision` does nothing."""
    with _set(_BFLOAT16, on), _set(_MIXED, False):
        yield


def mixed_precision(network: nn.Module) -> Any:
    """Within it, a wide network's tuned GRUs train with bfloat16 products, if the CPU has them.

    Weights, states and sums stay float32.
    """
    layers = [layer for layer in network.modules() if isinstance(layer, nn.GRU)]
    wide = any(layer.hidden_size >= _WIDE for layer in layers)
    return _set(_MIXING, wide and allows_bfloat16() and has_bfloat16())


def product_type() -> torch.dtype:
    """For the operands of a GRU that is about to train on the CPU."""
    if not _MIXING.get():
        return torch.float32
    _MIXED.set(True)
    return torch.bfloat16


def has_used_bfloat16() -> bool:
    """Since `use_bfloat16` was entered."""
    return _MIXED.get()


@cache
def has_bfloat16() -> bool:
    """Whether the processor multiplies it natively. Elsewhere it is slower than float32."""
    return (
        torch.backends.cpu.get_cpu_capability() == "AVX512"
        and torch.cpu._is_avx512_bf16_supported()
    )


@contextmanager
def _set(switch: ContextVar[bool], on: bool) -> Iterator[None]:
    token = switch.set(on)
    try:
        yield
    finally:
        switch.reset(token)
