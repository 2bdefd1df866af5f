"""The default recogniser as ONNX, from raw frames of any length to probabilities."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gesturebook.common.errors import GesturebookError
from gesturebook.common.files import replacing
from gesturebook.recogniser import graphs
from gesturebook.recogniser.classifier import GestureClassifier
from gesturebook.recogniser.ensemble.classifier import EnsembleClassifier
from gesturebook.recogniser.recordings.table import as_table

CHECKED_LENGTHS = (1, 2, 7, 64, 301)


class _FromRawFrames(nn.Module):
    """Picks the channels and takes their offsets off, as the schema does. It repairs nothing.

    Columns without names stay where they were in training, but for a clock.
    """

    def __init__(self, classifier: GestureClassifier) -> None:
        super().__init__()
        columns, repair = classifier.schema_.columns, classifier.schema_.repair
        given = columns.channels if columns.names else range(len(columns.each))
        given = [column for column in given if column != columns.time]
        self.width, self.channels = len(given), [given.index(c) for c in columns.channels]
        self.offsets = torch.tensor(repair.offsets).to(
            torch.float64 if repair.offsets.any() else torch.float32
        )
        self.constant = torch.tensor(repair.constant)
        self.means = torch.tensor(repair.means - repair.offsets).float()
        self.model = graphs.OneClip(classifier.model_, classifier.layout_["order"])

    def forward(self, frames: Tensor) -> Tensor:
        x = (frames[:, self.channels] - self.offsets).float()
        return self.model(torch.where(self.constant, self.means, x))

    def arranged(self, channels: np.ndarray) -> np.ndarray:
        frames = np.zeros((len(channels), self.width), self.offsets.numpy().dtype)
        frames[:, self.channels] = channels
        return frames


def graph_input(classifier: GestureClassifier, clip: Any) -> np.ndarray:
    """A clip as the exported graph takes it: repaired, and with the graph's columns."""
    frames = classifier.schema_.mend(as_table("the clip", clip)).frames
    return _FromRawFrames(classifier).arranged(classifier.schema_.repair.filled(frames))


def export(classifier: GestureClassifier, path: str | Path) -> float:
    """Writes the graph if it agrees with the classifier, and returns the largest difference."""
    if not isinstance(classifier.model_, EnsembleClassifier):
        raise GesturebookError(
            f"only auto, kernel and fast can be exported, not {classifier.settings_['method']}"
        )
    if not graphs.installed():
        raise GesturebookError('export needs ONNX; in the checkout, run: pip install ".[onnx]"')
    import onnx

    module = _FromRawFrames(classifier)
    clips = _probes(classifier, module)
    graph = onnx.load_from_string(graphs.trace(module, module.width, module.offsets.dtype))
    about = {"labels": classifier.classes_.tolist(), "channels": classifier.channel_names_}
    onnx.helper.set_model_props(graph, {name: json.dumps(value) for name, value in about.items()})

    content = graph.SerializeToString()
    session = graphs.open_session(content)
    theirs = np.array([session.run(None, {"frames": clip})[0] for clip in clips])
    inputs = [classifier._inputs(clip[:, module.channels].astype(float)) for clip in clips]
    difference = float(np.abs(theirs - classifier.model_.predict_proba(inputs)).max())
    if not difference <= graphs.TOLERANCE:
        raise GesturebookError(
            f"the ONNX graph's probabilities are off by {difference:.2g}; nothing was written"
        )
    with replacing(Path(path)) as scratch:
        scratch.write_bytes(content)
    return difference


def _probes(classifier: GestureClassifier, module: _FromRawFrames) -> list[np.ndarray]:
    """Clips at the training data's scale: far from it, all classes are equally likely anyway."""
    ensemble, random = classifier.model_.ensemble_, np.random.default_rng(0)
    order = np.argsort(classifier.layout_["order"] or np.arange(classifier.n_features_in_))
    centre, spread = ensemble.typical.numpy()
    walks = (random.normal(size=(n, len(centre))).cumsum(0) / n**0.5 for n in CHECKED_LENGTHS)
    offsets = classifier.schema_.repair.offsets
    return [module.arranged((centre + spread * walk / 2)[:, order] + offsets) for walk in walks]
