"""Which files belong together: a take is one file, or one for each frame or each sensor."""

import os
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
from gesturebook.recogniser.recordings.names import SENSOR, plain_name, some
from gesturebook.recogniser.recordings.table import Table

Kind = Literal["file", "frame", "sensor"]  # what each of a take's files holds

MAX_FILES = 2_000_000
_LITTER = re.compile(
    r"\.|~\$|__macosx|(readme|licen[cs]e)(\.|$)|thumbs\.db|desktop\.ini|info\.labels", re.I
)
# What Sensor Logger and phyphox put beside their measurements.
_ABOUT_A_TAKE = re.compile(r"/((study)?metadata|annotation|meta/(device|time))\.csv$", re.I)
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
    folders = _recordings_by_folder(path, notes)
    takes = _openpose_takes(folders)
    if rest := {folder: files for folder, files in folders.items() if not _is_openpose(files)}:
        sample = list(rest.items())[:: max(1, len(rest) // 3)]
        prefixed = any(_SENSOR_WORD.match(channel) for channel in channels)
        if by_folder is None and (prefixed or not channels) and (named := _named_takes(rest)):
            return takes + named
        if by_folder is None:
            by_folder = _hold_frames(sample, channels) or _hold_sensors(
                list(rest.values()), channels
            )
        for folder, files in rest.items():
            if by_folder and all(file.suffix.lower() == ".npy" for file in files):
                takes.append(Take(folder, sorted(files, key=_frame_number), "frame"))
            elif by_folder and len(files) > 1:
                takes.append(Take(folder, files, "sensor"))
            else:
                takes += [Take(file, [file]) for file in files]
    return takes


def is_litter(name: str) -> bool:
    return bool(_LITTER.match(name))


def _recordings_by_folder(root: Path, notes: list[str]) -> dict[Path, list[Path]]:
    found: dict[Path, list[Path]] = {}
    others, count = defaultdict(list), 0
    for parent, folders, names in os.walk(root, followlinks=True):
        real = Path(parent).resolve()  # a link to a folder above would never end
        wanted = (name for name in sorted(folders) if not is_litter(name))
        folders[:] = [name for name in wanted if not real.is_relative_to((real / name).resolve())]
        if (count := count + len(names)) > MAX_FILES:
            raise DataError(root, f"has more than {MAX_FILES:,} files, the limit for one folder")
        files = []
        for file in (Path(parent, name) for name in sorted(names) if not is_litter(name)):
            if formats.is_recording(file) and not _ABOUT_A_TAKE.search(file.as_posix()):
                files.append(file)
            elif file.suffix.lower() != ".asf" and not _ABOUT_A_TAKE.search(file.as_posix()):
                others[file.suffix.lower()].append(file)
        found |= {Path(parent): files} if files else {}
    unread = [f"{len(files)} like {files[0].relative_to(root)}" for files in others.values()]
    if not found:
        has = f", only {some(unread)}" * bool(unread)
        raise DataError(root, f"holds no recordings{has}; {formats.READABLE}")
    notes += [f"files of other formats passed over: {some(unread)}"] * bool(unread)
    return found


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


def _hold_frames(folders: list[tuple[Path, list[Path]]], channels: Sequence[str]) -> bool:
    """Numbered arrays of one shape, in numbered folders, that do not run in time themselves."""
    votes = []
    for folder, files in folders:
        if len(files) < 2 or not all(
            f.suffix == ".npy" and _frame_number(f)[0] >= 0 for f in files
        ):
            return False
        with suppress(DataError):
            frames = [arrays.load(file).squeeze() for file in sorted(files, key=_frame_number)[:20]]
            frames = [frame for frame in frames if frame.size]
            if len({frame.shape for frame in frames}) != 1 or not arrays.is_frame_shape(
                frames[0].shape
            ):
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
    if len(kinds) > 1 and any(map(SENSOR.search, usual)):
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
