"""Ridge regression onto the classes. Its held-out scores come in closed form."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from gesturebook.recogniser.experts.base import Examples, Expert
from gesturebook.recogniser.experts.views import View

MAX_CLIPS = 4096  # mirror images included; the cost grows with the cube


class RidgeExpert(Expert):
    """Linear in features of its own. A score is near 1 for a match, and near 0 otherwise."""

    weight: Tensor
    bias: Tensor

    def features(self, view: View, prepared: Tensor) -> Tensor:
        raise NotImplementedError

    def fit(self, view: View, examples: Examples) -> np.ndarray:
        """Returns each clip's scores as they would be had its group been left out."""
        raise NotImplementedError

    def forward(self, view: View, prepared: Tensor) -> Tensor:
        return functional.linear(self.features(view, prepared), self.weight, self.bias)


def solve(gram: Tensor, examples: Examples, ridge: float) -> tuple[Tensor, np.ndarray]:
    """The dual weights (rows, classes), whose sum is the bias, and the held-out scores."""
    sides, n_classes = len(examples.variants), examples.n_classes
    targets = functional.one_hot(examples.codes.repeat(sides), n_classes).double() - 1 / n_classes
    gram = gram.double() + 1  # the constant gives an intercept
    gram.diagonal().add_(ridge)
    inverse = torch.cholesky_inverse(torch.linalg.cholesky(gram))
    dual = inverse @ targets

    # Without a group g, its errors are inverse[g, g]^-1 dual[g]. Groups of one size go together.
    groups, held_out = examples.groups.repeat(sides), targets.clone()
    order = groups.argsort(stable=True)
    sizes = groups.bincount()[groups[order]]
    for size in sizes.unique().tolist():
        rows = order[sizes == size].view(-1, size)
        held_out[rows] -= torch.linalg.solve(inverse[rows[:, :, None], rows[:, None]], dual[rows])
    return dual.float(), held_out.view(sides, -1, n_classes)[: sides - examples.copies].mean(
        0
    ).numpy()


def in_parts(function: Callable[[Tensor], Tensor], clips: Tensor) -> Tensor:
    """So many clips at a time that their intermediate results stay in the processor's cache."""
    return torch.cat([function(part) for part in clips.split(max(1, 1024 // clips.shape[1]))])


def even_scales(features: Tensor) -> Tensor:
    """Factors that give the features (clips, time, features) like spreads, but spare still ones."""
    spreads = features.std((0, 1))
    return 1 / (spreads + 0.3 * spreads.mean()).clamp(min=1e-6)


def sample(examples: Examples, most: int) -> Tensor:
    return examples.rows[torch.randperm(len(examples.rows))[:most]]
