"""Which files belong together: a take is one file, or one for each frame or each sensor."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from gesturebook.common.errors import DataError
from gesturebook.recogniser.recordings import clocks, formats, sensors
from gesturebook.recogniser.recordings.formats import arrays, json_files
from gesturebook.recogniser.recordings.listing import recordings_by_folder
from gesturebook.recogniser.recordings.names import SENSOR, plain_name
from gesturebook.recogniser.recordings.table import Table

Kind = Literal["file", "frame", "sensor"]  # what each of a take's files holds

_SENSOR_WORD = re.compile(
    r"(?<![a-z])(acc(el(erometer|eration)?)?|gyr(o(scope)?)?|mag(netometer)?|emg|imu)(?![a-z])"
)
_NUMBERED = re.compile(r"(.*?)[_ .-]*(\d+)(_keypoints)?")


@dataclass(frozen=True)
class Take:
    path: Path  # its file, or its folder
    files: Sequence[Path]
    kind: Kind = "file"

    def read(self, n_people: int = 1) -> list[Table]:
        if self.kind == "file":
            return formats.read_file(self.path)
        for file in self.files:
            formats.check_file(file)
        if self.kind == "sensor":
            return [sensors.joined(self.path, self.files)]
        if self.files[0].suffix.lower() == ".npy":
            return [arrays.read_frames(self.path, self.files)]
        return [json_files.read_openpose(self.path, self.files, n_people)]


def find_takes(
    path: Path, notes: list[str], by_folder: bool | None = None, channels: Sequence[str] = ()
) -> list[Take]:
    """`by_folder` says whether a folder is one take. A model's `channels` help to tell."""
    if not path.is_dir():
        return [Take(path, [path])]
    folders = recordings_by_folder(path, notes)
    takes = _openpose_takes(folders)
    if rest := {folder: files for folder, files in folders.items() if not _is_openpose(files)}:
        prefixed = any(_SENSOR_WORD.match(channel) for channel in channels)
        if by_folder is None and (prefixed or not channels) and (named := _named_takes(rest)):
            return takes + named
        if by_folder is None:
            by_folder = _hold_frames(rest, channels) or _hold_sensors([*rest.values()], channels)
        for folder, files in rest.items():
            if by_folder and all(file.suffix.lower() == ".npy" for file in files):
                takes.append(Take(folder, sorted(files, key=_frame_number), "frame"))
            elif by_folder and len(files) > 1:
                takes.append(Take(folder, files, "sensor"))
            else:
                takes += [Take(file, [file]) for file in files]
    return takes


def _frame_number(file: Path) -> tuple[int, str]:
    found = _NUMBERED.fullmatch(file.stem)
    return int(found[2]) if found else -1, file.name


def _is_openpose(files: list[Path]) -> bool:
    return files[0].suffix.lower() == ".json" and json_files.maker(files[0]) == json_files.OPENPOSE


def _openpose_takes(folders: dict[Path, list[Path]]) -> list[Take]:
    """Its files are named `<video>_<frame>_keypoints.json`, and videos may share a folder."""
    videos = defaultdict(list)
    for folder, files in folders.items():
        for file in sorted(files, key=_frame_number) if _is_openpose(files) else ():
            found = _NUMBERED.fullmatch(file.stem)
            videos[folder, found[1] if found else ""].append(file)
    return _grouped(videos, "frame")


def _named_takes(folders: dict[Path, list[Path]]) -> list[Take]:
    """As `wave_1_acc.csv` and `wave_1_gyro.csv` are: alike, but for a sensor's name."""
    groups = defaultdict(list)
    for folder, files in folders.items():
        for file in files:
            rest, found = _SENSOR_WORD.subn("", plain_name(file.stem))
            # In a take's own folder, numbers count the sensors.
            if found != 1 or (len(rest) < 3 and re.search(r"\d", folder.name)):
                return []
            groups[folder, plain_name(rest)].append(file)
    paired = sum(len(files) > 1 for files in groups.values())
    return _grouped(groups, "sensor") if 2 * paired > len(groups) else []


def _grouped(groups: Mapping[tuple[Path, str], list[Path]], kind: Kind) -> list[Take]:
    """Each is named after its folder, unless some share one."""
    shared = len({folder for folder, _ in groups}) < len(groups)
    return [Take(f / name if shared else f, own, kind) for (f, name), own in sorted(groups.items())]


def _hold_frames(folders: dict[Path, list[Path]], channels: Sequence[str]) -> bool:
    """Numbered arrays of one shape, in numbered folders, that do not run in time themselves."""
    votes = []
    for folder, files in [*folders.items()][:: max(1, len(folders) // 3)]:
        numbered = all(file.suffix == ".npy" and _frame_number(file)[0] >= 0 for file in files)
        if len(files) < 2 or not numbered:
            return False
        with suppress(DataError):
            frames = [arrays.load(file).squeeze() for file in sorted(files, key=_frame_number)[:20]]
            frames = [frame for frame in frames if frame.size]
            shapes = {frame.shape for frame in frames}
            if len(shapes) != 1 or not arrays.is_frame_shape(shapes.pop()):
                return False
            values = np.nan_to_num(frames)
            if channels:
                votes.append(values[0].size >= len(channels) > np.prod(values.shape[2:]))
            elif len(values) > 1 and values.shape[1] > 1 and re.search(r"\d", folder.name):
                between, within = (np.median(np.abs(np.diff(values, axis=a))) for a in (0, 1))
                rough = np.abs(np.diff(values, axis=1)).mean() > 0.5 * values.std(1).mean()
                votes.append(between < within or (values.ndim == 2 and rough))
    return bool(2 * sum(votes) > len(votes))


def _hold_sensors(folders: list[list[Path]], channels: Sequence[str]) -> bool:
    """The same few files in most folders: named like sensors, or recorded at the same time."""
    listings = [tuple(plain_name(file.stem) for file in files) for files in folders]
    usual, count = Counter(listings).most_common(1)[0]
    if channels:
        return sum(any(c.startswith(f"{stem}_") for c in channels) for stem in usual) > 1
    if len(usual) < 2 or 2 * count <= len(folders) or len(folders) < 2:
        return False
    kinds = {re.sub(r"\d", "", stem) for stem in usual}
    sensors_named = {found[0] if (found := SENSOR.search(kind)) else "" for kind in kinds}
    if len(sensors_named) > 1:
        return True
    try:
        tables = [formats.read_file(file)[0] for file in folders[listings.index(usual)][:3]]
    except DataError:
        return False
    times = [clocks.readings(t, c) for t in tables if (c := clocks.find_time(t)) is not None]
    if len(times) < len(tables):
        return False
    start, end = max(map(np.nanmin, times)), min(map(np.nanmax, times))
    headers = [set(table.names or ()) for table in tables]
    unlike = len(headers[0] & headers[1]) < len(headers[0]) / 2
    # Clocks that each start near zero, or that a program made up, overlap in any case.
    at_once = 0 < 100 * (end - start) < start and len({own[0] for own in times}) > 1
    return bool(unlike or at_once)
