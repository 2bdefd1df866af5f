"""Matrix products on the CPU, by the fastest route that torch has.

`torch.mm` calls MKL, which leaves the AVX-512 units of AMD processors half idle. oneDNN, also
part of torch, fills them. Torch reaches it for float32 only through its compiler's operators.
"""

import timeit
from collections.abc import Callable
from functools import cache, reduce
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from gesturebook.common.runtime import using_threads
from gesturebook.speed.switch import has_bfloat16, is_tuned

_ROWS_IN_CACHE = 512
_EXACT_ROWS = 64  # oneDNN's cache holds a kernel for every count up to here


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`x @ weight.T + bias`, outside autograd."""
    if _suits_onednn(weight):
        return torch.ops.mkldnn._linear_pointwise.default(x, weight, bias, "none", [], "")
    return functional.linear(x, weight, bias)


def repeated_linear(weight: Tensor, bias: Tensor | None, rows: int) -> Callable[[Tensor], Tensor]:
    """`linear` for a weight that meets many inputs of up to `rows` rows, laid out once.

    A weight of bfloat16 takes and gives float32.
    """
    product = _laid_out(weight, bias, rows)
    return (lambda x: product(x.bfloat16()).float()) if weight.dtype == torch.bfloat16 else product


def _laid_out(weight: Tensor, bias: Tensor | None, rows: int) -> Callable[[Tensor], Tensor]:
    if rows == 1 or not _suits_onednn(weight):
        return lambda x: functional.linear(x, weight, bias)
    packed = torch.ops.mkldnn._reorder_linear_weight(weight, rows)
    onednn = torch.ops.mkldnn._linear_pointwise.default

    def product(x: Tensor) -> Tensor:
        rows = len(x)
        if rows <= _EXACT_ROWS or not (spare := round_rows(rows) - rows):
            return onednn(x, packed, bias, "none", [], "")
        return onednn(functional.pad(x, (0, 0, 0, spare)), packed, bias, "none", [], "")[:rows]

    return product


def round_rows(rows: int) -> int:
    """Up to a sixteenth more, so that the batches of a training share a few shapes.

    oneDNN compiles and keeps a kernel for each shape. A new one at every step costs a tenth of
    the time, and those that are kept split the heap into gigabytes of holes.
    """
    grain = 2 ** max(0, rows.bit_length() - 5) if has_onednn() else 1
    return rows + -rows % grain


def weight_gradient(grad_output: Tensor, x: Tensor) -> Tensor:
    """`grad_output.T @ x`, in float32 at least."""
    if x.dtype == torch.bfloat16:  # whose products add up in float32, and round only the result
        return (grad_output.T @ x).float()
    if not _suits_onednn(x):
        return grad_output.T @ x
    # oneDNN copies a transposed left operand, so that place goes to the narrower matrix.
    blocks = zip(x.split(_ROWS_IN_CACHE), grad_output.split(_ROWS_IN_CACHE), strict=True)
    return reduce(Tensor.add_, (linear(a.T, b.T) for a, b in blocks)).T


def trainable_linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`functional.linear`, with gradients."""
    if bias is None or weight.ndim != 2 or x.ndim < 2 or not (x.numel() and _suits_onednn(weight)):
        return functional.linear(x, weight, bias)
    return _Linear.apply(x.flatten(0, -2), weight, bias).unflatten(0, x.shape[:-1])


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        ctx.save_for_backward(x, weight)
        return linear(x, weight, bias)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, Tensor, Tensor]:
        x, weight = ctx.saved_tensors
        grad = grad.contiguous()
        grad_x = linear(grad, weight.T) if ctx.needs_input_grad[0] else None
        # In the weight's own layout, or autograd would transpose it.
        grad_weight = (
            weight_gradient(x, grad).T if weight.is_contiguous() else weight_gradient(grad, x)
        )
        return grad_x, grad_weight, grad.sum(0)


@cache
def has_onednn() -> bool:
    wide = torch.backends.cpu.get_cpu_capability() == "AVX512"
    return wide and hasattr(torch.ops.mkldnn, "_linear_pointwise")


def _suits_onednn(operand: Tensor) -> bool:
    return (
        has_onednn()
        and is_tuned()
        and (operand.dtype == torch.float32 or (operand.dtype == torch.bfloat16 and has_bfloat16()))
        and operand.is_cpu
        and not torch.jit.is_tracing()
    )


def product_rate(threads: int, product: Callable[[Tensor, Tensor], Tensor] = linear) -> float:
    """Floating-point operations a second in a large float32 product, at best."""
    matrix = torch.ones(1536, 1536)
    with using_threads(threads):
        seconds = min(timeit.repeat(lambda: product(matrix, matrix), number=1, repeat=4))
    return 2 * len(matrix) ** 3 / seconds
