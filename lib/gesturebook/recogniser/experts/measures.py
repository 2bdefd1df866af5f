"""Speed, size and place, which the views take out. They settle only classes that look alike."""

from itertools import combinations

import numpy as np
import torch
from scipy import stats
from torch import Tensor
from torch.nn import functional

from gesturebook.recogniser.experts.base import Fitted

# Classes are so many deviations apart: by the other experts' held-out scores, and by a measure.
_LOOK_ALIKE, _CLEARLY_APART, _MOST_APART = 5.0, 3.0, 8.0
_NEAR = 0.3  # of the lead over the least like class
_CHANCE = 0.02  # that any measure which is noise passes for a difference
_LEAST_CLIPS = 3
_MOST_LEAD = 2.5  # of the other experts within a pair, where much of it is noise
_TAILS = 4  # degrees of freedom; a clip far from both classes speaks for neither


def measure(x: Tensor, lengths: Tensor, point_dim: int | None) -> Tensor:
    """The logarithms of duration, extent, speed and frequency; for points, of size; and place."""
    frames = lengths[:, None].to(x.dtype)
    shares = (torch.ones_like(x[:, :, 0]).cumsum(1) <= frames) / frames  # none for padding
    mean = shares[:, None] @ x
    extent = (shares * (x - mean).square().sum(2)).sum(1, keepdim=True).sqrt()
    steps = x - torch.cat([x[:, :1], x[:, :-1]], 1)
    speed = steps.square().sum(2).sqrt().sum(1, keepdim=True) / frames
    logs = (torch.cat([frames, extent, speed], 1) + 1e-12).log()
    measures = [logs, logs[:, 2:] - logs[:, 1:2]]
    if point_dim:
        points = mean.reshape(x.shape[0], -1, point_dim)
        place = points.mean(1, keepdim=True)
        size = (points - place).flatten(1).square().mean(1, keepdim=True).sqrt()
        measures += [(size + 1e-12).log(), place[:, 0]]
    return torch.cat(measures, 1)


class TieBreaker(Fitted):
    """Each class of a pair of look-alikes is a t distribution in the measure that parts them."""

    scales: Tensor  # (side of a pair, measure): zero but for that measure
    offsets: Tensor
    owners: Tensor  # (side of a pair, class)

    def forward(self, measures: Tensor, logits: Tensor) -> Tensor:
        """What to add to the logits. It moves probability within a pair, and never out of it."""
        deviations = functional.linear(measures, self.scales, self.offsets)
        odds = _less_rivals(-(_TAILS + 1) / 2 * (1 + deviations.square() / _TAILS).log())
        lead = _less_rivals(functional.linear(logits, self.owners)).clamp(-30, 30)
        settled = lead.clamp(-_MOST_LEAD, _MOST_LEAD) + odds
        change = functional.softplus(-lead) - functional.softplus(-settled)
        gains = (change.clamp(min=0)[..., None] * self.owners).amax(1)
        return gains + change.clamp(max=0) @ self.owners

    def fit(self, measures: np.ndarray, codes: np.ndarray, held_out: np.ndarray) -> bool:
        """`held_out` has the other experts' logits. Returns whether there is any pair."""
        members = {c: codes == c for c in np.unique(codes) if (codes == c).sum() >= _LEAST_CLIPS}
        pairs = _look_alikes({code: held_out[own] for code, own in members.items()})
        values = {code: measures[own].astype(float) for code, own in members.items()}
        variances, sides = [own.var(0, ddof=1) for own in values.values()], []
        typical = np.median(variances, axis=0) if pairs else np.zeros(0)
        for (a, b), by_others in pairs.items():
            apart, spread, chance = _t_test(values[a], values[b], typical, len(members))
            best, needed = apart.argmax(), max(_CLEARLY_APART, 1.3 * by_others)
            if apart[best] > needed and chance[best] * len(pairs) * len(apart) < _CHANCE:
                scales = np.eye(len(apart))[best] / spread[best]
                sides += [(scales, -scales @ values[code].mean(0), code) for code in (a, b)]
        if sides:
            scales, offsets, owners = map(np.array, zip(*sides, strict=True))
            self.scales, self.offsets = torch.tensor(scales).float(), torch.tensor(offsets).float()
            self.owners = torch.eye(held_out.shape[1])[owners.tolist()]
        return bool(sides)


def _less_rivals(values: Tensor) -> Tensor:
    """From each side's value, that of the other side of its pair is taken."""
    return values - values.view(-1, int(values.shape[1]) // 2, 2).flip(2).flatten(1)


def _look_alikes(logits: dict[int, np.ndarray]) -> dict[tuple[int, int], float]:
    """The pairs of near rivals that these logits barely part, with the deviations between them."""
    leads = {code: own[:, [code]] - own for code, own in logits.items()}
    widest = {code: own.mean(0).max() for code, own in leads.items()}
    pairs = {}
    for a, b in combinations(leads, 2):
        first, second = leads[a][:, b], leads[b][:, a]
        gap, spread = first.mean() + second.mean(), np.sqrt(np.mean([first.var(), second.var()]))
        near = gap < max(_NEAR * (widest[a] + widest[b]), 3 * spread) or len(leads) == 2
        if near and (apart := gap / (1.2 * spread + 0.3)) < _LOOK_ALIKE:
            pairs[a, b] = apart
    return pairs


def _t_test(
    a: np.ndarray, b: np.ndarray, typical: np.ndarray, n_classes: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """By measure: the deviations between the classes, a deviation to use, and the p-value."""
    borrowed = min(n_classes - 2, 4)  # few clips say little of a variance, so other classes help
    freedom = len(a) + len(b) - 2 + borrowed
    own = (len(a) * a.var(0) + len(b) * b.var(0)) / (freedom - borrowed)
    variance = own + borrowed / freedom * (np.minimum(typical, 4 * own) - own)
    gap = np.abs(a.mean(0) - b.mean(0))
    spread = np.sqrt(variance) + 1e-4 * np.abs(a).mean(0) + 1e-12  # rounding is no difference
    chance = stats.t.sf(gap / spread / (1 / len(a) + 1 / len(b)) ** 0.5, freedom)
    return gap / spread, np.maximum(spread, gap / _MOST_APART), chance
