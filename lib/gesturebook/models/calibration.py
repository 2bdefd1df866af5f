"""Turning scores into probabilities that are right about as often as they say."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax


def fit_inverse_temperature(
    scores: np.ndarray, codes: np.ndarray, default: float
) -> tuple[float, float]:
    """The factor that makes softmax(factor x held-out `scores`) likeliest, and the loss there.

    A class's only clip says nothing once held out; with no others, the result is `default`.
    """
    usable = np.bincount(codes)[codes] > 1
    if not usable.any():
        return default, 0.0
    scores, codes = scores[usable], codes[usable]
    # A faultless few must not earn certainty: as in Laplace's rule, one error is assumed.
    doubt = 1 / (len(codes) + 2)

    def loss(log_factor: float) -> float:
        logs = log_softmax(np.exp(log_factor) * scores, axis=1)
        return -(1 - doubt) * logs[np.arange(len(codes)), codes].mean() - doubt * logs.mean()

    best = minimize_scalar(loss, bounds=np.log(default) + np.array([-4, 3]), method="bounded")
    return float(np.exp(best.x)), float(best.fun)


def calibration_error(confidence: np.ndarray, right: np.ndarray) -> float:
    """The mean gap between confidence and accuracy, over ten equal ranges of confidence."""
    bins = np.minimum(10 * np.asarray(confidence), 9).astype(int)
    return float(np.abs(np.bincount(bins, np.subtract(confidence, right))).sum() / len(bins))
