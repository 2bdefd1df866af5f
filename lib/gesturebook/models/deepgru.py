"""The DeepGRU network (Maghoumi and LaViola, 2018)."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from gesturebook.models.packed_gru import run_gru
from gesturebook.models.products import trainable_linear

PAPER_WIDTHS = (512, 512, 256, 256, 128)


class Encoder(nn.Module):
    """Stacked GRUs (Equation 1). Padding is never computed on, and its states are zero."""

    def __init__(self, n_features: int, widths: Sequence[int]) -> None:
        super().__init__()
        self.layers = nn.ModuleList(nn.GRU(a, b) for a, b in pairwise((n_features, *widths)))

    def forward(self, x: Tensor, lengths: Tensor | None = None) -> Tensor:
        if lengths is None:
            return self._unpadded(x.transpose(0, 1)).transpose(0, 1)
        sorted_lengths, order = lengths.sort(descending=True, stable=True)
        present = torch.arange(int(sorted_lengths[0]))[:, None] < sorted_lengths
        time, rank = present.nonzero(as_tuple=True)
        rows = (order[rank] * x.shape[1] + time).to(x.device, non_blocking=True)

        frames = x.flatten(0, 1).index_select(0, rows)
        frames = self._packed(frames, present.sum(1))
        padded = frames.new_zeros(x.shape[0] * x.shape[1], frames.shape[1])
        return padded.index_copy(0, rows, frames).unflatten(0, x.shape[:2])

    def _packed(self, frames: Tensor, batch_sizes: Tensor) -> Tensor:
        for layer in self.layers:
            assert isinstance(layer, nn.GRU)
            frames = run_gru(layer, frames, batch_sizes)
        return frames

    def _unpadded(self, x: Tensor) -> Tensor:
        if self.training:
            batch_sizes = torch.full(x.shape[:1], x.shape[1])
            return self._packed(x.flatten(0, 1), batch_sizes).unflatten(0, x.shape[:2])
        for layer in self.layers:  # as ONNX's own GRU operator, when exported
            x, _ = layer(x)
        return x


class Attention(nn.Module):
    """The context c (Equation 2) beside the auxiliary context c' (Equation 3)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.score = nn.Linear(width, width, bias=False)
        self.gru = nn.GRU(width, width)

    def forward(self, states: Tensor, lengths: Tensor | None = None) -> tuple[Tensor, Tensor]:
        lengths = torch.full(states.shape[:1], states.shape[1]) if lengths is None else lengths
        lengths = lengths.to(states.device, non_blocking=True)
        last = states[torch.arange(len(states), device=states.device), lengths - 1]
        scores = (states @ self.score(last)[:, :, None])[:, :, 0]
        padding = torch.arange(states.shape[1], device=states.device) >= lengths[:, None]
        weights = scores.masked_fill(padding, -torch.inf).softmax(1)
        context = (weights[:, None] @ states)[:, 0]
        return torch.cat([context, self.gru(context[None], last[None])[0][0]], 1), weights


class FrameLinear(nn.Linear):
    def forward(self, x: Tensor) -> Tensor:
        return trainable_linear(x.flatten(0, 1), self.weight, self.bias).view(*x.shape[:2], -1)


class DeepGRU(nn.Module):
    """Maps `x` (batch, time, features) and each sequence's length to class logits.

    The defaults are the paper's. `embedding` puts a layer of that width before the encoder.
    """

    def __init__(
        self,
        n_features: int,
        n_classes: int,
        widths: Sequence[int] = PAPER_WIDTHS,
        dropout: float = 0.5,
        embedding: int | None = None,
    ) -> None:
        super().__init__()
        joined = 2 * widths[-1]
        self.embedding = nn.Sequential()
        if embedding:
            self.embedding.extend(
                [FrameLinear(n_features, embedding), nn.LayerNorm(embedding), nn.ReLU()]
            )
        self.encoder = Encoder(embedding or n_features, widths)
        self.attention = Attention(widths[-1])
        self.head = nn.Sequential(
            nn.BatchNorm1d(joined),
            nn.Dropout(dropout),
            nn.Linear(joined, joined),
            nn.ReLU(),
            nn.BatchNorm1d(joined),
            nn.Dropout(dropout),
            nn.Linear(joined, n_classes),
        )

    def forward(self, x: Tensor, lengths: Tensor | Sequence[int] | None = None) -> Tensor:
        return self.head(self.attend(x, lengths)[0])

    def attend(
        self, x: Tensor, lengths: Tensor | Sequence[int] | None = None
    ) -> tuple[Tensor, Tensor]:
        """The head's input, and the attention weights (batch, time)."""
        if lengths is None:
            return self.attention(self.encoder(self.embedding(x)))
        lengths = torch.as_tensor(lengths, dtype=torch.long, device="cpu")
        if x.ndim != 3 or lengths.shape != x.shape[:1]:
            raise ValueError(
                f"expected x (batch, time, features) and one length a sequence, "
                f"got shapes {tuple(x.shape)} and {tuple(lengths.shape)}"
            )
        if lengths.min() < 1 or lengths.max() > x.shape[1]:
            raise ValueError(f"lengths must lie between 1 and {x.shape[1]}, the size of x in time")
        return self.attention(self.encoder(self.embedding(x), lengths), lengths)
