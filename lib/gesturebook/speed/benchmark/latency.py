"""One gesture of 59 frames, from raw frames to its label; on the CPU unless a GPU is named."""

from collections.abc import Callable
from functools import partial
from importlib.util import find_spec

import numpy as np
import pandas as pd
import torch

from gesturebook.common.errors import MissingDataError
from gesturebook.common.runtime import has_usable_gpu
from gesturebook.datasets import catalog
from gesturebook.models.baselines.minirocket import MiniRocket
from gesturebook.recogniser.classifier import GestureClassifier
from gesturebook.recogniser.ensemble.fitting import NETWORKS_FROM
from gesturebook.speed.benchmark.timing import Setup, interleaved
from gesturebook.speed.switch import use_tuned

_FRAMES = 59  # the mean in SHREC'17


# The values of weights do not change the time, unless they decide which experts are kept.
_barely_trained = partial(GestureClassifier, point_dim=3, epochs=1, random_state=0)


def measure(setup: Setup) -> pd.DataFrame:
    X, y = _training_set(setup.brief)
    clip = X[0][np.linspace(0, len(X[0]) - 1, _FRAMES).astype(int)]
    one_of_each = np.unique(y, return_index=True)[1]
    few = [X[i] for i in one_of_each], y[one_of_each]
    paper = _barely_trained("deepgru", device="cpu").fit(*few)
    trained = partial(_barely_trained, epochs=1 if setup.brief else None)
    models = {"deepgru": paper} | {name: trained(name).fit(X, y) for name in ("auto", "kernel")}
    if has_usable_gpu():
        on_gpu = _barely_trained("deepgru", device="cuda").fit(*few)
        models[f"deepgru, {torch.cuda.get_device_name()}"] = on_gpu
    peers = {"minirocket": MiniRocket().fit(X, y)} if find_spec("aeon") else {}
    calls: dict[str, Callable[[], object]] = {"plain baseline": partial(_plain(paper), clip)}
    calls |= {name: partial(model.predict, [clip]) for name, model in (models | peers).items()}
    first = interleaved(calls, rounds=1)
    later = interleaved(calls, rounds=setup.rounds**2, repeats=10 * setup.rounds)
    return pd.DataFrame(
        {
            "method": name,
            "first call, ms": round(1e3 * first[name]),
            "later calls, ms": round(1e3 * seconds, 2),
            "speed-up": round(later["plain baseline"] / seconds, 1),
        }
        for name, seconds in later.items()
    )


def _training_set(brief: bool) -> tuple[list[np.ndarray], np.ndarray]:
    """SHREC'17's if it is here, since `auto` settles its structure from the data."""
    try:
        data = catalog.generate("shrec17") if brief else catalog.load("shrec17")
    except MissingDataError:
        data = catalog.generate("shrec17")
    chosen = np.flatnonzero(data.column("split") == "train")
    if data.generated and not brief:
        chosen = chosen.repeat(NETWORKS_FROM)
    return [data.X[i] for i in chosen.tolist()], data.y[chosen]


def _plain(paper: GestureClassifier) -> Callable[[np.ndarray], object]:
    network = paper.model_.network_

    @use_tuned(False)
    @torch.no_grad()
    def predict(clip: np.ndarray) -> object:
        x = torch.from_numpy(paper.model_.network_input(clip))
        return paper.classes_[int(network(x[None], torch.tensor([len(x)])).argmax())]

    return predict
