"""The hybrid MLP and the deep autoencoder (Cho and Chen, 2013) as estimators over clips."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
import torch
from sklearn.base import TransformerMixin
from torch import Tensor
from torch.nn import functional

from gesturebook.features.batches import shuffled_batches
from gesturebook.models.adadelta import Adadelta
from gesturebook.models.frames import CHUNK, FrameClassifier, FrameModel
from gesturebook.models.inputs import draw_seed
from gesturebook.models.tied_network import TiedNetwork, hybrid_loss
from gesturebook.models.training import Monitor, pick_device, seeded, train


class _Tied(FrameModel):
    hidden: Sequence[int]
    epochs: int
    batch_size: int
    device: str | None
    random_state: int | None

    def _train(
        self,
        frames: np.ndarray,
        codes: np.ndarray,
        weight: float,
        unlabelled: np.ndarray | None,
        monitor: Monitor | None,
        **architecture: Any,
    ) -> None:
        self.device_, seed = pick_device(self.device), draw_seed(self.random_state)
        with seeded(seed):
            self.network_ = TiedNetwork([frames.shape[1], *self.hidden], **architecture).to(
                self.device_
            )
        x, labels = self._tensor(frames), self._tensor(codes)
        rest = None if unlabelled is None else self._tensor(unlabelled)

        def losses(_: int) -> Iterator[Tensor]:
            for chosen in shuffled_batches(len(x), self.batch_size, self.device_):
                batch = x[chosen]
                if rest is not None:
                    drawn = torch.randint_like(chosen, len(rest))
                    batch = torch.cat([batch, rest[drawn]])
                yield hybrid_loss(self.network_, batch, labels[chosen], weight)

        optimizer = Adadelta(self.network_.parameters())
        self.history_ = train(self.network_, optimizer, losses, self.epochs, seed, monitor=monitor)

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device_)


class HybridMLP(_Tied, FrameClassifier):
    """Classifies each frame and reconstructs it. `reconstruction` is lambda; 0 is a plain MLP."""

    def __init__(
        self,
        *,
        features: Any = None,
        reconstruction: float = 0.5,
        hidden: Sequence[int] = (1000, 500),
        epochs: int = 10,
        batch_size: int = 100,
        stride: int = 1,
        device: str | None = None,
        random_state: int | None = None,
    ) -> None:
        self.features = features
        self.reconstruction = reconstruction
        self.hidden = hidden
        self.epochs = epochs
        self.batch_size = batch_size
        self.stride = stride
        self.device = device
        self.random_state = random_state

    def fit(
        self,
        X: Sequence[Any],
        y: Any,
        unlabelled: Sequence[Any] = (),
        monitor: Monitor | None = None,
    ) -> Self:
        """Each batch is joined by as many frames of the `unlabelled` clips, to be reconstructed."""
        if not 0 <= self.reconstruction < 1:
            raise ValueError(f"reconstruction must be from 0 to below 1, not {self.reconstruction}")
        frames, codes, _ = self._fit_labelled(X, y)
        rest = (
            self._inputs(unlabelled, self.stride)[0]
            if len(unlabelled) and self.reconstruction
            else None
        )
        self._train(frames, codes, self.reconstruction, rest, monitor, n_classes=len(self.classes_))
        return self

    def training_flops(self, X: Sequence[np.ndarray]) -> float:
        # Small batches and the optimiser about double the time of the products.
        weights = np.dot(self.hidden[:-1], self.hidden[1:]) * (2 if self.reconstruction else 1)
        return 12.0 * weights * self.epochs * sum(map(len, X)) / self.stride

    def _frame_scores(self, frames: np.ndarray) -> np.ndarray:
        return functional.logsigmoid(self.network_(self._tensor(frames))).cpu().numpy()


class DeepAutoencoder(TransformerMixin, _Tied):
    """Maps each frame to the linear middle layer, the last of `hidden`. It sees no labels."""

    def __init__(
        self,
        *,
        features: Any = None,
        hidden: Sequence[int] = (1000, 500, 100, 2),
        epochs: int = 10,
        batch_size: int = 100,
        stride: int = 1,
        device: str | None = None,
        random_state: int | None = None,
    ) -> None:
        self.features = features
        self.hidden = hidden
        self.epochs = epochs
        self.batch_size = batch_size
        self.stride = stride
        self.device = device
        self.random_state = random_state

    def fit(self, X: Sequence[Any], y: Any = None) -> Self:
        self._train(*self._fit_inputs(X), 1.0, None, None, linear_code=True)
        return self

    @torch.no_grad()
    def transform(self, X: Sequence[Any]) -> list[np.ndarray]:
        frames, lengths = self._inputs(X)
        codes = torch.cat(
            [self.network_.encode(part) for part in self._tensor(frames).split(CHUNK)]
        )
        return np.split(codes.cpu().numpy(), lengths.cumsum()[:-1])
