"""Cho and Chen's network: an encoder whose weights, transposed, are also its decoder."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from gesturebook.models.products import trainable_linear


class TiedNetwork(nn.Module):
    """Rectified units, but for the decoder's output and, with `linear_code`, the middle layer."""

    def __init__(self, sizes: Sequence[int], n_classes: int = 0, linear_code: bool = False) -> None:
        super().__init__()
        self.linear_code = linear_code
        self.layers = nn.ModuleList(_glorot(a, b) for a, b in pairwise(sizes))
        self.decoder_biases = nn.ParameterList(torch.zeros(size) for size in sizes[:-1])
        if n_classes:
            self.output = _glorot(sizes[-1], n_classes)

    def encode(self, x: Tensor) -> Tensor:
        for layer in self.layers:
            x = trainable_linear(x, layer.get_parameter("weight"), layer.get_parameter("bias"))
            x = x if self.linear_code and layer is self.layers[-1] else x.relu()
        return x

    def decode(self, code: Tensor) -> Tensor:
        for depth, layer in reversed(list(enumerate(self.layers))):
            code = trainable_linear(
                code, layer.get_parameter("weight").T, self.decoder_biases[depth]
            )
            code = code.relu() if depth else code
        return code

    def forward(self, x: Tensor) -> Tensor:
        """The logits of independent sigmoids, one a class."""
        return self.output(self.encode(x))


def _glorot(n_in: int, n_out: int) -> nn.Linear:
    layer = nn.Linear(n_in, n_out)
    nn.init.xavier_uniform_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer


def hybrid_loss(network: TiedNetwork, x: Tensor, labels: Tensor, weight: float) -> Tensor:
    """Equation 5 a frame, with `weight` as lambda. Rows of `x` past `labels` are unlabelled."""
    code = network.encode(x)
    loss = x.new_zeros(())
    if weight < 1:
        logits = network.output(code[: len(labels)])
        targets = functional.one_hot(labels, logits.shape[1]).to(logits)
        summed = functional.binary_cross_entropy_with_logits(logits, targets, reduction="sum")
        loss = loss + (1 - weight) * summed / len(labels)
    if weight > 0:
        loss = loss + weight * functional.mse_loss(network.decode(code), x, reduction="sum") / (
            2 * len(x)
        )
    return loss
