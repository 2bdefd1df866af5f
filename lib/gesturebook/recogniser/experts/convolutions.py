"""Rhythm and texture: how often each of many random filters exceeds a level, wherever in the clip.

The idea is MiniRocket's (Dempster et al., 2021). Here the filters run on a view's features.
"""

from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from gesturebook.recogniser.experts.base import Examples
from gesturebook.recogniser.experts.ridge import RidgeExpert, even_scales, in_parts, sample, solve
from gesturebook.recogniser.experts.views import View
from gesturebook.speed.products import linear

_DILATIONS, _FILTERS, _LEVELS = 6, 80, 4  # filters a dilation, and levels a filter
_TAPS, _MOST_FRAMES, _RIDGE = 9, 256, 0.2


class RandomConvolutions(RidgeExpert):
    mixtures: Tensor  # (dilation and filter, feature): the signal that each filter runs on
    taps: Tensor  # (dilation, filter, 1, 1, tap)
    dilations: Tensor
    stride: Tensor  # long clips are thinned out
    levels: Tensor  # (level, dilation and filter)

    def features(self, view: View, prepared: Tensor) -> Tensor:
        responses = self._responses(view, prepared)[:, :, None]
        return (responses > self.levels).float().mean(1).flatten(1)

    def fit(self, view: View, examples: Examples) -> np.ndarray:
        some, frames = sample(examples, 32), examples.rows.shape[1]
        self.stride = torch.tensor(stride := -(-frames // _MOST_FRAMES))
        widest = max(1, (frames // stride - 1) / (_TAPS - 1))
        self.dilations = torch.from_numpy(np.geomspace(1, widest, _DILATIONS)).long()
        self.mixtures = _sparse_signs(len(view.mean)) * even_scales(view(some))
        doubled = torch.rand(_DILATIONS, _FILTERS, 1, 1, _TAPS).argsort() < _TAPS // 3
        self.taps = torch.where(doubled, 2.0, -1.0)  # they sum to zero
        self.levels = _random_quantiles(self._responses(view, some))

        z = in_parts(partial(self.features, view), examples.rows)
        z -= (mean := z.mean(0))
        variance = z.square().sum(1).mean().clamp(min=1e-3)
        dual, held_out = solve(linear(z, z) / variance, examples, _RIDGE)
        self.weight = dual.T @ z / variance
        self.bias = dual.sum(0) - self.weight @ mean
        return held_out

    def _responses(self, view: View, prepared: Tensor) -> Tensor:
        """(clip, time, dilation and filter)."""
        signals = linear(view(prepared[:, :: int(self.stride)]), self.mixtures).transpose(1, 2)
        parts = signals[:, :, None].split(self.taps.shape[1], 1)
        responses = [
            functional.conv2d(
                part, taps, padding=(0, _TAPS // 2 * step), dilation=step, groups=len(taps)
            )
            for part, taps, step in zip(parts, self.taps, self.dilations.tolist(), strict=True)
        ]
        return torch.cat(responses, 1)[:, :, 0].transpose(1, 2).contiguous()


def _sparse_signs(n_features: int) -> Tensor:
    """Each row adds or subtracts one to nine of the features, and more often few."""
    rows = _DILATIONS * _FILTERS
    counts = ((min(n_features, 9) + 1) ** torch.rand(rows, 1)).long()
    return (torch.rand(rows, n_features).argsort() < counts) * torch.randn(rows, n_features).sign()


def _random_quantiles(responses: Tensor) -> Tensor:
    """For each filter, levels from low to high, each from a random clip."""
    clips, frames, filters = responses.shape
    shares = (torch.arange(_LEVELS)[:, None] + torch.rand(_LEVELS, filters)) / _LEVELS
    ranks = (shares * (frames - 1)).long()
    ordered, chosen = responses.sort(1).values, torch.randint(clips, shares.shape)
    levels = ordered[chosen, ranks, torch.arange(filters)]
    # A still stretch gives the same response throughout; rounding must not decide its side.
    return levels + 0.01 * (responses.std((0, 1)) + 0.01) * torch.randn(shares.shape).sign()
