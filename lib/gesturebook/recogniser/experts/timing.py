"""Resampling, smoothing and warping time, all as matrix products that ONNX can hold."""

from functools import cache

import numpy as np
import torch
from torch import Tensor

FINE = 64  # most views bring every clip to this many frames


def resample(x: Tensor, lengths: Tensor, by_path: float) -> Tensor:
    """FINE frames of each padded clip, spaced by distance (`by_path` of it) and by time."""
    x = torch.cat([x, x[:, -1:]], 1)  # so that a single frame has a step too
    steps = x[:, 1:] - x[:, :-1]
    distance = steps.square().sum(2).sqrt()
    moving = torch.ones_like(distance).cumsum(1) < lengths[:, None]
    spans = by_path * _shares(distance) + (1 - by_path) * _shares(moving.to(x.dtype))
    spans = _shares(spans)[:, None]
    starts = spans.cumsum(2) - spans
    done = ((torch.linspace(0, 1, FINE)[:, None] - starts) / spans.clamp(min=1e-7)).clamp(0, 1)
    return x[:, :1] + done @ steps


def resample_evenly(x: Tensor, lengths: Tensor, frames: int) -> Tensor:
    """So many frames of each padded clip, at equal times and without smoothing."""
    last = (lengths[:, None] - 1).to(x.dtype)
    places = torch.linspace(0, 1, frames) * last
    before, after = (
        x.gather(1, rows.long()[..., None].expand(-1, -1, x.shape[2]))
        for rows in (places.floor(), places.ceil().minimum(last))
    )
    return before + (places - places.floor())[..., None] * (after - before)


def _shares(amounts: Tensor) -> Tensor:
    return amounts / amounts.sum(1, keepdim=True).clamp(min=1e-30)


def blur(times: Tensor, width: float) -> Tensor:
    """Weights (..., time, FINE) that take a Gaussian mean around each of `times`, from 0 to 1."""
    apart = (times[..., None] - torch.linspace(0, 1, FINE)) / width
    return (-apart.square() / 2).clamp(min=-30).softmax(-1)


def random_times(batch: int, frames: int, crop: float, warp: float) -> Tensor:
    """Times from 0 to 1, trimmed by up to `crop` at each end and running at a wavering speed."""
    start, end, slow, quick = torch.rand(4, batch, 1)
    even = torch.linspace(0, 1, frames)
    wave = (2 * slow - 1) * torch.sin(torch.pi * even) + (quick - 0.5) * torch.sin(
        2 * torch.pi * even
    )
    return crop * start + (1 - crop * (start + end)) * (even + warp * wave / torch.pi)


def velocity(x: Tensor) -> Tensor:
    """Central differences along time, one-sided at the ends. `x` is (clip, time, ...)."""
    differences = _differences(int(x.shape[1]))
    return differences @ x if x.ndim == 3 else (differences @ x.flatten(2)).view_as(x)


@cache
def _differences(frames: int) -> Tensor:
    with torch.inference_mode(False):  # it may serve a training later
        return torch.from_numpy(np.gradient(np.eye(frames, dtype=np.float32), axis=0))
