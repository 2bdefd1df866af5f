"""The recogniser as ONNX: a graph for clips, one for streams, and a JSON file about both."""

import hashlib
import json
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gesturebook.common.errors import GesturebookError
from gesturebook.common.files import replacing
from gesturebook.recogniser import exported, graphs
from gesturebook.recogniser.classifier import GestureClassifier
from gesturebook.recogniser.ensemble.classifier import EnsembleClassifier
from gesturebook.recogniser.streams.stream import Stepping

CHECKED_LENGTHS = (1, 2, 7, 64, 301)
_CHECKED_CHUNKS, _TRIES, _MOST_CALLS = (1, 7, 300), 3, 2000
_KEEN = np.array([0.9999, 0], np.float32)  # settings at which even the probes give events


class _Clips(nn.Module):
    """Picks the channels and takes their offsets off, as the schema does. It repairs nothing."""

    def __init__(self, classifier: GestureClassifier) -> None:
        super().__init__()
        repair = classifier.schema_.repair
        self.channels = classifier.schema_.columns.in_graph[1]
        self.offsets = torch.from_numpy(repair.offsets.astype(classifier.schema_.graph_type))
        self.constant = torch.tensor(repair.constant)
        self.means = torch.tensor(repair.means - repair.offsets).float()
        self.model = graphs.OneClip(classifier.model_, classifier.layout_["order"])

    def forward(self, frames: Tensor) -> Tensor:
        x = (frames[:, self.channels] - self.offsets).float()
        return self.model(torch.where(self.constant, self.means, x))


class _Stream(nn.Module):
    def __init__(self, classifier: GestureClassifier) -> None:
        super().__init__()
        self.channels, self.detector = (
            classifier.schema_.columns.in_graph[1],
            classifier._detector(),
        )

    def forward(self, frames: Tensor, state: Tensor, settings: Tensor) -> tuple[Tensor, ...]:
        return self.detector(frames[:, self.channels], state, settings)


def export(classifier: GestureClassifier, path: str | Path) -> float:
    """Writes the files if both graphs agree with the classifier. Returns the largest difference."""
    if not isinstance(classifier.model_, EnsembleClassifier):
        raise GesturebookError(
            f"only auto, kernel and fast can be exported, not {classifier.settings_['method']}"
        )
    if not graphs.installed():
        raise GesturebookError('export needs ONNX; in the checkout, run: pip install ".[onnx]"')
    schema, detector = classifier.schema_, classifier._detector()
    about = {
        "gesturebook": exported.FORMAT_VERSION,
        "labels": classifier.classes_.tolist(),
        "channels": classifier.channel_names_,
        "type": np.dtype(schema.graph_type).name,
        "rate": schema.rate,
        "people": classifier.settings_["n_people"],
        "state_size": detector.state_size,
        "closing_frames": detector.closing,
    }
    checked = [_clip_graph(classifier, about), _stream_graph(classifier, about)]
    contents = [content for content, _ in checked]
    if not (difference := float(np.max([apart for _, apart in checked]))) <= graphs.TOLERANCE:
        raise GesturebookError(f"an ONNX graph is off by {difference:.2g}; nothing was written")
    about["sha256"] = [hashlib.sha256(content).hexdigest() for content in contents]
    # As a string, since it may hold infinities, which browsers do not take for JSON.
    about["schema"] = json.dumps(schema.to_json(), default=lambda value: value.tolist())
    with ExitStack() as files:
        texts = *contents, json.dumps(about, indent=1, default=int).encode()
        for file, content in zip(exported.Files.beside(Path(path)), texts, strict=True):
            files.enter_context(replacing(file)).write_bytes(content)
    return difference


def _clip_graph(classifier: GestureClassifier, about: dict[str, Any]) -> tuple[bytes, float]:
    import onnx

    probes = _probes(classifier, seed=0)
    clips = list(map(classifier.schema_.for_graph, probes))
    graph = onnx.load_from_string(graphs.trace(_Clips(classifier), torch.from_numpy(clips[2])))
    onnx.helper.set_model_props(graph, {k: json.dumps(about[k]) for k in ("labels", "channels")})
    session = exported.open_session(content := graph.SerializeToString())
    theirs = np.array([session.run(None, {"frames": clip})[0] for clip in clips])
    return content, np.abs(theirs - classifier._probabilities(probes, may_compile=False)).max()


def _stream_graph(classifier: GestureClassifier, about: dict[str, Any]) -> tuple[bytes, float]:
    module, schema = _Stream(classifier), classifier.schema_
    example = schema.for_graph(_probes(classifier, 0)[3]), np.zeros(about["state_size"]), _KEEN
    content = graphs.trace_stream(module, *map(torch.from_numpy, example))
    graph = exported.StreamGraph(content, schema, about)
    # Rounding may tip one choice between two windows; a wrong graph fails on every recording.
    for seed in range(_TRIES):
        frames = _flawed_recording(_probes(classifier, seed), gap=graph.closing)
        ours = _run(module.detector, frames, _CHECKED_CHUNKS[-1])
        difference = np.max([_apart(_run(graph, frames, size), ours) for size in _CHECKED_CHUNKS])
        if difference <= graphs.TOLERANCE:
            break
    return content, difference


def _flawed_recording(clips: list[np.ndarray], gap: int) -> np.ndarray:
    frames = np.concatenate([clips[-1], np.full((gap, clips[0].shape[1]), np.nan), *clips])
    frames[20::50], frames[33::70, 0], frames[-150:, -1] = 0, np.nan, np.nan
    return frames


def _run(detector: Stepping, frames: np.ndarray, chunk: int) -> tuple[np.ndarray, np.ndarray]:
    """The events, and the last state."""
    found, state = [], np.zeros(detector.state_size)
    chunk = max(chunk, len(frames) // _MOST_CALLS)  # the gap grows with the gestures' length
    for start in range(0, len(frames), chunk):
        events, state, *_ = detector.step(frames[start : start + chunk], state, _KEEN)
        found.append(events)
    return np.concatenate(found), state


def _apart(theirs: tuple[np.ndarray, ...], ours: tuple[np.ndarray, ...]) -> float:
    if theirs[0].shape != ours[0].shape:
        return np.inf
    in_events = np.abs(theirs[0] - ours[0]) - [0, 1, 1, 0]  # rounding may move a bound by a frame
    return np.max([*in_events.flat, np.max(np.abs(theirs[1] - ours[1]) / (10 + np.abs(ours[1])))])


def _probes(classifier: GestureClassifier, seed: int) -> list[np.ndarray]:
    """Clips at the training data's scale: far from it, all classes are equally likely anyway."""
    ensemble, random = classifier.model_.ensemble_, np.random.default_rng(seed)
    order = np.argsort(classifier.layout_["order"] or np.arange(classifier.n_features_in_))
    centre, spread = ensemble.typical.numpy()
    walks = (random.normal(size=(n, len(centre))).cumsum(0) / n**0.5 for n in CHECKED_LENGTHS)
    offsets = classifier.schema_.repair.offsets
    return [(centre + spread * walk / 2)[:, order] + offsets for walk in walks]
