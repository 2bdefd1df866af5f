"""An `nn.GRU` layer over packed sequences, with a hand-written backward pass for the CPU.

Autograd through `nn.GRU` makes a small weight-gradient product at every time step. Here only the
recurrence stays in the time loop; all other products are made once, for all frames together.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from gesturebook.speed.products import linear, repeated_linear, round_rows, weight_gradient
from gesturebook.speed.switch import product_type


def run_gru(frames: Tensor, batch_sizes: Tensor, weights: Sequence[Tensor]) -> Tensor:
    """The states of a one-layer GRU for `frames`, both in the row order of a `PackedSequence`."""
    trains = torch.is_grad_enabled() and frames.dtype == torch.float32
    operands = product_type() if trains else frames.dtype
    return _PackedGRU.apply(frames, batch_sizes.tolist(), operands, *weights)


class _PackedGRU(torch.autograd.Function):
    """Gates are in torch's order: reset r, update z, candidate n."""

    @staticmethod
    def forward(
        ctx: Any, x: Tensor, sizes: list[int], operands: torch.dtype, *weights: Tensor
    ) -> Tensor:
        """Products take `operands` of that type. All else keeps the type of `x`."""
        w_x, w_h, b_x, b_h = (weight.to(operands) for weight in weights)
        width, kind, rows = w_h.shape[1], x.dtype, len(x)
        # Rows past the last step stay out of the time loop, and have no gradient.
        x = _padded([x.to(operands)], rows if sizes[0] == sizes[-1] else round_rows(rows))
        recur = repeated_linear(w_h, b_h, sizes[0])
        gates = linear(x, w_x, b_x).to(kind)  # each step overwrites its rows with the gates' values
        states = gates.new_empty(len(x), width)
        recurrent_n = torch.empty_like(states)

        h, minus_one = gates.new_zeros(sizes[0], width), gates.new_full((), -1)
        columns = (gates[:, : 2 * width], *gates.chunk(3, 1), recurrent_n, states)
        for size, rz, r, z, n, h_n, out in zip(sizes, *_by_step(columns, sizes), strict=True):
            h = h[:size]
            from_h = recur(h)
            rz.add_(from_h[:, : 2 * width]).sigmoid_()
            n.addcmul_(r, h_n.copy_(from_h[:, 2 * width :]))
            # tanh(n) = 2 sigmoid(2n) - 1, and torch's sigmoid can be ten times as fast as its tanh.
            torch.add(minus_one, n.add_(n).sigmoid_(), alpha=2, out=n)
            h = torch.lerp(n, h, z, out=out)

        ctx.sizes = sizes
        ctx.save_for_backward(x, w_x, w_h, gates, recurrent_n, states)
        return states[:rows]

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, grad_states: Tensor) -> tuple[Tensor | None, ...]:
        x, w_x, w_h, gates, recurrent_n, states = ctx.saved_tensors
        sizes = ctx.sizes
        width, rows = w_h.shape[1], len(grad_states)
        recur = repeated_linear(w_h.T, None, sizes[0])
        previous = _previous_states(states, sizes)
        grad_gates = torch.empty_like(gates)
        grad_n = torch.empty_like(states)
        grad_gates[rows:], grad_n[rows:] = 0, 0
        tanh_grad = torch.ops.aten.tanh_backward.grad_input
        sigmoid_grad = torch.ops.aten.sigmoid_backward.grad_input

        carried = states.new_zeros(sizes[0], width)
        columns = (grad_states, previous, recurrent_n, *gates.chunk(3, 1))
        columns += (grad_gates, *grad_gates.chunk(3, 1), grad_n)
        steps = list(zip(sizes, *_by_step(columns, sizes), strict=True))
        for size, d_out, h, h_n, r, z, n, d_gates, d_r, d_z, d_h_n, d_n in reversed(steps):
            d_h = carried[:size].add_(d_out)
            sigmoid_grad(torch.sub(h, n).mul_(d_h), z, grad_input=d_z)
            tanh_grad(torch.addcmul(d_h, d_h, z, value=-1), n, grad_input=d_n)
            sigmoid_grad(d_n * h_n, r, grad_input=d_r)
            torch.mul(d_n, r, out=d_h_n)
            torch.addcmul(recur(d_gates), d_h, z, out=d_h)

        grad_b_h, grad_gates = grad_gates[:rows].sum(0), grad_gates.to(x)
        grad_w_h = weight_gradient(grad_gates, previous.to(x))
        # The input's gradient differs from the state's only in that r does not scale its n part.
        grad_gates[:, 2 * width :] = grad_n
        grad_b_x = torch.cat([grad_b_h[: 2 * width], grad_n[:rows].sum(0)])
        grad_x = linear(grad_gates, w_x.T)[:rows].to(states) if ctx.needs_input_grad[0] else None
        return grad_x, None, None, weight_gradient(grad_gates, x), grad_w_h, grad_b_x, grad_b_h


def _by_step(columns: tuple[Tensor, ...], sizes: list[int]) -> list[tuple[Tensor, ...]]:
    return [column[: sum(sizes)].split_with_sizes(sizes) for column in columns]


def _previous_states(states: Tensor, sizes: list[int]) -> Tensor:
    start = states.new_zeros(sizes[0], states.shape[1])
    steps = zip(*_by_step((states,), sizes), sizes[1:], strict=False)
    return _padded([start, *(h[:size] for h, size in steps)], len(states))


def _padded(parts: list[Tensor], rows: int) -> Tensor:
    """The parts one under another, and then zeros up to so many rows."""
    if spare := rows - sum(map(len, parts)):
        parts = [*parts, parts[0].new_zeros(spare, parts[0].shape[1])]
    return torch.cat(parts) if len(parts) > 1 else parts[0]
