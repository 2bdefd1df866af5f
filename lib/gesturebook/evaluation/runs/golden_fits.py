"""For each recipe, short fits on generated data that take its branches."""

import json
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import torch

from gesturebook.datasets.skeletons import KINECT_15, KINECT_20

Probe = Callable[[Any, list[np.ndarray]], Any]  # (fitted model, new clips) -> numbers


class Fit(NamedTuple):
    data: str
    probe: Probe
    settings: Mapping[str, Any]
    # Constants within gesturebook that are lowered for the fit. Their own values are stored too.
    lowered: Mapping[str, Any] = {}


def log_probabilities(model: Any, X: list[np.ndarray]) -> Any:
    return np.log(model.predict_proba(X) + 1e-4)


def frame_scores(model: Any, X: list[np.ndarray]) -> Any:
    return [clip.mean(0) for clip in getattr(model, "model_", model).frame_scores(X)]


def frame_labels(model: Any, X: list[np.ndarray]) -> Any:
    return np.searchsorted(model.judge_.classes_, np.concatenate(model.predict_with_frames(X)[1]))


def transformed(model: Any, X: list[np.ndarray]) -> Any:
    return [clip[[1, -1]] for clip in model.transform(X[:2])]


def distances(model: Any, X: list[np.ndarray]) -> Any:
    return [*np.log(model.distances(X)[:, :6]).flat, *log_probabilities(model, X[:1]).flat]


def resampled(model: Any, X: list[np.ndarray]) -> Any:
    return model._array(X[:2])[:, :2]


def events(model: Any, X: list[np.ndarray]) -> Any:
    """The bounds and confidence of each event."""
    return [event[1:] for found in model.predict(X[:1]) for event in json.loads(found)]


@torch.no_grad()
def window_scores(model: Any, X: list[np.ndarray]) -> Any:
    spotter = model.model_.spotter_
    frames = torch.from_numpy(X[0])
    embedded = spotter.embed(spotter.features(torch.stack([frames[:-2], frames[2:]], 1)))
    scores, shifts, going = spotter.windows(embedded, torch.tensor([20, 50, 80]))
    found = torch.cat([scores[:, 1], shifts[:, 1] / 10, going], 1)
    keenly = [event[1:] for event in model.model_.stream(sensitivity=0.99).events(X[:1])]
    return [spotter.config.threshold, *found.flatten().tolist(), *np.ravel(keenly[:4])]


_GRU = {"widths": [16, 8], "epochs": 3, "batch_size": 16, "averaged": 0.5, "device": "cpu"}
_ABLATED = {"widths": [8, 6], "epochs": 3, "device": "cpu"}
_MLP = {"hidden": [24, 12], "epochs": 3, "device": "cpu"}
_POSE = {
    "parents": [-1, 0, 1, 2, 2, 4, 5, 6, 2, 8, 9, 10, 0, 12, 13, 14, 0, 16, 17, 18],
    "joints": [3, 7, 15],
    "offset": 5,
}
_FEATURES = {"class": "PoseFeatures", **_POSE, "torso": [2, 4, 8, 12, 16]}
_BODY = {"point_dim": 3, "mirror_pairs": KINECT_20.mirror_pairs}
_PAIR = {"point_dim": 3, "n_people": 2, "mirror_pairs": KINECT_15.mirror_pairs}
_NAMES = [f"{joint}_{axis}" for axis in "xyz" for joint in ("left_hand", "right_hand")]
_SMALL_KERNEL = {
    "recogniser.experts.ridge.MAX_CLIPS": 40,
    "recogniser.experts.kernel.MAX_LANDMARKS": 64,
}
_SHORT_NETWORKS = _SMALL_KERNEL | {
    "recogniser.experts.network._MIN_BATCHES": 1,
    "recogniser.ensemble.fitting.NETWORKS_FROM": 3,
}
_SHORT_SPOTTER = _SMALL_KERNEL | {"recogniser.streams.fitting.STEPS": (12, 16)}
_RIDGES = ["kernel", "convolutions", "statistics"]
_KERNEL = {"class": "GestureClassifier", "method": "kernel"}


def _gru(data: str, **settings: Any) -> Fit:
    return Fit(data, log_probabilities, _GRU | settings)


def _ablated(**settings: Any) -> Fit:
    return Fit("utkinect", log_probabilities, _ABLATED | settings)


def _auto(data: str, **settings: Any) -> Fit:
    return Fit(data, log_probabilities, settings, _SHORT_NETWORKS)


