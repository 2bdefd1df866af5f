"""Acclaim motion files (AMC): for each frame a number, then a line for each bone that moves."""

from itertools import chain
from pathlib import Path

import numpy as np

from gesturebook.datasets.asf import Rig
from gesturebook.datasets.kinematics import Motion, forward
from gesturebook.datasets.text import parse_row, read_lines
from gesturebook.errors import DataError
from gesturebook.features.rotations import euler


def read_amc(path: Path, rig: Rig) -> Motion:
    values, degrees = _read_channels(path, rig)
    turns = {}
    for name, channels in rig.channels.items():
        turning = [i for i, channel in enumerate(channels) if channel[0] == "r"]
        angles = values[name][:, turning] * (np.pi / 180 if degrees else 1)
        own = euler("".join(channels[i][1] for i in turning), angles)
        turns[name] = rig.axes[name] @ own @ rig.axes[name].T

    root_path = np.zeros((len(values["root"]), 3)) + rig.skeleton.joints["root"][1]
    for channel, column in zip(rig.channels["root"], values["root"].T, strict=True):
        if channel[0] == "t":
            root_path[:, "xyz".index(channel[1])] += column / rig.unit
    return forward(rig.skeleton, root_path, turns["root"], turns)


def _read_channels(path: Path, rig: Rig) -> tuple[dict[str, np.ndarray], bool]:
    """Each bone's values (time, channel), and whether angles are in degrees."""
    lines = read_lines(path)
    rows: dict[str, list[list[str]]] = {name: [] for name in rig.channels}
    frames, bones_seen, degrees, frame_line = 0, 0, rig.degrees, 0
    frame_number = None

    def check_whole() -> None:
        if bones_seen != frames * len(rows):
            missing = next(name for name, seen in rows.items() if len(seen) < frames)
            raise DataError(
                path, f"this frame lacks {missing!r}; is the file cut short?", frame_line
            )

    for number, words in enumerate(map(str.split, map(str.lower, lines)), 1):
        if not words:
            continue
        seen = rows.get(words[0])
        if seen is not None:
            if len(seen) != frames - 1:
                raise DataError(path, f"expected a frame number before {words[0]!r}", number)
            seen.append(words[1:])
            bones_seen += 1
        elif len(words) == 1 and words[0].isdecimal() and len(words[0]) < 10:
            check_whole()
            if frame_number is not None and int(words[0]) != frame_number + 1:
                raise DataError(path, f"frame {words[0]} follows frame {frame_number}", number)
            frames, frame_number, frame_line = frames + 1, int(words[0]), number
        elif words[0] in (":degrees", ":radians"):
            degrees = words[0] == ":degrees"
        elif words[0][0] not in "#:":
            raise DataError(
                path, f"unknown bone {words[0][:40]!r}, or one that cannot move", number
            )
    check_whole()
    if not frames:
        raise DataError(path, "the file ends before its first frame", len(lines))

    try:
        values = {name: _numbers(seen, len(rig.channels[name])) for name, seen in rows.items()}
    except ValueError:
        for number, words in enumerate(map(str.split, map(str.lower, lines)), 1):
            if words and words[0] in rows:
                parse_row(words[1:], len(rig.channels[words[0]]), path, number)
        raise
    return values, degrees


def _numbers(rows: list[list[str]], columns: int) -> np.ndarray:
    values = np.array(list(map(float, chain.from_iterable(rows))))
    if set(map(len, rows)) != {columns} or not (np.abs(values) <= np.finfo(np.float32).max).all():
        raise ValueError
    return values.reshape(-1, columns)
