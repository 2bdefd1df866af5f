"""DeepGRU and its recipe with one part changed."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Literal, Self

import numpy as np
import torch
from torch import Tensor, nn

from gesturebook.models.deepgru import Attention, DeepGRU
from gesturebook.models.deepgru_classifier import DeepGRUClassifier
from gesturebook.models.training import Monitor

Readout = Literal["paper", "unmasked", "no-auxiliary", "last-state"]


class ChangedAttention(Attention):
    """Each readout is as wide as the paper's, so that the head stays the same."""

    def __init__(self, width: int, readout: Readout) -> None:
        super().__init__(width)
        self.readout = readout

    def forward(self, states: Tensor, lengths: Tensor | None = None) -> tuple[Tensor, Tensor]:
        assert lengths is not None
        last = states[torch.arange(len(states)), lengths - 1]
        if self.readout == "unmasked":  # as in the authors' code: padding's zero states take part
            weights = (states @ self.score(last)[:, :, None])[:, :, 0].softmax(1)
            context = (weights[:, None] @ states)[:, 0]
            return torch.cat([context, self.gru(context[None], last[None])[0][0]], 1), weights
        joined, weights = super().forward(states, lengths)
        context = joined[:, : last.shape[1]] if self.readout == "no-auxiliary" else last
        return torch.cat([context, last], 1), weights


class LSTMEncoder(nn.Module):
    """It runs on through the padding, which the attention then skips."""

    def __init__(self, n_features: int, widths: Sequence[int]) -> None:
        super().__init__()
        sizes = pairwise((n_features, *widths))
        self.layers = nn.ModuleList(nn.LSTM(a, b, batch_first=True) for a, b in sizes)

    def forward(self, x: Tensor, lengths: Tensor | None = None) -> Tensor:
        for layer in self.layers:
            x, _ = layer(x)
        return x


def ablated_network(
    n_features: int, n_classes: int, widths: Sequence[int], readout: Readout, lstm: bool = False
) -> DeepGRU:
    network = DeepGRU(n_features, n_classes, widths)
    if readout != "paper":
        network.attention = ChangedAttention(widths[-1], readout)
    if lstm:
        network.add_module("encoder", LSTMEncoder(n_features, widths))
    return network


class AblatedDeepGRU(DeepGRUClassifier):
    """The paper's recipe on 3-D points of one person, seeing every `stride`-th frame.

    `joints` keeps only those. `origin` measures from the clip's first position of its first joint,
    and `changes` gives each frame's difference from the one before. `plain_scaler` z-scores by the
    statistics of the unaugmented clips.
    """

    def __init__(
        self,
        *,
        readout: Readout = "paper",
        lstm: bool = False,
        joints: Sequence[int] | None = None,
        representation: Literal["raw", "origin", "changes"] = "raw",
        plain_scaler: bool = False,
        stride: int = 1,
        widths: Sequence[int] = (128, 128, 64, 64, 32),
        epochs: int = 100,
        scale: float = 0.3,
        shift: float = 1.0,
        gpsr: Any = "rescaled",
        device: str | None = None,
        random_state: int | None = None,
    ) -> None:
        recipe: dict[str, Any] = {"scale": scale, "shift": shift, "gpsr": gpsr, "epochs": epochs}
        super().__init__(
            point_dim=3, widths=widths, device=device, random_state=random_state, **recipe
        )
        self.readout = readout
        self.lstm = lstm
        self.joints = joints
        self.representation = representation
        self.plain_scaler = plain_scaler
        self.stride = stride

    def fit(self, X: Sequence[Any], y: Any, monitor: Monitor | None = None) -> Self:
        return super().fit(self._seen(X), y, monitor)

    def predict_proba(self, X: Sequence[Any]) -> np.ndarray:
        return super().predict_proba(self._seen(X))

    def training_flops(self, X: Sequence[np.ndarray]) -> float:
        return 2 * super().training_flops(self._seen(X))  # narrow layers run at half the rate

    def _seen(self, X: Sequence[Any]) -> list[np.ndarray]:
        clips = []
        for clip in X:
            points = np.reshape(clip, (len(clip), -1, 3))[:: self.stride]
            if self.joints is not None:
                points = points[:, list(self.joints)]
            if self.representation == "origin":
                points = points - points[0, 0]
            elif self.representation == "changes":
                points = np.diff(points, axis=0, prepend=points[:1])
            clips.append(points.reshape(len(points), -1))
        return clips

    def _scaler_clips(self, clips: list[np.ndarray]) -> list[np.ndarray]:
        return clips if self.plain_scaler else super()._scaler_clips(clips)

    def _new_network(self) -> DeepGRU:
        sizes = len(self.mean_), len(self.classes_)
        return ablated_network(*sizes, self.widths, self.readout, self.lstm)

    def _attend(self, clips: list[np.ndarray]) -> tuple[Tensor, list[Tensor]]:
        if self.readout != "unmasked":
            return super()._attend(clips)
        # Batches of mixed lengths, so that testing meets as much padding as training did.
        attend, count = super()._attend, -(-len(clips) // self.batch_size)
        batches = [attend(clips[start::count]) for start in range(count)]
        back = np.concatenate([np.arange(len(clips))[s::count] for s in range(count)]).argsort()
        weights = [w for _, batch in batches for w in batch]
        return torch.cat([features for features, _ in batches])[back], [weights[i] for i in back]
