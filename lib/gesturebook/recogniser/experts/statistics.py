"""Energy and coordination: summary statistics of each feature, compared by a Gaussian kernel."""

from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from gesturebook.recogniser.experts.base import Examples
from gesturebook.recogniser.experts.ridge import RidgeExpert, even_scales, in_parts, sample, solve
from gesturebook.recogniser.experts.views import View
from gesturebook.speed.products import linear

_LAGS, _CORRELATED, _COMPONENTS = 6, 16, 64
_GAMMA, _RIDGE = 0.5, 0.02


class SummaryStatistics(RidgeExpert):
    scales: Tensor  # of the view's features
    stretches: Tensor  # (4, time): takes the means of the whole clip and of its thirds
    lags: Tensor
    signals: Tensor  # (feature, signal): what is correlated
    floors: Tensor  # added before a logarithm, so that stillness is no outlier
    centre: Tensor  # of the statistics
    gains: Tensor
    components: Tensor
    landmarks: Tensor  # the training clips

    def features(self, view: View, prepared: Tensor) -> Tensor:
        statistics = torch.cat(self._statistics(view, prepared), 1)
        return self._kernel(functional.linear(self._bounded(statistics), self.components))

    def fit(self, view: View, examples: Examples) -> np.ndarray:
        some = sample(examples, 128)
        self._fit_statistics(view(some))
        sizes = [block.shape[1] for block in self._statistics(view, some[:1])]
        z = in_parts(lambda x: torch.cat(self._statistics(view, x), 1), examples.rows)
        self.centre = z.mean(0)
        spreads = [block.sum().sqrt() for block in z.var(0).split(sizes)]  # each kind counts alike
        self.gains = 1 / torch.stack(spreads).clamp(min=1e-3).repeat_interleave(torch.tensor(sizes))

        z = self._bounded(z)
        *_, axes = torch.svd_lowrank(z, min(_COMPONENTS, *z.shape))
        self.components = axes.T.contiguous() / z.square().sum(1).mean().sqrt().clamp(min=1e-3)
        self.landmarks = linear(z, self.components)

        dual, held_out = solve(self._kernel(self.landmarks), examples, _RIDGE)
        self.weight, self.bias = dual.T.contiguous(), dual.sum(0)
        return held_out

    def _fit_statistics(self, features: Tensor) -> None:
        self.scales, (_, frames, width) = even_scales(features), features.shape
        x = features * self.scales
        thirds = functional.one_hot(3 * torch.arange(frames) // frames).T
        self.stretches = functional.normalize(torch.cat([torch.ones(1, frames), thirds]), 1)
        self.lags = torch.from_numpy(np.geomspace(1, frames / 3, _LAGS)).long().unique()
        moves = (x - x.mean(1, keepdim=True)).flatten(0, 1)
        if width > _CORRELATED:
            self.signals = torch.svd_lowrank(moves, _CORRELATED)[2].contiguous()
        else:
            self.signals = torch.eye(width)
        self.floors = 0.05 * self._amounts(x).mean(0) + 1e-3

    def _amounts(self, x: Tensor) -> Tensor:
        """Rows of spreads and of speeds by stretch, and one of acceleration."""
        means, steps = self.stretches @ x, x[:, 1:] - x[:, :-1]
        spreads = ((self.stretches @ x.square() - means.square()).clamp(min=0) + 1e-4).sqrt()
        speeds = self.stretches[:, 1:] @ steps.abs()
        accelerations = self.stretches[:1, 2:] @ (steps[:, 1:] - steps[:, :-1]).abs()
        return torch.cat([spreads, speeds, accelerations], 1)

    def _statistics(self, view: View, prepared: Tensor) -> list[Tensor]:
        x = view(prepared) * self.scales
        means, amounts = self.stretches @ x, self._amounts(x)
        logs = (amounts + self.floors).log()
        spread, speed, acceleration = logs[:, 0], logs[:, 4], logs[:, 8]
        logs = logs - logs.mean(2, keepdim=True) / 2  # people differ in their overall vigour
        moves, mean = x - means[:, :1], partial(torch.matmul, self.stretches[:1])
        unit = moves / (amounts[:, :1] + 0.02)
        echoes = [
            self.stretches[:1, lag:] @ (unit[:, lag:] * unit[:, :-lag])
            for lag in self.lags.tolist()
        ]
        signals = moves @ self.signals
        signals = signals / (mean(signals.square()) + 1e-3).sqrt()
        blocks = [
            *(means[:, :1], means[:, 1:], x.amax(1), x.amin(1)),
            *logs[:, :8].split([1, 3, 1, 3], 1),
            *(speed - spread, acceleration - speed, torch.cat(echoes, 1)),
            signals.transpose(1, 2) @ signals,
        ]
        return [block.flatten(1) for block in blocks]

    def _bounded(self, statistics: Tensor) -> Tensor:
        return ((statistics - self.centre) * self.gains).tanh()

    def _kernel(self, z: Tensor) -> Tensor:
        nearness = linear(z, self.landmarks, -self.landmarks.square().sum(1) / 2)
        return (2 * _GAMMA * (nearness - z.square().sum(1, keepdim=True) / 2)).clamp(-30, 0).exp()
