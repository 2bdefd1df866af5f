"""The DeepGRU paper's recipe as a scikit-learn estimator."""

from collections.abc import Iterator, Sequence
from typing import Any, Self, get_args

import numpy as np
import torch
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted
from torch import Tensor
from torch.nn import functional

from gesturebook.features import gpsr
from gesturebook.features.augment import rotate, scale_and_shift
from gesturebook.features.batches import check_clips, pad, shuffled_batches
from gesturebook.features.normalise import mean_and_scale
from gesturebook.features.people import in_turns, motion_order
from gesturebook.models.cuda_graphs import training_forward
from gesturebook.models.deepgru import PAPER_WIDTHS, DeepGRU
from gesturebook.models.inputs import check_layout, draw_seed, encode_labels
from gesturebook.models.training import Monitor, pick_device, refit_batch_norm, seeded, train

_SCALER_CLIPS = 4096


class DeepGRUClassifier(ClassifierMixin, BaseEstimator):
    """Classifies a list of (time, channels) arrays of any lengths.

    `point_dim` says that the channels are 2-D or 3-D points. `n_people` says that each frame holds
    that many skeletons side by side; `person_channel` instead says that people already take turns
    along time, and that the last channel numbers them. Each augmentation reaches a clip with
    probability `augmented`. The fitted weights are the mean over the last `averaged` of the epochs.
    """

    network_class = DeepGRU

    def __init__(
        self,
        *,
        point_dim: int | None = None,
        n_people: int = 1,
        person_channel: bool = False,
        widths: Sequence[int] = PAPER_WIDTHS,
        epochs: int = 100,
        batch_size: int = 128,
        learning_rate: float = 1e-3,
        weight_decay: float = 0.0,
        scale: float = 0.3,
        shift: float = 1.0,
        rotation: float = 0.0,
        gpsr: gpsr.Mode | None = "rescaled",
        augmented: float = 1 / 3,
        averaged: float = 0.25,
        device: str | None = None,
        random_state: int | None = None,
    ) -> None:
        self.point_dim = point_dim
        self.n_people = n_people
        self.person_channel = person_channel
        self.widths = widths
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.scale = scale
        self.shift = shift
        self.rotation = rotation
        self.gpsr = gpsr
        self.augmented = augmented
        self.averaged = averaged
        self.device = device
        self.random_state = random_state

    def fit(self, X: Sequence[Any], y: Any, monitor: Monitor | None = None) -> Self:
        X = check_clips(X)
        self.n_features_in_ = X[0].shape[1]
        self._check_settings()
        self.classes_, codes = encode_labels(y, len(X))
        self.device_, seed = pick_device(self.device), draw_seed(self.random_state)
        clips, targets = self._steps(X), torch.from_numpy(codes)
        with seeded(seed):
            statistics = mean_and_scale(self._scaler_clips(clips))
            self.mean_, self.scale_ = (torch.from_numpy(s).to(self.device_) for s in statistics)
            self.network_ = self._new_network().to(self.device_)
        optimizer = torch.optim.Adam(
            self.network_.parameters(),
            self.learning_rate,
            weight_decay=self.weight_decay,
            fused=True,
        )
        forward = training_forward(self.network_)

        def losses(_: int) -> Iterator[Tensor]:
            for chosen in shuffled_batches(len(clips), self.batch_size):
                x, lengths = self.augmented_batch([clips[i] for i in chosen.tolist()], self.device_)
                logits = forward((x - self.mean_) / self.scale_, lengths)
                yield functional.cross_entropy(logits, _sent(targets[chosen], self.device_))

        averaged = max(1, round(self.averaged * self.epochs))
        self.history_ = train(
            self.network_, optimizer, losses, self.epochs, seed, averaged, monitor
        )
        refit_batch_norm(self.network_.head, self._attend(clips)[0])
        return self

    def augmented_batch(
        self, clips: list[np.ndarray], device: torch.device
    ) -> tuple[Tensor, Tensor]:
        """A random variant of these clips of steps, padded and not yet z-scored."""
        reached = torch.rand(4, len(clips)) < self.augmented
        if self.gpsr and (chosen := reached[0].nonzero()[:, 0].tolist()):
            vary = gpsr.vary_people if self._takes_turns else gpsr.vary
            variants = dict(zip(chosen, vary([clips[i] for i in chosen], self.gpsr), strict=True))
            clips = [variants.get(i, clip) for i, clip in enumerate(clips)]
        x, lengths = self._padded(clips, device)
        scaled, shifted = _sent(reached[2:, :, None, None].float(), device)
        if self.rotation:
            x = rotate(x, self.rotation * reached[1, :, None])
        x = scale_and_shift(x, self.point_dim, self.scale * scaled, self.shift * shifted)
        return x, lengths

    @torch.no_grad()
    def predict_proba(self, X: Sequence[Any]) -> np.ndarray:
        check_is_fitted(self)
        features, _ = self._attend(self._steps(check_clips(X, self.n_features_in_)))
        return self.network_.head(features).double().softmax(1).cpu().numpy()

    def predict(self, X: Sequence[Any]) -> np.ndarray:
        best = self.predict_proba(X).argmax(1)
        return self.classes_[best]

    def network_input(self, clip: np.ndarray) -> np.ndarray:
        """The z-scored steps of one clip."""
        (steps,) = self._steps([clip])
        return (self._inputs(steps) - self.mean_.cpu().numpy()) / self.scale_.cpu().numpy()

    def attention(self, X: Sequence[Any]) -> list[np.ndarray]:
        """For each clip, the weight of each frame and person (time, n_people), summing to 1."""
        check_is_fitted(self)
        X = check_clips(X, self.n_features_in_)
        weights = []
        for x, steps in zip(X, self._attend(self._steps(X))[1], strict=True):
            place = (
                motion_order(x, self.n_people, self.point_dim).argsort()
                if self.n_people > 1
                else [0]
            )
            weights.append(steps.view(-1, self.n_people)[: len(x)].cpu().numpy()[:, place])
        return weights

    def training_flops(self, X: Sequence[np.ndarray]) -> float:
        """Six operations a weight and step, forward and backward."""
        with torch.device("meta"):
            encoder = DeepGRU(X[0].shape[1] // self.n_people, 2, self.widths).encoder
        steps = sum(map(len, X)) * self.n_people * self.epochs
        return 6.0 * steps * sum(p.numel() for p in encoder.parameters())

    def state(self) -> tuple[dict[str, Any], dict[str, Tensor]]:
        return {}, {**self.network_.state_dict(), "mean": self.mean_, "scale": self.scale_}

    def restore(self, plan: dict[str, Any], tensors: dict[str, Tensor]) -> None:
        self.device_ = pick_device(self.device)
        self.mean_, self.scale_ = (tensors.pop(name).to(self.device_) for name in ("mean", "scale"))
        with seeded(0):
            self.network_ = self._new_network()
        self.network_.load_state_dict(tensors)
        self.network_.to(self.device_).eval()

    def _new_network(self) -> DeepGRU:
        return self.network_class(len(self.mean_), len(self.classes_), self.widths)

    def _check_settings(self) -> None:
        check_layout(self.n_features_in_ - self.person_channel, self.point_dim, self.n_people)
        if self.gpsr not in (None, *get_args(gpsr.Mode)):
            raise ValueError(f"gpsr must be None or one of {get_args(gpsr.Mode)}")
        if self.rotation and self.point_dim != 3:
            raise ValueError("rotation needs point_dim=3")
        if self.person_channel and self.n_people > 1:
            raise ValueError(
                "people are side by side (n_people) or in turns (person_channel), not both"
            )

    @property
    def _takes_turns(self) -> bool:
        return self.person_channel or self.n_people > 1

    def _steps(self, X: list[np.ndarray]) -> list[np.ndarray]:
        return X if self.n_people == 1 else [in_turns(x, self.n_people, self.point_dim) for x in X]

    def _inputs(self, steps: np.ndarray) -> np.ndarray:
        return steps[:, :-1] if self._takes_turns else steps

    def _scaler_clips(self, clips: list[np.ndarray]) -> list[np.ndarray]:
        """Augmented clips, as in the authors' code: a shift can be many plain deviations."""
        variants = []
        for chosen in torch.randperm(len(clips))[:_SCALER_CLIPS].split(self.batch_size):
            batch = [clips[i] for i in chosen.tolist()]
            x, lengths = self.augmented_batch(batch, torch.device("cpu"))
            variants += [v[:n].numpy().copy() for v, n in zip(x, lengths.tolist(), strict=True)]
        return variants

    def _padded(self, clips: list[np.ndarray], device: torch.device) -> tuple[Tensor, Tensor]:
        x, lengths = pad([self._inputs(clip) for clip in clips])
        return _sent(x, device), lengths

    @torch.no_grad()
    def _attend(self, clips: list[np.ndarray]) -> tuple[Tensor, list[Tensor]]:
        order = torch.tensor([len(clip) for clip in clips]).argsort(stable=True)  # least padding
        features: list[Tensor] = []
        weights: list[Tensor] = []
        for chosen in order.split(self.batch_size):
            x, lengths = self._padded([clips[i] for i in chosen.tolist()], self.device_)
            joined, attention = self.network_.attend((x - self.mean_) / self.scale_, lengths)
            features.append(joined)
            weights += attention.unbind()
        back = order.argsort()
        return torch.cat(features)[back], [weights[i] for i in back.tolist()]


def _sent(tensor: Tensor, device: torch.device) -> Tensor:
    """On the device without waiting for it, so that the next batch is made while it works."""
    pinned = tensor.pin_memory() if device.type == "cuda" else tensor
    return pinned.to(device, non_blocking=True)
