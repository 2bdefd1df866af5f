"""The default recogniser as ONNX, from raw frames of any length to probabilities."""

import io
import json
import warnings
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from gesturebook.classifier import GestureClassifier
from gesturebook.errors import GesturebookError
from gesturebook.files import replacing
from gesturebook.models.blend import BlendClassifier

CHECKED_LENGTHS = (1, 2, 7, 64, 301)
TOLERANCE = 2e-3


class _OneClip(nn.Module):
    def __init__(self, classifier: GestureClassifier) -> None:
        super().__init__()
        self.recogniser = classifier.model_.recogniser_
        self.order = classifier.layout_["order"]

    def forward(self, frames: Tensor) -> Tensor:
        x = frames if self.order is None else frames[:, self.order]
        length = torch.ones_like(x[:, 0]).sum().reshape(1)  # len(x) would be traced as a constant
        return self.recogniser(x[None], length).softmax(1)[0]


def export(classifier: GestureClassifier, path: str | Path) -> float:
    """Writes the graph if it agrees with the classifier, and returns the largest difference."""
    if not isinstance(classifier.model_, BlendClassifier):
        raise GesturebookError(
            f"only auto, kernel and fast can be exported, not {classifier.method}"
        )
    try:
        import onnx
        import onnxruntime
    except ModuleNotFoundError as error:
        raise GesturebookError(f'{error}; in the checkout, run: pip install ".[onnx]"') from None

    clips = _probes(classifier)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        # The newer exporter ties a GRU with attention to its example's length.
        torch.onnx.export(
            _OneClip(classifier).eval(),
            (torch.from_numpy(clips[2]),),
            buffer := io.BytesIO(),  # type: ignore[arg-type]
            input_names=["frames"],
            output_names=["probabilities"],
            dynamic_axes={"frames": {0: "time"}},
            opset_version=17,
            dynamo=False,
        )
    graph = onnx.load_from_string(buffer.getvalue())
    about = {"labels": classifier.classes_.tolist(), "channels": classifier.channel_names_}
    onnx.helper.set_model_props(graph, {name: json.dumps(value) for name, value in about.items()})

    content = graph.SerializeToString()
    session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
    theirs = np.array([session.run(None, {"frames": clip})[0] for clip in clips])
    difference = float(np.abs(theirs - classifier.predict_proba(clips)).max())
    if not difference <= TOLERANCE:
        raise GesturebookError(
            f"the ONNX graph's probabilities are off by {difference:.2g}; nothing was written"
        )
    with replacing(Path(path)) as scratch:
        scratch.write_bytes(content)
    return difference


def _probes(classifier: GestureClassifier) -> list[np.ndarray]:
    """Clips at the training data's scale: far from it, all classes are equally likely anyway."""
    recogniser, random = classifier.model_.recogniser_, np.random.default_rng(0)
    order = np.argsort(classifier.layout_["order"] or np.arange(classifier.n_features_in_))
    centre, spread = recogniser.typical.numpy()
    walks = (random.normal(size=(n, len(centre))).cumsum(0) / n**0.5 for n in CHECKED_LENGTHS)
    return [(centre + spread * walk / 2)[:, order].astype(np.float32) for walk in walks]
