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
from gesturebook.features.augment import scale_and_shift
from gesturebook.features.batches import Clips, check_clips, shuffled_batches
from gesturebook.features.normalise import mean_and_scale
from gesturebook.features.people import busiest_first, interleave, motion_order
from gesturebook.models.deepgru import PAPER_WIDTHS, DeepGRU
from gesturebook.models.inputs import check_layout, draw_seed, encode_labels
from gesturebook.models.training import Monitor, pick_device, refit_batch_norm, seeded, train


class DeepGRUClassifier(ClassifierMixin, BaseEstimator):
    """Classifies a list of (time, channels) arrays of any lengths.

    `point_dim` says that the channels are 2-D or 3-D points, and `n_people` that each frame holds
    that many skeletons side by side. Each augmentation reaches a clip with probability
    `augmented`. The fitted weights are the mean over the last `averaged` share of the epochs.
    """

    def __init__(
        self,
        *,
        point_dim: int | None = None,
        n_people: int = 1,
        widths: Sequence[int] = PAPER_WIDTHS,
        epochs: int = 100,
        batch_size: int = 128,
        learning_rate: float = 1e-3,
        weight_decay: float = 0.0,
        scale: float = 0.3,
        shift: float = 1.0,
        gpsr: gpsr.Mode | None = "rescaled",
        augmented: float = 1 / 3,
        averaged: float = 0.25,
        device: str | None = None,
        random_state: int | None = None,
    ) -> None:
        self.point_dim = point_dim
        self.n_people = n_people
        self.widths = widths
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.scale = scale
        self.shift = shift
        self.gpsr = gpsr
        self.augmented = augmented
        self.averaged = averaged
        self.device = device
        self.random_state = random_state

    def fit(self, X: Sequence[Any], y: Any, monitor: Monitor | None = None) -> Self:
        X = check_clips(X)
        self.n_features_in_ = X[0].shape[1]
        check_layout(self.n_features_in_, self.point_dim, self.n_people)
        if self.gpsr not in (None, *get_args(gpsr.Mode)):
            raise ValueError(f"gpsr must be None or one of {get_args(gpsr.Mode)}")
        self.classes_, codes = encode_labels(y, len(X))
        self.device_ = pick_device(self.device)
        clips, targets = self._clips(X), torch.from_numpy(codes).to(self.device_)
        n_features = self.n_features_in_ // self.n_people
        self.mean_, self.scale_ = mean_and_scale(clips.frames.view(-1, n_features))

        seed = draw_seed(self.random_state)
        with seeded(seed):
            self.network_ = DeepGRU(n_features, len(self.classes_), self.widths).to(self.device_)
        optimizer = torch.optim.Adam(
            self.network_.parameters(),
            self.learning_rate,
            weight_decay=self.weight_decay,
            fused=True,
        )

        def losses(_: int) -> Iterator[Tensor]:
            for chosen in shuffled_batches(len(clips), self.batch_size):
                logits = self.network_(*self._steps(*self.augment(*clips[chosen])))
                yield functional.cross_entropy(logits, targets[chosen])

        averaged = max(1, round(self.averaged * self.epochs))
        self.history_ = train(
            self.network_, optimizer, losses, self.epochs, seed, averaged, monitor
        )
        refit_batch_norm(self.network_.head, self._attend(clips)[0])
        return self

    def augment(self, x: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """A random variant of a batch of raw frames."""
        reached = torch.rand(3, len(x)) < self.augmented
        if self.gpsr and reached[0].any():
            n, removed = gpsr.draw_counts(lengths)
            variant = gpsr.gpsr(x, n, removed, mode=self.gpsr)
            lengths = torch.where(reached[0], n, lengths)
            time = torch.arange(int(lengths.max()), device=x.device)
            x, variant = (a[:, time.clamp(max=a.shape[1] - 1)] for a in (x, variant))
            x = torch.where(reached[0, :, None, None].to(x.device), variant, x)
        scale, shift = reached[1:, :, None, None].to(x)
        return scale_and_shift(x, self.point_dim, self.scale * scale, self.shift * shift), lengths

    @torch.no_grad()
    def predict_proba(self, X: Sequence[Any]) -> np.ndarray:
        check_is_fitted(self)
        features, _ = self._attend(self._clips(check_clips(X, self.n_features_in_)))
        return self.network_.head(features).double().softmax(1).cpu().numpy()

    def predict(self, X: Sequence[Any]) -> np.ndarray:
        best = self.predict_proba(X).argmax(1)
        return self.classes_[best]

    def attention(self, X: Sequence[Any]) -> list[np.ndarray]:
        """For each clip, the weight of each frame and person (time, n_people), summing to 1."""
        check_is_fitted(self)
        X = check_clips(X, self.n_features_in_)
        weights = []
        for x, steps in zip(X, self._attend(self._clips(X))[1], strict=True):
            place = motion_order(x, self.n_people, self.point_dim or 1).argsort()
            weights.append(steps.view(-1, self.n_people)[: len(x)].cpu().numpy()[:, place])
        return weights

    def training_flops(self, X: Sequence[np.ndarray]) -> float:
        """Six operations a weight and step, forward and backward."""
        with torch.device("meta"):
            encoder = DeepGRU(X[0].shape[1] // self.n_people, 2, self.widths).encoder
        steps = sum(map(len, X)) * self.n_people * self.epochs
        return 6.0 * steps * sum(p.numel() for p in encoder.parameters())

    def _clips(self, X: list[np.ndarray]) -> Clips:
        return Clips(
            [busiest_first(x, self.n_people, self.point_dim or 1) for x in X], self.device_
        )

    def _steps(self, x: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        x, lengths = interleave(x, lengths, self.n_people)
        return (x - self.mean_) / self.scale_, lengths

    @torch.no_grad()
    def _attend(self, clips: Clips) -> tuple[Tensor, list[Tensor]]:
        order = clips.lengths.argsort(stable=True)  # like lengths together waste the least
        batches = [
            self.network_.attend(*self._steps(*clips[i])) for i in order.split(self.batch_size)
        ]
        weights = [row for _, rows in batches for row in rows]
        back = order.argsort()
        return torch.cat([features for features, _ in batches])[back], [weights[i] for i in back]
