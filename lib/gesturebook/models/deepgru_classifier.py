"""The DeepGRU paper's recipe as a scikit-learn estimator."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self, get_args

import numpy as np
import torch
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted
from torch import Tensor, nn

from gesturebook.common.runtime import memory_of, pick_device, seeded, send
from gesturebook.features import gpsr as resampling
from gesturebook.features.augment import rotate, scale_and_shift
from gesturebook.features.batches import check_clips, count_batches, pad, shuffled_batches
from gesturebook.features.normalise import mean_and_scale
from gesturebook.features.people import in_turns, motion_order, side_by_side
from gesturebook.models.deepgru import PAPER_WIDTHS, DeepGRU, Encoder
from gesturebook.models.inputs import check_choice, check_layout, draw_seed, encode_labels
from gesturebook.models.losses import deepgru_loss
from gesturebook.models.training import Monitor, falling_rate, refit_batch_norm, train
from gesturebook.speed.cuda_graphs import training_forward
from gesturebook.speed.switch import mixed_precision

_SCALER_CLIPS, _TEST_STEPS = 4096, 2**13


@dataclass(kw_only=True, repr=False, eq=False)
class DeepGRUClassifier(ClassifierMixin, BaseEstimator):
    """Classifies a list of (time, channels) arrays of any lengths.

    Parameters
    ----------
    point_dim : {2, 3}, optional
        Says that the channels are points, one after another.
    n_people : int
        Skeletons side by side in each frame. They take turns along time, the busiest first.
    person_channel : bool
        Says that people already take turns, and that the last channel numbers them.
    network : class, optional
        Your own module in DeepGRU's place. It is made as `network(n_features, n_classes)`, and
        maps padded `x` (batch, time, features) and `lengths` (on the CPU) to logits.
    widths : sequence of int
        Of DeepGRU's encoder.
    epochs, batch_size : int
    learning_rate, weight_decay : float
        Adam's.
    falling_rate : bool
        Whether the rate falls in a line to zero.
    z_score : bool
        Whether each channel gets its own scale. If not, all share the mean of those.
    scale, shift, rotation : float
        The augmentations' reach: a factor of 1 ± `scale` and a move of ± `shift` along each axis,
        and a turn of ± `rotation` radians about each.
    scale_channels : bool
        Whether channels that are not points each draw their own factor.
    gpsr : {"rescaled", "literal", "resampled"} or None
        How paths are resampled at random; see `features.gpsr.gpsr`.
    augmented : float
        The chance that each augmentation reaches a clip.
    averaged : float
        The fitted weights are the mean over this last share of the epochs.
    device : str, optional
        By default CUDA, if there is one.
    random_state : int, optional

    Attributes
    ----------
    classes_ : ndarray
    network_ : nn.Module
    mean_, scale_ : Tensor
        The z-scoring of each step.
    history_ : list of dict
        Each epoch's loss and seconds.
    """

    point_dim: int | None = None
    n_people: int = 1
    person_channel: bool = False
    network: Callable[[int, int], nn.Module] | None = None
    widths: Sequence[int] = PAPER_WIDTHS
    epochs: int = 100
    batch_size: int = 128
    learning_rate: float = 1e-3
    weight_decay: float = 0.0
    falling_rate: bool = False
    z_score: bool = True
    scale: float = 0.3
    shift: float = 1.0
    rotation: float = 0.0
    scale_channels: bool = False
    gpsr: resampling.Mode | None = "rescaled"
    augmented: float = 1 / 3
    averaged: float = 0.25
    device: str | None = None
    random_state: int | None = None

    def fit(self, X: Sequence[Any], y: Any, monitor: Monitor | None = None) -> Self:
        X = check_clips(X)
        self.n_features_in_ = X[0].shape[1]
        self._check_settings()
        self.classes_, codes = encode_labels(y, len(X))
        self.device_, seed = pick_device(self.device), draw_seed(self.random_state)
        clips, targets = self._steps(X), torch.from_numpy(codes)
        self._check_memory(clips, min(self.batch_size, len(clips)))
        with seeded(seed):
            statistics = mean_and_scale(self._scaler_clips(clips), shared=not self.z_score)
            self.mean_, self.scale_ = (torch.from_numpy(s).to(self.device_) for s in statistics)
            self.network_ = self._build(len(self.mean_), len(self.classes_)).to(self.device_)
        optimizer = torch.optim.Adam(
            self.network_.parameters(),
            self.learning_rate,
            weight_decay=self.weight_decay,
            fused=True,
        )
        steps = self.epochs * count_batches(len(clips), self.batch_size)
        schedule = falling_rate(optimizer, steps) if self.falling_rate and steps else None
        forward = training_forward(self.network_, Encoder)

        def losses(_: int) -> Iterator[Tensor]:
            for chosen in shuffled_batches(len(clips), self.batch_size):
                x, lengths = self.augmented_batch([clips[i] for i in chosen.tolist()], self.device_)
                logits = forward((x - self.mean_) / self.scale_, lengths)
                yield deepgru_loss(logits, send(targets[chosen], self.device_))

        averaged = max(1, round(self.averaged * self.epochs))
        with mixed_precision(self.network_):
            self.history_ = train(
                self.network_, optimizer, losses, self.epochs, seed, averaged, monitor, schedule
            )
        self._refit_batch_norm(clips, seed)
        return self

    def augmented_batch(
        self, clips: list[np.ndarray], device: torch.device
    ) -> tuple[Tensor, Tensor]:
        """A random variant of these clips of steps, padded and not yet z-scored."""
        reached = torch.rand(4, len(clips)) < self.augmented
        if self.gpsr and (chosen := reached[0].nonzero()[:, 0].tolist()):
            vary = resampling.vary_people if self._takes_turns else resampling.vary
            variants = dict(zip(chosen, vary([clips[i] for i in chosen], self.gpsr), strict=True))
            clips = [variants.get(i, clip) for i, clip in enumerate(clips)]
        x, lengths = self._padded(clips, device)
        scaled, shifted = send(reached[2:, :, None, None].float(), device)
        if self.rotation:
            x = rotate(x, self.rotation * reached[1, :, None])
        axes = self.point_dim or (x.shape[2] if self.scale_channels else 1)
        shift = self.shift * shifted if self.point_dim else 0
        return scale_and_shift(x, axes, self.scale * scaled, shift), lengths

    def predict_proba(self, X: Sequence[Any]) -> np.ndarray:
        check_is_fitted(self)
        logits = self._map(self.network_, self._steps(check_clips(X, self.n_features_in_)))
        return torch.stack(logits).cpu().double().softmax(1).numpy()

    def predict(self, X: Sequence[Any]) -> np.ndarray:
        best = self.predict_proba(X).argmax(1)
        return self.classes_[best]

    def attention(self, X: Sequence[Any]) -> list[np.ndarray]:
        """For each clip, the weight of each frame and person (time, person), summing to 1."""
        check_is_fitted(self)
        X = check_clips(X, self.n_features_in_)
        clips = self._steps(X)
        padded = self._map(lambda x, lengths: self.network_.attend(x, lengths)[1], clips)
        return [
            self._by_frame(weights[: len(steps)].cpu().numpy(), x)
            for weights, steps, x in zip(padded, clips, X, strict=True)
        ]

    def network_input(self, clip: np.ndarray) -> np.ndarray:
        """The z-scored steps of one clip."""
        (steps,) = self._steps([clip])
        return (self._inputs(steps) - self.mean_.cpu().numpy()) / self.scale_.cpu().numpy()

    def training_flops(self, X: Sequence[np.ndarray]) -> float:
        """Six operations a weight and step, forward and backward."""
        (first,) = self._steps([X[0]])
        with torch.device("meta"):
            network = self._build(self._inputs(first).shape[1], 2)
        steps = sum(map(len, X)) * len(first) / len(X[0]) * self.epochs
        return 6.0 * steps * sum(p.numel() for p in network.parameters())

    def state(self) -> tuple[dict[str, Any], dict[str, Tensor]]:
        return {}, {**self.network_.state_dict(), "mean": self.mean_, "scale": self.scale_}

    def restore(self, config: dict[str, Any], tensors: dict[str, Tensor]) -> None:
        self.device_ = pick_device(self.device)
        self.mean_, self.scale_ = (tensors.pop(name).to(self.device_) for name in ("mean", "scale"))
        with seeded(0):
            self.network_ = self._build(len(self.mean_), len(self.classes_))
        self.network_.load_state_dict(tensors)
        self.network_.to(self.device_).eval()

    def _build(self, n_features: int, n_classes: int) -> Any:
        if self.network:
            return self.network(n_features, n_classes)
        return DeepGRU(n_features, n_classes, self.widths)

    def _check_settings(self) -> None:
        check_layout(self.n_features_in_ - self.person_channel, self.point_dim, self.n_people)
        check_choice("gpsr", self.gpsr, (None, *get_args(resampling.Mode)))
        if isinstance(self.network, nn.Module):
            name = type(self.network).__name__
            raise ValueError(f"each fold makes its own network: give network={name}, not {name}()")
        if self.rotation and self.point_dim != 3:
            raise ValueError("rotation needs point_dim=3")
        if self.person_channel and self.n_people > 1:
            raise ValueError(
                "people are side by side (n_people) or in turns (person_channel), not both"
            )

    def _check_memory(self, clips: list[np.ndarray], batch_size: int) -> None:
        """A batch is padded to its longest clip, and a GRU keeps five values a unit and step."""
        lengths, width = np.array(list(map(len, clips))), clips[0].shape[1]
        padded = batch_size * lengths.max() * 3 * (width + self.widths[-1])
        packed = (lengths.max() + (batch_size - 1) * lengths.mean()) * 5 * sum(self.widths)
        if (needed := 4 * (padded + packed)) > (there := memory_of(self.device_)):
            raise ValueError(
                f"clip {lengths.argmax()} has {lengths.max():,} steps, so a batch of {batch_size} "
                f"needs {needed / 2**30:,.0f} GiB, and there are {there / 2**30:.0f}; "
                "shorten the clips, or lower batch_size"
            )

    @property
    def _takes_turns(self) -> bool:
        return self.person_channel or self.n_people > 1

    def _steps(self, X: list[np.ndarray]) -> list[np.ndarray]:
        """Every clip passes here on its way to the network: a row for each person and frame."""
        return X if self.n_people == 1 else [in_turns(x, self.n_people, self.point_dim) for x in X]

    def _by_frame(self, weights: np.ndarray, clip: np.ndarray) -> np.ndarray:
        """From a value for each of the clip's steps back to (time, person)."""
        if self.person_channel:
            present = side_by_side(clip)[1]
            by_frame = np.zeros(present.shape, weights.dtype)
            by_frame[present] = weights
            return by_frame
        place = motion_order(clip, self.n_people, self.point_dim).argsort()
        return weights.reshape(-1, self.n_people)[:, place]

    def _inputs(self, steps: np.ndarray) -> np.ndarray:
        return steps[:, :-1] if self._takes_turns else steps

    def _padded(self, clips: list[np.ndarray], device: torch.device) -> tuple[Tensor, Tensor]:
        x, lengths = pad([self._inputs(clip) for clip in clips])
        return send(x, device), lengths

    def _batch(self, clips: list[np.ndarray], chosen: Tensor) -> tuple[Tensor, Tensor]:
        x, lengths = self._padded([clips[i] for i in chosen.tolist()], self.device_)
        return (x - self.mean_) / self.scale_, lengths

    def _scaler_clips(self, clips: list[np.ndarray]) -> list[np.ndarray]:
        """Augmented clips, as in the authors' code: a shift can be many plain deviations."""
        variants = []
        for chosen in torch.randperm(len(clips))[:_SCALER_CLIPS].split(self.batch_size):
            batch = [clips[i] for i in chosen.tolist()]
            x, lengths = self.augmented_batch(batch, torch.device("cpu"))
            variants += [v[:n].numpy().copy() for v, n in zip(x, lengths.tolist(), strict=True)]
        return variants

    def _refit_batch_norm(self, clips: list[np.ndarray], seed: int) -> None:
        network = self.network_
        if type(network).forward is DeepGRU.forward:  # all clips fit into the head as one batch
            joined = self._map(lambda x, lengths: network.attend(x, lengths)[0], clips)
            refit_batch_norm(network.head, iter([(torch.stack(joined),)]))
        else:
            with seeded(seed):
                batches = shuffled_batches(len(clips), self.batch_size)
            refit_batch_norm(network, (self._batch(clips, chosen) for chosen in batches))

    def _test_batches(self, clips: list[np.ndarray]) -> Sequence[Tensor]:
        """Of like lengths, for the least padding, and smaller where the clips are long."""
        lengths = torch.tensor(list(map(len, clips)))
        batches = lengths.argsort(stable=True).split(self.batch_size)
        sizes = (max(1, _TEST_STEPS // int(lengths[batch[-1]])) for batch in batches)
        return [
            part for batch, size in zip(batches, sizes, strict=True) for part in batch.split(size)
        ]

    @torch.no_grad()
    def _map(self, function: Callable[..., Tensor], clips: list[np.ndarray]) -> list[Tensor]:
        """Each clip's row of `function(x, lengths)`."""
        self._check_memory(clips, batch_size=1)
        batches = self._test_batches(clips)[::-1]  # the longest first, so the others reuse memory
        rows = [row for chosen in batches for row in function(*self._batch(clips, chosen))]
        return [rows[i] for i in torch.cat(list(batches)).argsort().tolist()]
