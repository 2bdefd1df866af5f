"""Acclaim motion files (AMC): for each frame a number, then a line for each bone that moves."""

from contextlib import suppress
from itertools import repeat
from operator import itemgetter
from pathlib import Path

import numpy as np

from gesturebook.common.errors import DataError
from gesturebook.common.geometry import euler
from gesturebook.datasets.asf import Rig
from gesturebook.datasets.kinematics import Motion, forward
from gesturebook.datasets.text import LARGEST, parse_row, read_lines


def read_amc(path: Path, rig: Rig) -> Motion:
    lines = np.array(list(map(str.lower, read_lines(path))), object)
    places, degrees = _survey(path, lines, rig)
    values = {name: _values(path, lines, places[name], len(rig.channels[name])) for name in places}
    turns = {}
    for name, channels in rig.channels.items():
        turning = [i for i, channel in enumerate(channels) if channel[0] == "r"]
        angles = values[name][:, turning] * (np.pi / 180 if degrees else 1)
        own = euler("".join(channels[i][1] for i in turning), angles)
        if name == "root":  # its axes are an orientation that turns the whole motion
            turns[name] = rig.axes[name] @ own
            continue
        # axes @ own @ axes.T for all frames, as one product
        both_sides = np.einsum("ai,bj->ijab", rig.axes[name], rig.axes[name]).reshape(9, 9)
        turns[name] = (own.reshape(-1, 9) @ both_sides).reshape(own.shape)

    root_path = np.zeros((len(values["root"]), 3))
    for channel, column in zip(rig.channels["root"], values["root"].T, strict=True):
        if channel[0] == "t":
            root_path[:, "xyz".index(channel[1])] += column / rig.unit
    root_path = root_path @ rig.axes["root"].T + rig.skeleton.joints["root"][1]
    return forward(rig.skeleton, root_path, turns["root"], turns)


def _survey(path: Path, lines: np.ndarray, rig: Rig) -> tuple[dict[str, np.ndarray], bool]:
    """The indices of each bone's lines, one a frame, and whether angles are in degrees."""
    codes = {name: code for code, name in enumerate(rig.channels)}
    first_words = map(itemgetter(0), map(str.partition, lines, repeat(" ")))
    bones = np.fromiter(map(codes.get, first_words, repeat(-1)), int)
    starts, degrees, last_frame = [], rig.degrees, None
    for index in np.flatnonzero(bones < 0).tolist():
        if not (words := lines[index].split()):
            continue
        if words[0] in codes:
            bones[index] = codes[words[0]]
        elif len(words) == 1 and words[0].isdecimal() and len(words[0]) < 10:
            if last_frame is not None and int(words[0]) != last_frame + 1:
                raise DataError(path, f"frame {words[0]} follows frame {last_frame}", index + 1)
            last_frame = int(words[0])
            starts.append(index)
        elif words[0] in (":degrees", ":radians"):
            degrees = words[0] == ":degrees"
        elif words[0][0] not in "#:":
            cause = f"unknown bone {words[0][:40]!r}, or one that cannot move"
            raise DataError(path, cause, index + 1)
    if not starts:
        raise DataError(path, "the file ends before its first frame", len(lines))

    places = {name: np.flatnonzero(bones == code) for name, code in codes.items()}
    bounds = np.array([*starts, len(lines)])
    for name, indices in places.items():
        counts = np.diff(np.searchsorted(indices, bounds))
        if (counts != 1).any():
            frame = int((counts != 1).argmax())
            cause = (
                f"repeats {name!r}" if counts[frame] else f"lacks {name!r}; is the file cut short?"
            )
            raise DataError(path, f"this frame {cause}", starts[frame] + 1)
        if indices[0] < starts[0]:
            raise DataError(path, f"expected a frame number before {name!r}", indices[0] + 1)
    return places, degrees


def _values(path: Path, lines: np.ndarray, indices: np.ndarray, columns: int) -> np.ndarray:
    rows = lines[indices].tolist()
    with suppress(ValueError):  # the quick way cannot say which line is wrong
        layout = [("bone", "U1"), ("values", float, (columns,))]
        values = np.loadtxt(rows, layout, comments=None, ndmin=1)["values"]
        if (np.abs(values) <= LARGEST).all():
            return values
    numbered = zip(rows, indices, strict=True)
    return np.array([parse_row(row.split()[1:], columns, path, i + 1) for row, i in numbered])
