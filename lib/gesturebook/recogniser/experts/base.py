"""What all experts share."""

from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor, nn

from gesturebook.recogniser.experts.timing import FINE, blur, random_times
from gesturebook.recogniser.experts.views import View

_MOST_COPIES, _MOST_ROWS = 4, 1250


@dataclass(frozen=True)
class Examples:
    """Training clips, as a view has prepared them."""

    variants: Tensor  # (variant, clip, time, channel): the clips, mirror images, warped copies
    codes: Tensor
    groups: Tensor  # clips that share a number, such as one person's, are held out together
    n_classes: int
    copies: int = 0  # the last so many variants

    @property
    def rows(self) -> Tensor:
        return self.variants.flatten(0, 1)

    def subset(self, chosen: Tensor) -> "Examples":
        variants, codes, groups = self.variants[:, chosen], self.codes[chosen], self.groups[chosen]
        return replace(self, variants=variants, codes=codes, groups=groups)

    def with_copies(self) -> "Examples":
        """A small set gains copies that are trimmed and warped in time."""
        sides, n = self.variants.shape[:2]
        count = min(_MOST_COPIES, max(0, _MOST_ROWS // n - sides))
        copies = [
            blur(random_times(n, FINE, crop=0.1, warp=0.5), 0.008) @ self.variants[i % sides]
            for i in range(count)
        ]
        return replace(self, variants=torch.stack([*self.variants, *copies]), copies=count)

    def capped(self, most: int) -> "Examples":
        return self.subset(at_most(most // len(self.variants), self.codes))


def at_most(most: int, codes: Tensor) -> Tensor:
    """The indices of so many random clips, taking from the largest classes first."""
    order = torch.randperm(len(codes))
    rank = torch.empty_like(order)
    for code in codes.unique():
        members = order[codes[order] == code]
        rank[members] = torch.arange(len(members))
    return rank.argsort(stable=True)[:most].sort().values


class Fitted(nn.Module):
    """A module whose buffers get their shapes from training, or from a model file."""

    def __init__(self) -> None:
        super().__init__()
        for kind in type(self).__mro__:
            for name, annotation in vars(kind).get("__annotations__", {}).items():
                if annotation is Tensor:
                    self.register_buffer(name, Tensor())

    def _load_from_state_dict(self, stored: dict[str, Tensor], prefix: str, *more: Any) -> None:
        for name in self._buffers:
            setattr(self, name, stored[prefix + name].clone())
        super()._load_from_state_dict(stored, prefix, *more)


class Expert(Fitted):
    """Scores each class, given a view and clips that it has prepared."""

    def forward(self, view: View, prepared: Tensor) -> Tensor:
        raise NotImplementedError
