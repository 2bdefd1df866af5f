"""How much each expert counts: the weights under which the held-out scores are likeliest."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from gesturebook.models.calibration import calibration_error
from gesturebook.recogniser.experts.base import Expert

_PULL = 15.0  # of the usual shares, against the log likelihood of the clips
_LEAST_SHARE = 0.08


@dataclass(frozen=True)
class Member:
    kind: str
    view: str
    expert: Expert
    weight: float = 1.0


@dataclass(frozen=True)
class HeldOut:
    """Some training clips' indices, and their logits by experts that had not seen them."""

    clips: np.ndarray
    logits: np.ndarray

    def subset(self, chosen: np.ndarray) -> "HeldOut":
        return HeldOut(self.clips[chosen], self.logits[chosen])

    def figures(self, codes: np.ndarray) -> dict[str, float]:
        """`codes` are those of all training clips."""
        logs, codes = log_softmax(self.logits, axis=1), codes[self.clips]
        right = logs.argmax(1) == codes
        return {
            "clips": len(codes),
            "loss": float(-logs[np.arange(len(codes)), codes].mean()),
            "accuracy": float(right.mean()),
            "calibration_error": calibration_error(np.exp(logs.max(1)), right),
        }


def weighted(members: list[Member], weights: np.ndarray) -> list[Member]:
    """Without those that have no weight."""
    return [replace(m, weight=float(w)) for m, w in zip(members, weights, strict=True) if w]


def weigh(scores: np.ndarray, codes: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """Weights for `scores` (clip, class, expert). An expert with too small a share gets none.

    `usual` has the weights to expect. With few clips they stay near.
    """
    kept = np.ones(len(usual), bool)
    while True:
        weights = np.zeros(len(usual))
        expected = usual[kept] / usual[kept].sum() * usual.sum()
        weights[kept] = _likeliest(scores[..., kept], codes, expected)
        weakest = np.flatnonzero(kept)[weights[kept].argmin()]
        if weights[weakest] >= _LEAST_SHARE * weights.sum():
            return weights
        kept[weakest] = False


def _likeliest(scores: np.ndarray, codes: np.ndarray, usual: np.ndarray) -> np.ndarray:
    # A faultless few must not earn certainty: as in Laplace's rule, one error is assumed.
    doubt, n_classes = 1 / (len(codes) + 2), scores.shape[1]
    targets = (1 - doubt) * np.eye(n_classes)[codes] + doubt / n_classes

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logs, total = log_softmax(scores @ weights, axis=1), weights.sum()
        shares, growth = weights / total, np.log(total / usual.sum())
        change = shares - usual / usual.sum()
        gradient = np.einsum("nc,nce->e", np.exp(logs) - targets, scores)
        gradient += (2 * _PULL * (change - change @ shares) + growth) / total
        return -(targets * logs).sum() + _PULL * change @ change + growth**2 / 2, gradient

    return minimize(loss, usual, jac=True, bounds=[(1e-6, None)] * len(usual)).x
