"""Fitted models as ONNX graphs of one clip, which spare it torch's cost for each operation."""

import io
import threading
import warnings
from importlib.util import find_spec
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor, nn

from gesturebook.models.deepgru_classifier import DeepGRUClassifier
from gesturebook.recogniser.ensemble.classifier import EnsembleClassifier
from gesturebook.recogniser.exported import open_session

TOLERANCE = 2e-3  # on probabilities
_TRACING = threading.Lock()  # the exporter keeps global state
# Beside the models and not in them, since a session cannot be copied or pickled.
_SESSIONS: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()


class OneClip(nn.Module):
    """The default recogniser. `order` first puts the channels in its order."""

    def __init__(self, model: EnsembleClassifier, order: list[int] | None = None) -> None:
        super().__init__()
        self.ensemble, self.order = model.ensemble_, order

    def forward(self, frames: Tensor) -> Tensor:
        x = frames if self.order is None else frames[:, self.order]
        length = torch.ones_like(x[:, 0]).sum().reshape(1)  # len(x) would be traced as a constant
        return self.ensemble(x[None], length).softmax(1)[0]


class OneSequence(nn.Module):
    """The paper's network, on what `network_input` gives."""

    def __init__(self, model: DeepGRUClassifier) -> None:
        super().__init__()
        self.network = model.network_

    def forward(self, frames: Tensor) -> Tensor:
        return self.network(frames[None]).softmax(1)[0]


def trace(module: nn.Module, frames: Tensor) -> bytes:
    """A graph from `frames` of any length to `probabilities`."""
    return _graph(module, {"frames": frames}, ["probabilities"])


def trace_stream(module: nn.Module, frames: Tensor, state: Tensor, settings: Tensor) -> bytes:
    inputs = {"frames": frames, "state": state, "settings": settings}
    return _graph(module, inputs, ["events", "next_state", "wait", "flaws"])


def _graph(module: nn.Module, inputs: dict[str, Tensor], outputs: list[str]) -> bytes:
    with _TRACING, warnings.catch_warnings(action="ignore"), torch.no_grad():
        # The newer exporter ties a GRU with attention to its example's length.
        torch.onnx.export(
            module.eval(),
            tuple(inputs.values()),
            buffer := io.BytesIO(),  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes={"frames": {0: "time"}},
            opset_version=17,
            dynamo=False,
        )
    return buffer.getvalue()


def one_clip_proba(model: Any, clip: np.ndarray) -> np.ndarray:
    """`model.predict_proba([clip])`, through a graph that the first call makes if it can."""
    if model not in _SESSIONS:
        _SESSIONS[model] = _checked_session(model) if _has_graph(model) else None
    session = _SESSIONS[model]
    return _run(session, model, clip) if session else model.predict_proba([clip])


def installed() -> bool:
    return all(map(find_spec, ("onnx", "onnxruntime")))


def _has_graph(model: Any) -> bool:
    on_cpu = isinstance(model, DeepGRUClassifier) and model.device_.type == "cpu"
    return installed() and (on_cpu or isinstance(model, EnsembleClassifier))


def _checked_session(model: EnsembleClassifier | DeepGRUClassifier) -> Any:
    clip = np.random.default_rng(0).standard_normal((20, model.n_features_in_), np.float32)
    try:
        if isinstance(model, EnsembleClassifier):
            session = open_session(trace(OneClip(model), torch.from_numpy(clip[:7])))
        else:
            graph = trace(OneSequence(model), torch.ones(7, len(model.mean_)))
            session = open_session(graph, min(torch.get_num_threads(), 4))
        ours, theirs = model.predict_proba([clip]), _run(session, model, clip)
        np.testing.assert_allclose(theirs, ours, atol=TOLERANCE)
    except Exception as error:  # the exporter is deprecated, and a later torch may drop it
        warnings.warn(f"single clips stay on torch, which is slower: {error}", stacklevel=4)
        return None
    return session


def _run(session: Any, model: Any, clip: np.ndarray) -> np.ndarray:
    frames = model.network_input(clip) if isinstance(model, DeepGRUClassifier) else clip
    probabilities = session.run(None, {"frames": frames})[0].astype(float)
    return probabilities[None] / probabilities.sum()
