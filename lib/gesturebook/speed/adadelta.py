"""ADADELTA (Zeiler, 2012) in fewer passes over memory than `torch.optim.Adadelta` makes."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from gesturebook.speed.switch import is_tuned


def adadelta(parameters: Iterable[Tensor], rho: float, eps: float) -> torch.optim.Optimizer:
    kind: Any = Adadelta if is_tuned() else torch.optim.Adadelta
    return kind(parameters, rho=rho, eps=eps)


class Adadelta(torch.optim.Optimizer):
    """At batch 100, torch's own step takes longer than the hybrid MLP's matrix products."""

    def __init__(self, parameters: Iterable[Tensor], rho: float, eps: float) -> None:
        super().__init__(parameters, {"lr": 1.0, "rho": rho, "eps": eps})

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            rho, eps = group["rho"], group["eps"]
            parameters = [p for p in group["params"] if p.grad is not None]
            for parameter in parameters:
                # Both running means are kept with eps already added.
                for name in {"gradients", "updates"} - self.state[parameter].keys():
                    self.state[parameter][name] = torch.full_like(parameter, eps)
            steps = [p.grad for p in parameters]
            gradients = [self.state[p]["gradients"] for p in parameters]
            updates = [self.state[p]["updates"] for p in parameters]
            _add_squares(gradients, steps, rho, eps)
            ratios = torch._foreach_div(updates, gradients)
            torch._foreach_rsqrt_(ratios)
            torch._foreach_div_(steps, ratios)
            _add_squares(updates, steps, rho, eps)
            torch._foreach_sub_(parameters, steps, alpha=group["lr"])


def _add_squares(means: list[Tensor], values: list[Tensor], rho: float, eps: float) -> None:
    """On a GPU, each of these calls is one kernel for all the tensors."""
    torch._foreach_mul_(means, rho)
    torch._foreach_add_(means, (1 - rho) * eps)
    torch._foreach_addcmul_(means, values, values, 1 - rho)
