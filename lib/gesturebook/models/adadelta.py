"""ADADELTA (Zeiler, 2012) in fewer passes over memory than `torch.optim.Adadelta` makes."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor


class Adadelta(torch.optim.Optimizer):
    """At batch 100, torch's own step takes longer than the hybrid MLP's matrix products."""

    def __init__(self, parameters: Iterable[Tensor], rho: float = 0.99, eps: float = 1e-6) -> None:
        super().__init__(parameters, {"rho": rho, "eps": eps})

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            rho, eps = group["rho"], group["eps"]
            for parameter in (p for p in group["params"] if p.grad is not None):
                # Both running means are kept with eps already added.
                state = self.state[parameter]
                if not state:
                    state.update(
                        gradients=torch.full_like(parameter, eps),
                        updates=torch.full_like(parameter, eps),
                    )
                floor = parameter.new_full((), eps)
                gradients, updates, gradient = state["gradients"], state["updates"], parameter.grad
                gradients.lerp_(floor, 1 - rho).addcmul_(gradient, gradient, value=1 - rho)
                update = gradient.div_(torch.div(updates, gradients).rsqrt_())
                updates.lerp_(floor, 1 - rho).addcmul_(update, update, value=1 - rho)
                parameter.sub_(update)