FITS = {
    "DeepGRUClassifier": {
        "points": _gru("utkinect", point_dim=3),
        "two people": _gru("sbu", point_dim=3, n_people=2, gpsr="resampled"),
        "turns": _gru("ntu", point_dim=3, person_channel=True, rotation=0.8, weight_decay=0.01),
        "channels": _gru("inertial", gpsr="literal"),
        "other readings": _gru("inertial", falling_rate=True, z_score=False, scale_channels=True),
    },
    "AblatedDeepGRU": {
        "unmasked": _ablated(readout="unmasked", representation="origin", stride=2),
        "no auxiliary": _ablated(readout="no-auxiliary", representation="changes", gpsr=None),
        "last state": _ablated(readout="last-state", lstm=True, joints=[1, 7], plain_scaler=True),
    },
    "PlainClassifier": {"points": _gru("utkinect", point_dim=3)},
    "PoseFeatures": {
        "aligned": Fit("utkinect", transformed, _POSE | {"torso": [2, 4, 8, 12, 16]}),
        "root axes": Fit("utkinect", transformed, _POSE | {"root_axes": [1, 12], "settled": True}),
    },
    "HybridMLP": {
        "hybrid": Fit("utkinect", frame_scores, _MLP | {"features": _FEATURES, "stride": 2}),
        "plain": Fit("inertial", frame_scores, _MLP | {"reconstruction": 0}),
    },
    "DeepAutoencoder": {"channels": Fit("inertial", transformed, _MLP | {"hidden": [24, 2]})},
    "FewLabels": {
        name: Fit(
            "inertial",
            frame_scores,
            {"model": {"class": "HybridMLP", **_MLP}, "share": 0.4, "use_rest": name == "rest"},
        )
        for name in ("alone", "rest")
    },
    "ExtremeLearningMachine": {"channels": Fit("inertial", frame_scores, {"units": 30})},
    "FrameSVM": {
        "channels": Fit("inertial", frame_scores, {"max_frames": 300, "search_frames": 200})
    },
    "FramePCA": {"channels": Fit("inertial", transformed, {})},
    "FrameMap": {"channels": Fit("inertial", frame_labels, {"mapping": {"class": "FramePCA"}})},
    "Jackknife": {
        "inner product": Fit("inertial", distances, {}),
        "z-scored": Fit("inertial", distances, {"mode": "euclidean"}),
        "euclidean": Fit("inertial", distances, {"mode": "euclidean", "z_score": False}),
    },
    "Dollar3": {"channels": Fit("inertial", distances, {})},
    "Protractor3D": {"channels": Fit("inertial", distances, {})},
    # Only the resampling is ours, and aeon need not be installed.
    "MiniRocket": {"unfitted": Fit("inertial", resampled, {"frames": 5})},
    "BlendClassifier": {
        "body": _auto("utkinect", **_BODY, epochs=1),
        "two people": _auto("sbu", **_PAIR, experts=_RIDGES),
        "channels": _auto("inertial", epochs=3),
        "standardised": _auto("uneven", experts=_RIDGES),
        "no mirror": _auto("sided", point_dim=3, mirror_pairs=[(0, 1)], experts=_RIDGES),
        "flat points": _auto("inertial", point_dim=2, experts=["gru"], epochs=3),
        "joints": _auto("sbu", **_PAIR, experts=["joints"], epochs=1),
        "sizes": _auto("sized", point_dim=3, experts=["kernel"]),
    },
    "GestureClassifier": {
        "named points": _auto("inertial", point_dim="auto", channel_names=_NAMES, method="kernel"),
        "jackknife": _auto("inertial", method="jackknife"),
        "lost tracking": _auto("flawed", point_dim=3, method="kernel"),
    },
    "Spotting": {
        "recordings": Fit(
            "streams", window_scores, {"model": _KERNEL | _BODY, "without": "walk"}, _SHORT_SPOTTER
        ),
        "clips": Fit(
            "streams", window_scores, {"model": _KERNEL, "clips_only": True}, _SHORT_SPOTTER
        ),
        "strokes": Fit(
            "strokes", window_scores, {"model": _KERNEL | {"point_dim": 2}}, _SHORT_SPOTTER
        ),
        "poses": Fit(
            "poses", window_scores, {"model": _KERNEL, "clips_only": True}, _SHORT_SPOTTER
        ),
    },
    "SlidingJackknife": {
        "recordings": Fit(
            "streams", events, {"class": "Spotting", "model": {"class": "SlidingJackknife"}}
        )
    },
}
