"""Limbs: a network whose weights are shared over a skeleton's joints, which pass messages."""

import torch
from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree
from torch import Tensor, nn
from torch.nn import functional

from gesturebook.features.augment import rotate, scale_and_shift
from gesturebook.features.paths import unit_vectors
from gesturebook.recogniser.experts.base import Examples
from gesturebook.recogniser.experts.network import FRAMES, NetworkExpert
from gesturebook.recogniser.experts.timing import velocity
from gesturebook.recogniser.experts.views import RoomView, View

JOINTS = range(4, 81)  # of all people together; with a face's hundreds it would be too slow
_WIDTHS = (48, 64, 96)


class Block(nn.Module):
    """Mixes the joints, then three frames. Tensors are (clip, feature, time, joint)."""

    def __init__(self, joints: int, before: int, after: int) -> None:
        super().__init__()
        self.adjacency = nn.Parameter(torch.eye(joints))
        self.own, self.others = (nn.Conv2d(before, after, 1, bias=False) for _ in range(2))
        self.norm = nn.BatchNorm2d(after)
        self.in_time = nn.Sequential(
            nn.Conv2d(after, after, (3, 1), padding=(1, 0), bias=False), nn.BatchNorm2d(after)
        )

    def forward(self, x: Tensor) -> Tensor:
        if torch.jit.is_tracing():  # ONNX keeps joints innermost, and torch the features
            heard = x @ self.adjacency.T
        else:
            by_frame = x.permute(0, 2, 3, 1)
            heard = self.adjacency.expand(*by_frame.shape[:2], -1, -1) @ by_frame
            heard = heard.permute(0, 3, 1, 2)
        x = self.norm(self.own(x) + self.others(heard)).relu_()
        return (x + self.in_time(x)).relu_()


class JointNetwork(nn.Module):
    """From (clip, time, joint, feature) to logits. Time is halved between the blocks."""

    def __init__(self, joints: int, n_features: int, n_classes: int) -> None:
        super().__init__()
        self.norm = nn.BatchNorm1d(joints * n_features)
        self.embedding = nn.Linear(n_features, _WIDTHS[0])
        self.joint_codes = nn.Parameter(0.3 * torch.randn(joints, _WIDTHS[0]))
        self.time_codes = nn.Parameter(torch.zeros(FRAMES, 1, _WIDTHS[0]))
        sizes = zip((_WIDTHS[0], *_WIDTHS), _WIDTHS, strict=False)
        self.blocks = nn.ModuleList(Block(joints, a, b) for a, b in sizes)
        self.head = nn.Sequential(nn.Dropout(0.3), nn.Linear(2 * _WIDTHS[-1], n_classes))

    def forward(self, x: Tensor) -> Tensor:
        x = self.norm(x.flatten(0, 1).flatten(1)).view(x.shape)
        x = (self.embedding(x) + (self.joint_codes + self.time_codes)).relu().permute(0, 3, 1, 2)
        for i, block in enumerate(self.blocks):
            x = block(functional.avg_pool2d(x, (2, 1)) if i else x)
        x = x.mean(3)
        return self.head(torch.cat([x.mean(2), x.amax(2)], 1))


class JointExpert(NetworkExpert):
    """Each joint has its position, velocity and bone, and its owner's path and velocity."""

    bones: Tensor  # (joint, joint): subtracts each joint's parent from it

    def __init__(self, view: View, n_classes: int) -> None:
        super().__init__()
        assert isinstance(view, RoomView)
        people, joints, dim = view.shape
        self.network = JointNetwork(people * joints, 5 * dim, n_classes)

    def fit_inputs(self, view: View, examples: Examples) -> None:
        assert isinstance(view, RoomView)
        super().fit_inputs(view, examples)
        pose, _ = view.bodies(self.frames[::4] @ examples.rows[:: 1 + len(examples.rows) // 400])
        parents = _parents(pose.flatten(0, 2), int(view.core.argmax()))
        self.bones = torch.eye(len(parents)) - parents
        neighbours = functional.normalize(parents + parents.T, 1)
        for block in self.network.get_submodule("blocks").children():
            block.get_parameter("adjacency").data = torch.block_diag(*[neighbours] * view.shape[0])

    def inputs(self, view: View, frames: Tensor) -> Tensor:
        assert isinstance(view, RoomView)
        return self._by_joint(*view.bodies(frames))

    def varied_inputs(self, view: View, frames: Tensor, classmates: Tensor) -> Tensor:
        """Varied after the view, which might undo a turn."""
        assert isinstance(view, RoomView)
        pose, path = view.bodies(view.on_other_paths(frames, classmates))
        pose = pose + 0.1 * torch.randn_like(pose[:, :1])  # another build
        points, dim = torch.cat([pose, path[:, :, :, None]], 3), pose.shape[4]
        x = points.flatten(2)
        x = rotate(x, torch.full((len(x), 1), 0.3)) if dim == 3 else x
        points = scale_and_shift(x, dim, 0.25, 0).view_as(points)
        size = points[:, :, :, :-1].flatten(1).square().mean(1).sqrt().clamp(min=1e-6)
        points = points / size.view(-1, 1, 1, 1, 1)
        return self._by_joint(points[:, :, :, :-1], points[:, :, :, -1])

    def _by_joint(self, pose: Tensor, path: Tensor) -> Tensor:
        directions = unit_vectors(self.bones @ pose, 1e-3)
        x = torch.cat([pose, path[:, :, :, None].expand_as(pose)], 4)
        return torch.cat([x, velocity(x), directions], 4).flatten(2, 3)


def _parents(poses: Tensor, root: int) -> Tensor:
    """A row for each joint, with a 1 at its parent: the tree of short and steady distances."""
    distances = torch.cdist(poses, poses)
    distances /= distances.mean((1, 2), keepdim=True).clamp(min=1e-9)
    tree = minimum_spanning_tree((distances.mean(0) + 2 * distances.std(0) + 1).numpy())
    _, parents = breadth_first_order(tree, root, directed=False)
    parents[root] = root
    return torch.eye(len(parents))[parents.tolist()]
