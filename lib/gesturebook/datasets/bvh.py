"""BVH files: a hierarchy of joints, and then a row of their channels' values for each frame."""

import warnings
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from gesturebook.common.errors import DataError, DataWarning
from gesturebook.common.geometry import euler
from gesturebook.datasets.kinematics import Motion, forward
from gesturebook.datasets.skeletons import Offset, Skeleton
from gesturebook.datasets.text import parse_numbers, parse_row, read_lines

_CHANNELS = {axis + kind for axis in "xyz" for kind in ("position", "rotation")}


@dataclass
class _Joint:
    parent: str | None
    offset: Offset = (0, 0, 0)
    channels: list[str] = field(default_factory=list)


def read_bvh(path: Path) -> Motion:
    """A joint for each of the file's joints, and one named `<joint>_end` for each end site."""
    lines = read_lines(path)
    stated = {}  # by "motion", "frames" and "frame time": the line, and the words after a colon
    for number, line in enumerate(lines, 1):
        key, _, value = line.lower().partition(":")
        stated[" ".join(key.split())] = number, value.split()
        if "frame time" in stated:
            break
    for key in ("frame time", "frames", "motion"):
        if key not in stated:
            raise DataError(path, f"the file ends before {key.title()!r}", len(lines))
    count, seconds = (
        parse_row(stated[key][1], 1, path, stated[key][0])[0] for key in ("frames", "frame time")
    )
    joints = _hierarchy(path, lines[: stated["motion"][0] - 1])
    header = stated["frame time"][0]
    width = sum(len(joint.channels) for joint in joints.values())
    values = parse_numbers(lines[header:], width, path, header + 1)
    if len(values) != count:
        note = f"{path}: has {len(values)} frames, though its header says {count:g}"
        warnings.warn(note, DataWarning, stacklevel=2)
    return replace(_motion(joints, values), rate=1 / seconds if seconds > 0 else None)


def _hierarchy(path: Path, lines: list[str]) -> dict[str, _Joint]:
    joints: dict[str, _Joint] = {}
    inside: list[str] = []  # the joints whose braces are open
    for number, line in enumerate(lines, 1):
        keyword, *words = line.replace("{", " ").replace("}", " ").split() or [""]
        keyword = keyword.lower()
        if keyword == ("joint" if joints else "root") or (keyword == "end" and inside):
            name = f"{inside[-1]}_end" if keyword == "end" else " ".join(words)
            if name in joints or not name or (joints and not inside):
                raise DataError(path, f"the joint {name!r} is named twice, or misplaced", number)
            joints[name] = _Joint(inside[-1] if inside else None)
            inside.append(name)
        elif keyword == "offset" and inside:
            x, y, z = parse_row(words, 3, path, number)
            joints[inside[-1]].offset = x, y, z
        elif keyword == "channels" and inside:
            joints[inside[-1]].channels = channels = [word.lower() for word in words[1:]]
            if words[:1] != [str(len(channels))] or not set(channels) <= _CHANNELS:
                raise DataError(path, "expected a count, and so many like Xrotation", number)
        elif keyword not in ("", "hierarchy"):
            raise DataError(path, f"did not expect {keyword[:40]!r} here", number)
        if line.count("}") > len(inside):
            raise DataError(path, "a brace closes that was not opened", number)
        del inside[len(inside) - line.count("}") :]
    if inside or not joints:
        raise DataError(path, "the hierarchy is not complete", len(lines) + 1)
    return joints


def _motion(joints: dict[str, _Joint], values: np.ndarray) -> Motion:
    own_turns, offsets, columns = {}, {}, iter(values.T)
    for name, joint in joints.items():
        offsets[name] = np.tile(np.array(joint.offset, float), (len(values), 1))
        own_turns[name] = np.broadcast_to(np.eye(3), (len(values), 3, 3))
        for channel, column in zip(joint.channels, columns, strict=False):
            if channel.endswith("position"):
                offsets[name][:, "xyz".index(channel[0])] = column
            else:
                own_turns[name] = own_turns[name] @ euler(channel[0], np.radians(column)[:, None])
    # In BVH, a joint's rotation moves the bones that start at it.
    root = next(iter(joints))
    turns = {
        name: own_turns[j.parent] for name, j in joints.items() if j.parent and j.parent != root
    }
    skeleton = Skeleton({name: (joint.parent, joint.offset) for name, joint in joints.items()})
    return forward(skeleton, offsets[root], own_turns[root], turns, offsets)
