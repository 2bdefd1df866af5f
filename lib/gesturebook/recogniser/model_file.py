"""What a model file holds of a fitted `GestureClassifier`. Files of every earlier format open."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from gesturebook.common import tensor_file
from gesturebook.common.errors import DataError
from gesturebook.common.runtime import seeded
from gesturebook.recogniser.recordings.schema import Schema
from gesturebook.recogniser.streams.fitting import TICKS
from gesturebook.recogniser.streams.spotter import Spotter, SpotterConfig

_SPOTTER = "spotter."  # begins the names of its tensors


def write(path: Path, classifier: Any) -> None:
    config, tensors = classifier.model_.state()
    settings, spotter = classifier.settings_, classifier.spotter_
    seed = settings["random_state"]
    seed = seed if isinstance(seed, int | np.integer) else None
    description = {
        "settings": settings | {"random_state": seed, "device": None},
        "labels": classifier.classes_.tolist(),
        "schema": classifier.schema_.to_json(),
        "layout": classifier.layout_,
        "plan": config,
        "spotter": asdict(spotter.config),
    }
    tensor_file.write(path, description, tensors | spotter.state_dict(prefix=_SPOTTER))


def read(path: Path, kind: Any) -> Any:
    description, tensors = tensor_file.read(path)
    try:
        classifier = kind(**description["settings"])
        classifier.settings_, classifier.layout_ = classifier.get_params(), description["layout"]
        classifier.schema_ = _schema(description)
        classifier.model_ = model = classifier._estimator()
        classifier.classes_ = model.classes_ = np.array(description["labels"])
        model.n_features_in_ = classifier.n_features_in_
        with seeded(0):
            classifier.spotter_ = spotter = Spotter(SpotterConfig(**description["spotter"])).eval()
        spotter.load_state_dict(
            {name: tensors.pop(_SPOTTER + name) for name in spotter.state_dict()}
        )
        model.restore(description["plan"], tensors)
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        raise DataError(path, f"the model's parts do not fit together ({error})") from error
    return classifier


def _schema(description: dict[str, Any]) -> Schema:
    if "schema" in description:
        return Schema.from_json(description["schema"])
    channels, dim = description["channels"], description["layout"]["point_dim"]  # format 1
    names = description["channel_names"] or [None] * channels
    usual = TICKS * description["spotter"]["hop"]
    return Schema.of_channels(names, usual, is_skeleton=bool(dim) and channels > dim)
