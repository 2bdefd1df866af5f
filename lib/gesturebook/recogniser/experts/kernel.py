"""Shape: a kernel that compares two clips frame by frame, loosely in time.

K(a, b) sums exp(-gamma |a_s - b_t|^2 / 2) over frames s and t, weighted by a Gaussian in s - t.
Frames are described by their kernel with landmark frames (Nystrom's method), so that neither the
model nor a prediction grows with the training set.
"""

import numpy as np
import torch
from torch import Tensor

from gesturebook.recogniser.experts.base import Examples
from gesturebook.recogniser.experts.ridge import RidgeExpert, in_parts, solve
from gesturebook.recogniser.experts.timing import blur
from gesturebook.recogniser.experts.views import View
from gesturebook.speed.products import linear

MAX_LANDMARKS = 1024
_GAMMA, _TIME_WIDTH, _TIME_RANK, _RIDGE = 2.5, 0.25, 5, 0.02
SMOOTHING = blur(torch.linspace(0, 1, 24), 0.04)


class FrameKernel(RidgeExpert):
    frames: Tensor
    gamma: Tensor
    landmarks: Tensor
    time_basis: Tensor

    def __init__(self, share: float = 1) -> None:
        """It may take so large a `share` of the most landmarks."""
        super().__init__()
        self.share = share

    def features(self, view: View, prepared: Tensor) -> Tensor:
        return self._pooled(view(self.frames @ prepared)).flatten(1)

    def fit(self, view: View, examples: Examples) -> np.ndarray:
        self.frames, self.gamma, self.time_basis = SMOOTHING, torch.tensor(_GAMMA), _time_basis()
        x = view(self.frames @ examples.rows)
        frames = x.flatten(0, 1)
        self.landmarks = frames[torch.randperm(len(frames))[: round(self.share * MAX_LANDMARKS)]]
        among = self._kernel(self.landmarks).double() + 1e-3 * torch.eye(len(self.landmarks))
        whiten = torch.linalg.solve_triangular(
            torch.linalg.cholesky(among), torch.eye(len(among)).double(), upper=False
        ).float()
        z = linear(in_parts(self._pooled, x).flatten(0, 1), whiten).view(len(x), -1)
        scale = z.norm(dim=1).mean()
        z /= scale

        dual, held_out = solve(linear(z, z), examples, _RIDGE)
        self.weight = ((dual.T @ z).view(-1, len(whiten)) @ whiten / scale).view(dual.shape[1], -1)
        self.bias = dual.sum(0)
        return held_out

    def _kernel(self, frames: Tensor) -> Tensor:
        nearness = linear(frames, self.landmarks, -self.landmarks.square().sum(1) / 2)
        exponent = self.gamma * (nearness - frames.square().sum(1, keepdim=True) / 2)
        return exponent.clamp(-30, 0).exp()  # the floor keeps clear of slow, denormal numbers

    def _pooled(self, x: Tensor) -> Tensor:
        shape = -1, len(self.frames), len(self.landmarks)
        return self.time_basis @ self._kernel(x.flatten(0, 1)).view(shape)


def _time_basis() -> Tensor:
    """A few rows whose products give the Gaussian in s - t."""
    times = torch.arange(len(SMOOTHING)) / len(SMOOTHING)
    gaussian = (-(((times[:, None] - times) / _TIME_WIDTH) ** 2) / 2).exp()
    values, vectors = torch.linalg.eigh(gaussian)
    return (vectors[:, -_TIME_RANK:] * values[-_TIME_RANK:].sqrt()).T.contiguous()
