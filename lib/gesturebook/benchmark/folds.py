"""The same folds through the runner on one core and on two, starting the workers included."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from sklearn.model_selection import GroupKFold

from gesturebook.benchmark.timing import Setup, seconds_of
from gesturebook.datasets import catalog
from gesturebook.evaluation import runner
from gesturebook.evaluation.experiment import Experiment
from gesturebook.models.deepgru_classifier import DeepGRUClassifier


def measure(setup: Setup) -> pd.DataFrame:
    experiment = Experiment("timing", catalog.generate("utkinect"), GroupKFold(4))
    model = DeepGRUClassifier(
        point_dim=3, widths=setup.widths, epochs=1 if setup.brief else 40, device="cpu"
    )
    with TemporaryDirectory() as folder:
        run = partial(runner.run, [experiment], {"deepgru": model}, Path(folder))
        one, two = (seconds_of(partial(run, workers=workers)) for workers in (1, 2))
    row = {"one core, s": one, "two cores, s": two, "speed-up": one / two}
    return pd.DataFrame([row]).round(2)
