"""Forward kinematics for all frames at once, shared by the motion-capture formats."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from gesturebook.datasets.skeletons import Skeleton


@dataclass(frozen=True)
class Motion:
    """Motion capture as positions.

    Attributes
    ----------
    skeleton : Skeleton
    positions : ndarray
        (time, joint, xyz).
    root_rotation : ndarray
        (time, 3, 3).
    rate : float, optional
        Frames a second, if the file says.
    """

    skeleton: Skeleton
    positions: np.ndarray
    root_rotation: np.ndarray
    rate: float | None = None


def forward(
    skeleton: Skeleton,
    root_path: np.ndarray,
    root_rotation: np.ndarray,
    turns: Mapping[str, np.ndarray],
    moving_offsets: Mapping[str, np.ndarray] | None = None,
) -> Motion:
    """`turns[joint]` rotates the bone that ends at that joint, and all beyond, about its parent."""
    names, bones = skeleton.names, skeleton.bones
    root = next(i for i, (parent, _) in enumerate(skeleton.joints.values()) if parent is None)
    positions = np.empty((len(root_path), len(names), 3))
    positions[:, root], rotations = root_path, {root: root_rotation}
    for parent, child in bones:
        name = names[child]
        rotations[child] = rotations[parent] @ turns[name] if name in turns else rotations[parent]
        offset = np.asarray((moving_offsets or {}).get(name, skeleton.joints[name][1]), float)
        if offset.ndim == 1:  # one product for all frames
            bone = (rotations[child].reshape(-1, 3) @ offset).reshape(-1, 3)
        else:
            bone = np.einsum("tij,tj->ti", rotations[child], offset)
        positions[:, child] = positions[:, parent] + bone
    return Motion(skeleton, positions, root_rotation)
