"""The switches of the tuned paths: `GESTUREBOOK_TUNED` and `GESTUREBOOK_BFLOAT16`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

import torch

_TUNED: ContextVar[bool] = ContextVar("tuned")
_BFLOAT16: ContextVar[bool] = ContextVar("bfloat16")


def is_tuned() -> bool:
    return _TUNED.get(os.environ.get("GESTUREBOOK_TUNED") != "0")


def wants_bfloat16() -> bool:
    return _BFLOAT16.get(os.environ.get("GESTUREBOOK_BFLOAT16") == "1")


def product_type() -> torch.dtype:
    """Of the operands of a tuned GRU's products, while it trains on the CPU."""
    return torch.bfloat16 if wants_bfloat16() and is_tuned() and has_bfloat16() else torch.float32


@cache
def has_bfloat16() -> bool:
    """Whether the processor multiplies it natively. Elsewhere it is slower than float32."""
    return (
        torch.backends.cpu.get_cpu_capability() == "AVX512"
        and torch.cpu._is_avx512_bf16_supported()
    )


def use_tuned(on: bool) -> Any:
    """Within `use_tuned(False)`, the models run on stock PyTorch alone."""
    return _set(_TUNED, on)


def use_bfloat16(on: bool) -> Any:
    """Mixed precision, if the processor has it. Weights, states and sums stay float32."""
    return _set(_BFLOAT16, on)


@contextmanager
def _set(switch: ContextVar[bool], on: bool) -> Iterator[None]:
    token = switch.set(on)
    try:
        yield
    finally:
        switch.reset(token)
