"""Views of a clip: what the default recogniser's kernels and networks see of each frame."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from gesturebook.features.augment import rotate, scale_and_shift
from gesturebook.features.normalise import mean_and_scale
from gesturebook.features.paths import unit_vectors
from gesturebook.recogniser.experts.timing import resample, velocity


class View(nn.Module):
    """`prepare` brings clips to one length. After any warping, a call gives z-scored features.

    Features come in groups, such as positions and velocities, with equal shares of the variance.
    """

    mean: Tensor
    weight: Tensor

    def __init__(self, n_features: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(n_features))
        self.register_buffer("weight", torch.ones(n_features))

    def fit_frames(self, X: Sequence[np.ndarray]) -> None:
        """Learns what `prepare` needs from the raw training clips."""

    def fit_scales(self, x: Tensor) -> None:
        groups = self.groups(x)
        spreads = [group.var((0, 1)).sum().sqrt() for group in groups]
        least = 1e-4 * max(spreads)  # a group that is still, but for rounding, stays out
        weights = [
            (1 / s if s > least else 0 * s).expand(g.shape[2])
            for s, g in zip(spreads, groups, strict=True)
        ]
        self.mean = torch.cat(groups, 2).mean((0, 1))
        self.weight = torch.cat(weights) / max(1, sum(s > least for s in spreads)) ** 0.5

    def prepare(self, x: Tensor, lengths: Tensor) -> Tensor:
        raise NotImplementedError

    def groups(self, x: Tensor) -> list[Tensor]:
        raise NotImplementedError

    def augment(self, x: Tensor, classmates: Tensor) -> Tensor:
        """A random variant of each clip; `classmates` has another clip of its class."""
        raise NotImplementedError

    def forward(self, x: Tensor) -> Tensor:
        return (torch.cat(self.groups(x), 2) - self.mean) * self.weight


class ChannelView(View):
    """Values, centred values and changes. `standardise` scales each channel on its own."""

    centre: Tensor
    scale: Tensor

    def __init__(self, channels: int, standardise: bool) -> None:
        super().__init__(3 * channels)
        self.standardise = standardise
        self.register_buffer("centre", torch.zeros(channels))
        self.register_buffer("scale", torch.ones(channels))

    def fit_frames(self, X: Sequence[np.ndarray]) -> None:
        self.centre, scale = map(torch.from_numpy, mean_and_scale(X))
        self.scale = scale if self.standardise else scale.mean().expand_as(scale).clone()

    def prepare(self, x: Tensor, lengths: Tensor) -> Tensor:
        return resample((x - self.centre) / self.scale, lengths, by_path=0.95)

    def groups(self, x: Tensor) -> list[Tensor]:
        return [x, x - x.mean(1, keepdim=True), velocity(x)]

    def augment(self, x: Tensor, classmates: Tensor) -> Tensor:
        return scale_and_shift(x, 1, 0.2, 0)


class RoomView(View):
    """Each person's pose and path along the sensor's axes, whatever their place and size.

    People are ordered along the first axis.
    """

    core: Tensor

    def __init__(self, people: int, joints: int, dim: int, n_features: int | None = None) -> None:
        super().__init__(n_features or 2 * people * (joints + 1) * dim)
        self.shape = (people, joints, dim)
        self.register_buffer("core", torch.full((joints,), 1 / joints))

    def fit_frames(self, X: Sequence[np.ndarray]) -> None:
        """The centre leans on the joints that keep their distance to the others: trunk or palm."""
        poses = self._sample_poses(X)
        looseness = torch.cdist(poses, poses).var(0).mean(1)
        if looseness.min() > 0:
            self.core = (-3 * looseness.log()).softmax(0).float()

    def prepare(self, x: Tensor, lengths: Tensor) -> Tensor:
        return resample(x, lengths, by_path=0.4)

    def groups(self, x: Tensor) -> list[Tensor]:
        pose, path = self._pose_and_path(x)
        pose, path = (part.flatten(2) for part in _in_order(path[..., 0].mean(1), pose, path))
        return [pose, velocity(pose), path, velocity(path)]

    def augment(self, x: Tensor, classmates: Tensor) -> Tensor:
        people, joints, dim = self.shape
        if people == 1 and joints > 1:  # half of the clips follow a classmate's path
            own, other = (clips.unflatten(2, (joints, dim)) for clips in (x, classmates))
            swapped = torch.rand(len(x), 1, 1, 1) < 0.5
            x = (own + swapped * (self.core @ (other - own))[:, :, None]).flatten(2)
        if dim == 3:
            x = rotate(x, torch.full((len(x), 1), 0.25))
        return scale_and_shift(x, dim, 0.15, 0)

    def _pose_and_path(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """(clip, time, person, joint, dim) about each centre, and the centres about their mean."""
        points = x.reshape(x.shape[0], x.shape[1], *self.shape)
        centres = (points * self.core[:, None]).sum(3)
        pose, path = points - centres[:, :, :, None], centres - centres.mean((1, 2), keepdim=True)
        extent = pose if self.shape[1] > 1 else path
        size = (extent.square().flatten(1).mean(1) + 1e-20).sqrt()
        # A point at rest has no size but its rounding errors, which must not be magnified.
        size = size.maximum(1e-4 * x.abs().flatten(1).mean(1))[:, None, None, None]
        return pose / size[..., None], path / size

    def _sample_poses(self, X: Sequence[np.ndarray]) -> Tensor:
        clips = X[:: max(1, len(X) // 400)]
        frames = np.concatenate([clip[:: max(1, len(clip) // 4)] for clip in clips])
        poses = torch.from_numpy(frames).double().view(-1, *self.shape[1:])
        return poses[:: max(1, poses.shape[1] ** 2 // 5000)]


class BodyView(RoomView):
    """Pose and path along each person's own axes, whichever way they face. For 3-D points.

    People are ordered by how much they move.
    """

    axes: Tensor

    def __init__(self, people: int, joints: int) -> None:
        super().__init__(people, joints, 3, people * (6 * joints + 15))
        self.register_buffer("axes", torch.zeros(2, joints))

    def fit_frames(self, X: Sequence[np.ndarray]) -> None:
        """Finds two mixtures of joints that point along the length and the width of the core."""
        super().fit_frames(X)
        poses, core = self._sample_poses(X), self.core.double()
        weighted = (poses - (core @ poses)[:, None]) * core.sqrt()[:, None]
        _, directions = torch.linalg.eigh((weighted @ weighted.mT).mean(0))
        self.axes = (directions[:, [-1, -2]].T * core.sqrt()).float().contiguous()

    def groups(self, x: Tensor) -> list[Tensor]:
        pose, path = self._pose_and_path(x)
        pose, path = _in_order(velocity(pose).square().sum((1, 3, 4)), pose, path)
        along, across = (self.axes @ pose).unbind(3)
        along = unit_vectors(along)
        across = unit_vectors(across - along * (along * across).sum(3, keepdim=True))
        own = torch.stack([along, across, torch.cross(along, across, dim=3)], 4)
        first = own[:, :1]
        parts = [
            pose @ own,
            path[..., None, :] @ first,
            velocity(path)[..., None, :] @ own,
            first.transpose(3, 4) @ own,
        ]
        local, *others = (part.flatten(2) for part in parts)
        return [local, velocity(local), *others]


def _in_order(keys: Tensor, *parts: Tensor) -> list[Tensor]:
    """The parts (clip, time, person, ...) with people sorted by `keys` (clip, person)."""
    if keys.shape[1] == 1:
        return list(parts)
    order = keys.argsort(1)[:, None]
    return [p.gather(2, order[(..., *[None] * (p.ndim - 3))].expand_as(p)) for p in parts]


def view_names(joints: int, point_dim: int | None) -> list[str]:
    """The views that suit such channels."""
    if point_dim is None:
        return ["channels", "standardised"]
    return ["room", "body"] if point_dim == 3 and joints >= 4 else ["room"]


def make_view(name: str, channels: int, point_dim: int | None, n_people: int) -> View:
    if point_dim is None:
        return ChannelView(channels, standardise=name == "standardised")
    joints = channels // (point_dim * n_people)
    return BodyView(n_people, joints) if name == "body" else RoomView(n_people, joints, point_dim)
