"""The default recogniser as one module, from raw frames to calibrated logits."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from gesturebook.features.mirror import mirrored
from gesturebook.recogniser.ensemble.doubt import Doubt
from gesturebook.recogniser.experts.base import Expert
from gesturebook.recogniser.experts.convolutions import RandomConvolutions
from gesturebook.recogniser.experts.gru import GRUExpert
from gesturebook.recogniser.experts.joints import JointExpert
from gesturebook.recogniser.experts.kernel import FrameKernel
from gesturebook.recogniser.experts.measures import TieBreaker, measure
from gesturebook.recogniser.experts.statistics import SummaryStatistics
from gesturebook.recogniser.experts.views import View, make_view

RIDGES = {
    "kernel": FrameKernel,
    "convolutions": RandomConvolutions,
    "statistics": SummaryStatistics,
}
NETWORKS = {"gru": GRUExpert, "joints": JointExpert}


@dataclass(frozen=True)
class Layout:
    """What the channels are."""

    channels: int
    n_classes: int
    point_dim: int | None
    n_people: int
    views: list[str]  # the best first
    mirror: list[int] | None = None  # each joint's mirror twin, if no class changes in a mirror
    timed_frames: int = 0

    @property
    def joints(self) -> int:
        return self.channels // (self.n_people * (self.point_dim or 1))

    def make_view(self, name: str) -> View:
        return make_view(name, self.channels, self.point_dim, self.n_people, self.timed_frames)

    def mirror_images(self, x: Tensor) -> Tensor:
        assert self.mirror
        assert self.point_dim
        return mirrored(x, self.mirror, self.point_dim)


class Ensemble(nn.Module):
    """A weighted sum of its members' scores. A member is a kind of expert and its view's name."""

    weights: Tensor
    typical: Tensor  # each raw channel's mean and deviation in training

    def __init__(
        self, layout: Layout, members: list[tuple[str, str]], breaks_ties: bool, doubts: bool
    ) -> None:
        super().__init__()
        self.layout, self.members = layout, members
        views = {name: layout.make_view(name) for name in layout.views}
        self.views = nn.ModuleDict(views)
        self.experts = nn.ModuleList(
            make_expert(kind, views[name], layout.n_classes) for kind, name in members
        )
        self.tie_breaker = TieBreaker() if breaks_ties else None
        self.doubt = Doubt() if doubts else None
        self.register_buffer("weights", torch.ones(len(members)))
        self.register_buffer("typical", torch.ones(2, layout.channels))

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:
        """`x` is padded with each clip's last frame."""
        prepared = self._prepared(x, lengths)
        logits = self._scores(prepared) @ self.weights
        logits = logits + self._ties(x, lengths, logits)
        if self.doubt is None:
            return logits
        best = self.layout.views[0]
        return self.doubt(self.views[best], prepared[best][: x.shape[0]], logits)

    def opinions(self, x: Tensor, lengths: Tensor) -> Tensor:
        """The terms (clip, class, member) of the logits, with the tie-breaker's last."""
        weighted = self._scores(self._prepared(x, lengths)) * self.weights
        ties = self._ties(x, lengths, weighted.sum(2))
        return torch.cat([weighted, ties[..., None]], 2)

    def _prepared(self, x: Tensor, lengths: Tensor) -> dict[str, Tensor]:
        prepared = {}
        for name, view in self.views.items():
            assert isinstance(view, View)
            clips = view.prepare(x, lengths)
            mirror = self.layout.mirror
            prepared[name] = (
                torch.cat([clips, self.layout.mirror_images(clips)]) if mirror else clips
            )
        return prepared

    def _scores(self, prepared: dict[str, Tensor]) -> Tensor:
        pairs = zip(self.experts, self.members, strict=True)
        scores = torch.stack([expert(self.views[v], prepared[v]) for expert, (_, v) in pairs], 2)
        return scores.view(2, -1, *scores.shape[1:]).mean(0) if self.layout.mirror else scores

    def _ties(self, x: Tensor, lengths: Tensor, logits: Tensor) -> Tensor:
        if self.tie_breaker is None:
            return torch.zeros_like(logits)
        return self.tie_breaker(measure(x, lengths, self.layout.point_dim), logits)


def make_expert(kind: str, view: View, n_classes: int) -> Expert:
    return RIDGES[kind]() if kind in RIDGES else NETWORKS[kind](view, n_classes)
