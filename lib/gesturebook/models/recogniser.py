"""The default recogniser as one module, from raw frames to calibrated logits."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from gesturebook.features.timing import blur
from gesturebook.features.views import View, make_view
from gesturebook.models import fast
from gesturebook.models.kernel import FrameKernel

_NETWORK_SHARPNESS = 1.3  # undoes label smoothing
_BLEND_SHARE = 0.62  # above a half, as two agreeing opinions are worth more than one


@dataclass(frozen=True)
class Blueprint:
    """All that it takes to rebuild a recogniser, but for its tensors."""

    channels: int
    n_classes: int
    point_dim: int | None
    n_people: int
    views: list[str]
    landmarks: int  # of each view's kernel; 0 for no kernels
    networks: int  # which take the views in turn
    mirror: list[int] | None  # for each joint its mirror twin, if no class changes in a mirror


class Recogniser(nn.Module):
    """Adds its kernels' mean logits to its networks', the two kinds weighing the same."""

    frames: Tensor
    sharpness: Tensor
    typical: Tensor  # each raw channel's mean and deviation in training

    def __init__(self, plan: Blueprint) -> None:
        super().__init__()
        self.plan = plan
        views = [
            make_view(name, plan.channels, plan.point_dim, plan.n_people) for name in plan.views
        ]
        sizes = [len(view.mean) for view in views]
        self.views = nn.ModuleList(views)
        self.kernels = nn.ModuleList(
            FrameKernel(n, plan.landmarks, plan.n_classes) for n in sizes if plan.landmarks
        )
        self.networks = nn.ModuleList(
            fast.compact_network(sizes[i % len(sizes)], plan.n_classes)
            for i in range(plan.networks)
        )
        self.register_buffer("frames", blur(torch.linspace(0, 1, fast.FRAMES), fast.BLUR))
        self.register_buffer("sharpness", torch.ones(()))
        self.register_buffer("typical", torch.ones(2, plan.channels))

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:
        """`x` is padded with each clip's last frame."""
        if self.plan.mirror is None:
            return self._logits(x, lengths)
        both = self._logits(torch.cat([x, mirrored(x, self.plan)]), lengths.repeat(2))
        return both.view(2, -1, self.plan.n_classes).mean(0)

    def _logits(self, x: Tensor, lengths: Tensor) -> Tensor:
        kernels, networks = [], []
        for i, view in enumerate(self.views):
            assert isinstance(view, View)
            fine = view.prepare(x, lengths)
            if self.kernels:
                kernel = self.kernels[i]
                kernels.append(self.sharpness * kernel(view(kernel.get_buffer("frames") @ fine)))
            if own := list(self.networks)[i :: len(self.views)]:
                features = fast.network_input(view, self.frames @ fine)
                networks += [_NETWORK_SHARPNESS * network(features) for network in own]
        kinds = [torch.stack(kind).mean(0) for kind in (kernels, networks) if kind]
        return kinds[0] if len(kinds) == 1 else _BLEND_SHARE * (kinds[0] + kinds[1])


def mirrored(x: Tensor, plan: Blueprint) -> Tensor:
    """Left for right: the first axis flips, and each joint takes its twin's place."""
    assert plan.mirror
    assert plan.point_dim
    points = x.reshape(x.shape[0], x.shape[1], plan.n_people, len(plan.mirror), plan.point_dim)
    return (points[:, :, :, plan.mirror] * torch.tensor([-1.0, 1, 1][: plan.point_dim])).flatten(2)
