"""An epoch of the hybrid MLP at the paper's batch of 100, on one thread, as folds run."""

import numpy as np
import pandas as pd

from gesturebook.common.runtime import using_threads
from gesturebook.models.hybrid_estimators import HybridMLP
from gesturebook.speed.benchmark.timing import Setup, peak_rate, random_clips, share_of_peak

_FEATURES, _CLASSES = 33, 65


@using_threads(1)
def measure(setup: Setup) -> pd.DataFrame:
    X = random_clips(np.full(2 * _CLASSES, 2 if setup.brief else 100), _FEATURES)
    frames, rows = sum(map(len, X)), []
    for weight in (0.0, 0.5):
        model = HybridMLP(reconstruction=weight, epochs=2, device="cpu")
        seconds, peaks = [], []
        for _ in range(setup.rounds):
            seconds.append(model.fit(X, np.arange(len(X)) % _CLASSES).history_[-1]["seconds"])
            peaks.append(peak_rate(1))
        tied = np.dot([_FEATURES, *model.hidden[:-1]], model.hidden)
        weights = tied * (2 if weight else 1) + model.hidden[-1] * _CLASSES
        speed = frames / float(np.median(seconds))
        row = {"λ": f"{weight:g}", "frames/s": round(speed)}
        rows.append(row | share_of_peak(6 * weights * speed, peaks))
    return pd.DataFrame(rows)
