"""Skeletons: which joint hangs from which, and a rest pose. Ours are in metres, y up."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

Offset = tuple[float, float, float]


@dataclass(frozen=True)
class Skeleton:
    """Which joint hangs from which.

    Parameters
    ----------
    joints : dict
        By name and in channel order, each joint's parent and its offset from it at rest.

    Attributes
    ----------
    names : list of str
    parents : dict
    bones : ndarray
    mirror_pairs : list of (left, right) indices, or None
    """

    joints: dict[str, tuple[str | None, Offset]]

    @property
    def names(self) -> list[str]:
        return list(self.joints)

    @property
    def parents(self) -> dict[str, str | None]:
        return {name: parent for name, (parent, _) in self.joints.items()}

    @property
    def mirror_pairs(self) -> list[tuple[int, int]] | None:
        return left_right_pairs(self.names)

    @cached_property
    def bones(self) -> np.ndarray:
        """(parent, child) index pairs; a parent is reached before its children."""
        names = self.names
        reached = [name for name, (parent, _) in self.joints.items() if parent is None]
        pairs = []
        for name in reached:
            children = [child for child, (parent, _) in self.joints.items() if parent == name]
            pairs += [(names.index(name), names.index(child)) for child in children]
            reached.extend(children)
        return np.array(pairs, int).reshape(-1, 2)


def left_right_pairs(joints: list[str]) -> list[tuple[int, int]] | None:
    """Joints named like `left_hand`, `hand_l` or `lhand`, each with its twin."""
    pairs = []
    for left, name in enumerate(joints):
        twins = {name.replace("left", "right"), re.sub(r"^l|(?<=_)l(?=_|$)", "r", name)} - {name}
        pairs += [(left, joints.index(twin)) for twin in sorted(twins) if twin in joints][:1]
    return pairs or None


def chain(
    parent: str, prefix: str, mirror: int, **offsets: Offset
) -> dict[str, tuple[str | None, Offset]]:
    """A limb whose joints each hang from the one before; `mirror=-1` flips it left to right."""
    joints: dict[str, tuple[str | None, Offset]] = {}
    for name, (x, y, z) in offsets.items():
        joints[prefix + name] = (parent, (mirror * x, y, z))
        parent = prefix + name
    return joints


def _pair(parent: str, **offsets: Offset) -> dict[str, tuple[str | None, Offset]]:
    return chain(parent, "left_", -1, **offsets) | chain(parent, "right_", 1, **offsets)


KINECT_20 = Skeleton(
    {"hip_centre": (None, (0, 0, 0))}
    | chain("hip_centre", "", 1, spine=(0, 0.1, 0), neck=(0, 0.35, 0), head=(0, 0.2, 0))
    | _pair(
        "neck",
        shoulder=(0.18, -0.08, 0),
        elbow=(0.05, -0.27, 0),
        wrist=(0, -0.24, 0),
        hand=(0, -0.08, 0),
    )
    | _pair(
        "hip_centre",
        hip=(0.09, -0.07, 0),
        knee=(0, -0.45, 0),
        ankle=(0, -0.38, 0),
        foot=(0, -0.05, -0.1),
    )
)

KINECT_25 = Skeleton(
    KINECT_20.joints
    | chain("spine", "", 1, spine_shoulder=(0, 0.28, 0))
    | {
        f"{side}_{name}": (f"{side}_hand", offset)
        for side in ("left", "right")
        for name, offset in (("fingertip", (0, -0.07, 0)), ("thumb", (0, -0.03, -0.04)))
    }
)

KINECT_15 = Skeleton(
    {"head": ("neck", (0, 0.22, 0)), "neck": ("torso", (0, 0.22, 0)), "torso": (None, (0, 0, 0))}
    | _pair("neck", shoulder=(0.17, 0, 0), elbow=(0.05, -0.28, 0), hand=(0, -0.3, 0))
    | _pair("torso", hip=(0.1, -0.22, 0), knee=(0, -0.43, 0), foot=(0, -0.42, 0))
)


def _finger(
    name: str, parent: str, base: Offset, step: Offset
) -> dict[str, tuple[str | None, Offset]]:
    return chain(parent, f"{name}_", 1, base=base, first=step, second=step, tip=step)


HAND_22 = Skeleton(
    {"wrist": (None, (0, 0, 0)), "palm": ("wrist", (0, 0.05, 0))}
    | _finger("thumb", "wrist", (0.02, 0.01, 0), (0.02, 0.02, 0))
    | _finger("index", "palm", (0.025, 0.035, 0), (0.004, 0.026, 0))
    | _finger("middle", "palm", (0.005, 0.04, 0), (0, 0.028, 0))
    | _finger("ring", "palm", (-0.015, 0.035, 0), (-0.003, 0.026, 0))
    | _finger("little", "palm", (-0.03, 0.025, 0), (-0.006, 0.02, 0))
)

HAND_20 = Skeleton(
    {"palm": (None, (0, 0, 0))}
    | chain(
        "palm", "thumb_", 1, first=(0.04, -0.02, 0), second=(0.02, 0.02, 0), tip=(0.02, 0.02, 0)
    )
    | dict(list(HAND_22.joints.items())[6:])
)
