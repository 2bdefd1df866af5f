"""Z-scoring that survives constant channels."""

import torch
from torch import Tensor


def mean_and_scale(frames: Tensor) -> tuple[Tensor, Tensor]:
    """Each channel's mean and deviation. A channel that barely moves is not blown up."""
    deviation, mean = torch.std_mean(frames, 0, correction=0)
    moving = deviation > 1e-6 * mean.abs()
    if not moving.any():
        return mean, torch.ones_like(mean)
    typical = deviation[moving].median()
    return mean, torch.where(moving, deviation.maximum(0.01 * typical), typical)
