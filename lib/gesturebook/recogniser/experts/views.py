"""Views of a clip: what the default recogniser's experts see of each frame."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from gesturebook.features.augment import rotate, scale_and_shift
from gesturebook.features.normalise import mean_and_scale
from gesturebook.features.paths import unit_vectors
from gesturebook.recogniser.experts.timing import resample, resample_evenly, velocity

_TIE = 1e-6  # of their place counts in the order of people, in case both stand still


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
    """Values, centred values and changes. `standardise` scales each channel on its own.

    People are ordered by how much they move.
    """

    centre: Tensor
    scale: Tensor

    def __init__(self, channels: int, people: int, standardise: bool, groups: int = 3) -> None:
        super().__init__(groups * channels)
        self.people, self.standardise = people, standardise
        self.register_buffer("centre", torch.zeros(channels))
        self.register_buffer("scale", torch.ones(channels))

    def fit_frames(self, X: Sequence[np.ndarray]) -> None:
        each = mean_and_scale([x.reshape(self.people * len(x), -1) for x in X])
        self.centre, scale = (torch.from_numpy(values).repeat(self.people) for values in each)
        self.scale = scale if self.standardise else scale.mean().expand_as(scale).clone()

    def prepare(self, x: Tensor, lengths: Tensor) -> Tensor:
        return resample(self._scaled(x), lengths, by_path=0.95)

    def groups(self, x: Tensor) -> list[Tensor]:
        return [x, x - x.mean(1, keepdim=True), velocity(x)]

    def augment(self, x: Tensor, classmates: Tensor) -> Tensor:
        return scale_and_shift(x, 1, 0.2, 0)

    def _scaled(self, x: Tensor) -> Tensor:
        x = (x - self.centre) / self.scale
        if self.people == 1:
            return x
        people = x.reshape(x.shape[0], x.shape[1], self.people, -1)
        movement = (people - people[:, :1]).abs().amax(1).sum(2)
        return _in_order(movement + _TIE * people[:, 0].sum(2), people)[0].flatten(2)


class TimedChannelView(ChannelView):
    """The standardised signal on its own clock, and with all its fine detail."""

    def __init__(self, channels: int, people: int, frames: int) -> None:
        super().__init__(channels, people, standardise=True, groups=1)
        self.frames = frames

    def prepare(self, x: Tensor, lengths: Tensor) -> Tensor:
        return resample_evenly(self._scaled(x), lengths, self.frames)

    def groups(self, x: Tensor) -> list[Tensor]:
        return [x]


class RoomView(View):
    """Each person's pose and path along the sensor's axes, whatever their place and size.

    People are ordered along the first axis.
    """

    core: Tensor

    def __init__(self, people: int, joints: int, dim: int, n_features: int | None = None) -> None:
        super().__init__(n_features or 2 * people * (joints + 1) * dim)
        self.shape = (people, joints, dim)
        self.register_buffer("core", torch.full((joints,), 1 / joints))
        # (person and axis, channel). Products with it are faster than sums over a short axis.
        self.owners = torch.block_diag(*[torch.eye(dim).repeat(1, joints)] * people)

    def fit_frames(self, X: Sequence[np.ndarray]) -> None:
        """The centre leans on the joints that keep their distance to the others: trunk or palm."""
        poses = self._sample_poses(X)
        looseness = torch.cdist(poses, poses).var(0).mean(1)
        if looseness.min() > 0:
            self.core = (-3 * looseness.log()).softmax(0).float()

    def prepare(self, x: Tensor, lengths: Tensor) -> Tensor:
        return resample(x, lengths, by_path=0.4)

    def groups(self, x: Tensor) -> list[Tensor]:
        pose, path = (part.flatten(2) for part in RoomView.bodies(self, x))
        return [pose, velocity(pose), path, velocity(path)]

    def bodies(self, x: Tensor) -> list[Tensor]:
        """The pose and the path, with people in order and one set of axes for the whole clip."""
        pose, path = self._pose_and_path(x)
        return _in_order(path[..., 0].mean(1), pose, path)

    def augment(self, x: Tensor, classmates: Tensor) -> Tensor:
        x, dim = self.on_other_paths(x, classmates), self.shape[2]
        if dim == 3:
            x = rotate(x, torch.full((len(x), 1), 0.25))
        return scale_and_shift(x, dim, 0.15, 0)

    def on_other_paths(self, x: Tensor, classmates: Tensor) -> Tensor:
        """Half of the clips of a lone skeleton follow their classmate's path."""
        people, joints, dim = self.shape
        if people > 1 or joints == 1:
            return x
        own, other = (clips.unflatten(2, (joints, dim)) for clips in (x, classmates))
        swapped = torch.rand(len(x), 1, 1, 1) < 0.5
        return (own + swapped * (self.core @ (other - own))[:, :, None]).flatten(2)

    def _pose_and_path(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """(clip, time, person, joint, dim) about each centre, and the centres about their mean."""
        people, joints, dim = self.shape
        centres = x @ (self.owners * self.core.repeat_interleave(dim).repeat(people)).T
        pose = (x - centres @ self.owners).view(-1, int(x.shape[1]), *self.shape)
        centres = centres.view(-1, int(x.shape[1]), people, dim)
        path = centres - centres.mean((1, 2), keepdim=True)
        extent = pose if joints > 1 else path
        size = (extent.square().flatten(1).mean(1) + 1e-20).sqrt()
        # A point at rest has no size but its rounding errors, which must not be magnified.
        size = size.maximum(1e-4 * x.abs().flatten(1).mean(1))
        return pose / size.view(-1, 1, 1, 1, 1), path / size.view(-1, 1, 1, 1)

    def _sample_poses(self, X: Sequence[np.ndarray]) -> Tensor:
        clips = X[:: max(1, len(X) // 400)]
        frames = np.concatenate([clip[:: max(1, len(clip) // 4)] for clip in clips])
        poses = torch.from_numpy(frames).double().view(-1, *self.shape[1:])
        return poses[:: max(1, poses.shape[1] ** 2 // 5000)]


class TimedRoomView(RoomView):
    """The room's view on the clip's own clock, for clips so long that it would miss detail."""

    def __init__(self, people: int, joints: int, dim: int, frames: int) -> None:
        super().__init__(people, joints, dim)
        self.frames = frames

    def prepare(self, x: Tensor, lengths: Tensor) -> Tensor:
        return resample_evenly(x, lengths, self.frames)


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
        pose, path = self._by_movement(x)
        own = self._own_axes(pose)
        first = own[:, :1]
        parts = [
            pose @ own,
            path[..., None, :] @ first,
            velocity(path)[..., None, :] @ own,
            first.transpose(3, 4) @ own,
        ]
        local, *others = (part.flatten(2) for part in parts)
        return [local, velocity(local), *others]

    def bodies(self, x: Tensor) -> list[Tensor]:
        pose, path = self._by_movement(x)
        own = self._own_axes(pose[:, :, -1:].mean(1, keepdim=True))[:, 0, 0]
        return [(p.reshape(p.shape[0], -1, 3) @ own).reshape(p.shape) for p in (pose, path)]

    def _by_movement(self, x: Tensor) -> list[Tensor]:
        pose, path = self._pose_and_path(x)
        movement = velocity(pose).square().sum((1, 3, 4))
        return _in_order(movement + _TIE * path[:, 0, :, 0], pose, path)

    def _own_axes(self, pose: Tensor) -> Tensor:
        along, across = (self.axes @ pose).unbind(3)
        along = unit_vectors(along)
        across = unit_vectors(across - along * (along * across).sum(3, keepdim=True))
        return torch.stack([along, across, torch.cross(along, across, dim=3)], 4)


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


def make_view(
    name: str, channels: int, point_dim: int | None, n_people: int, frames: int = 0
) -> View:
    """`frames` is the length of the view named "timed"."""
    if point_dim is None:
        if name == "timed":
            return TimedChannelView(channels, n_people, frames)
        return ChannelView(channels, n_people, standardise=name == "standardised")
    joints = channels // (point_dim * n_people)
    if name == "timed":
        return TimedRoomView(n_people, joints, point_dim, frames)
    return BodyView(n_people, joints) if name == "body" else RoomView(n_people, joints, point_dim)
