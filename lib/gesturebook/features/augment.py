"""Random changes to a batch (batch, time, channels), drawn once a clip."""

import torch
from torch import Tensor


def scale_and_shift(
    x: Tensor, point_dim: int | None, scale: Tensor | float, shift: Tensor | float
) -> Tensor:
    """Scales by 1 +- `scale` and moves by +- `shift` along each spatial axis.

    Channels that are not points have no axes: they get one scale and no shift.
    """
    axes = point_dim or 1
    factor, offset = 2 * torch.rand(2, len(x), 1, axes, device=x.device) - 1
    repeats = (1, 1, x.shape[2] // axes)
    offset *= shift if point_dim else 0
    return torch.addcmul(offset.repeat(repeats), x, (1 + scale * factor).repeat(repeats))
