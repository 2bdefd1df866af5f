"""NTU RGB+D 60, from the official zip or its unpacked files.

A clip has a step for each body in each frame, the one that moves most first. A step is 25 joints
in metres from the main actor's spine-mid, and then a 76th channel: the body's rank by motion.
"""

import re
from collections import defaultdict
from collections.abc import Mapping
from itertools import product
from pathlib import Path

import joblib
import numpy as np
from tqdm import tqdm

from gesturebook.common.errors import DataError, MissingDataError
from gesturebook.datasets.base import Clip, Source
from gesturebook.datasets.generated import motion
from gesturebook.datasets.skeletons import KINECT_25
from gesturebook.datasets.store import archives
from gesturebook.datasets.text import parse_row, read_lines

CLASSES = """
    drink|eat|brush teeth|brush hair|drop|pick up|throw|sit down|stand up|clap|read|write|tear paper
    put on jacket|take off jacket|put on shoe|take off shoe|put on glasses|take off glasses
    put on hat|take off hat|cheer|wave|kick something|reach into pocket|hop|jump|phone call
    play with phone|type|point|selfie|check watch|rub hands|nod or bow|shake head|wipe face|salute
    palms together|cross hands|sneeze or cough|stagger|fall|headache|chest pain|backache|neck pain
    nausea|fan self|punch other|kick other|push other|pat back|point at other|hug|give object
    touch other's pocket|shake hands|walk towards|walk apart
""".strip().replace("\n    ", "|").split("|")  # fmt: skip
TRAINING_PERFORMERS = {1, 2, 4, 5, 8, 9, 13, 14, 15, 16, 17, 18, 19, 25, 27, 28, 31, 34, 35, 38}
TEST_CLIPS = {"cross_subject": 16_487, "cross_view": 18_932}
MAX_BODIES = 32  # tracking ids in a file; the sensor follows six at a time

_SAMPLE = r"s0(?:0\d|1[0-7])c00[1-3]p\d{3}r\d{3}a0(?:0[1-9]|[1-5]\d|60)"
_DROPPED = r"(?:ntu[\w-]*|samples_with_)missing[_-]skeletons\.txt"
_JOINTS, _SPINE_MID, _FILES_A_TASK = 25, 1, 250

Place = tuple[Path, str | None]  # a file, or a zip and a name within it


def read(files: Mapping[str, Path]) -> list[Clip]:
    places: dict[str, Place] = {}
    for key, path in files.items():
        inside: list[str | None] = [*archives.zip_names(path)] if key.endswith(".zip") else [None]
        for member in inside:
            if sample := re.search(rf"(?:^|/)({_SAMPLE})\.skeleton$", (member or key).lower()):
                places[sample[1]] = path, member
    if not places:
        raise MissingDataError("no skeleton files")
    samples = sorted(set(places) - _dropped_samples(files))

    tasks = [
        [places[s] for s in samples[i : i + _FILES_A_TASK]]
        for i in range(0, len(samples), _FILES_A_TASK)
    ]
    parsed = joblib.Parallel(-1 if len(tasks) > 2 else 1, return_as="generator")(
        map(joblib.delayed(_read_files), tasks)
    )
    steps = (clip for task in parsed for clip in task)
    progress = tqdm(steps, "NTU files", len(samples), leave=False, delay=2, mininterval=2)
    clips = [_clip(sample, frames) for sample, frames in zip(samples, progress, strict=True)]
    if len(clips) == SOURCE.n_clips:
        check_splits(clips, next(iter(places.values()))[0].parent)
    return clips


def _dropped_samples(files: Mapping[str, Path]) -> set[str]:
    lists = [path for key, path in files.items() if re.fullmatch(_DROPPED, key)]
    if not lists:
        raise MissingDataError("NTU_RGBD_samples_with_missing_skeletons.txt is missing")
    return {s for path in lists for s in re.findall(_SAMPLE, " ".join(read_lines(path)).lower())}


def check_splits(clips: list[Clip], place: object) -> None:
    for protocol, published in TEST_CLIPS.items():
        if (found := sum(clip.extra[protocol] == "test" for clip in clips)) != published:
            raise DataError(
                place, f"{protocol} has {found:,} test clips, not the published {published:,}"
            )


def _clip(sample: str, frames: np.ndarray) -> Clip:
    _, camera, performer, _, action = map(int, re.findall(r"\d+", sample))
    return Clip(
        sample.upper(),
        CLASSES[action - 1],
        f"p{performer:03}",
        frames,
        {
            "cross_subject": "train" if performer in TRAINING_PERFORMERS else "test",
            "cross_view": "test" if camera == 1 else "train",
        },
    )


def _read_files(places: list[Place]) -> list[np.ndarray]:
    return [
        parse(_content(path, member), f"{path}: {member}" if member else path)
        for path, member in places
    ]


def _content(path: Path, member: str | None) -> bytes:
    return archives.read_member(path, member) if member else path.read_bytes()


def parse(content: bytes, place: object) -> np.ndarray:
    """The steps of one `.skeleton` file. A body with a NaN, or only zeros, is absent."""
    lines = content.decode("utf-8-sig", "replace").rstrip().split("\n")
    frames, ids, starts = _layout(lines, place)
    joints = _joints(lines, starts, place)
    sightings: dict[str, dict[int, int]] = defaultdict(dict)  # body -> frame -> index of joints
    for i in np.flatnonzero(np.isfinite(joints).all((1, 2)) & joints.any((1, 2))).tolist():
        sightings[ids[i]].setdefault(frames[i], i)
    if not 0 < len(sightings) <= MAX_BODIES:
        raise DataError(place, f"has {len(sightings)} usable bodies; expected 1 to {MAX_BODIES}", 1)
    return interleave(
        [(np.array(list(seen)), joints[list(seen.values())]) for seen in sightings.values()]
    )


def interleave(bodies: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """From each body's frame numbers and joints (frames, 25, 3) to a clip's steps."""
    bodies = sorted(
        bodies, key=lambda body: -np.linalg.norm(np.diff(body[1], axis=0), axis=2).sum()
    )
    frames, joints = (np.concatenate(part) for part in zip(*bodies, strict=True))
    ranks = np.repeat(np.arange(len(bodies)), [len(seen) for seen, _ in bodies])
    main_frames, main_joints = bodies[0]
    nearest = np.searchsorted((main_frames[1:] + main_frames[:-1]) / 2, frames)
    centred = joints - main_joints[nearest, _SPINE_MID, None]
    steps = np.column_stack([centred.reshape(len(ranks), -1), ranks]).astype(np.float32)
    return steps[np.lexsort((ranks, frames))]


def _layout(lines: list[str], place: object) -> tuple[list[int], list[str], list[int]]:
    """For each sighting of a body: its frame, its tracking id and its first line of joints."""

    def count(index: int, what: str) -> int:
        if index >= len(lines):
            raise DataError(place, f"the file ends where {what} should be", len(lines))
        if not re.fullmatch(r"\s*[0-9]{1,6}\s*", lines[index]):
            raise DataError(place, f"expected {what}, found {lines[index][:40]!r}", index + 1)
        return int(lines[index])

    frames, ids, starts, at = [], [], [], 1
    for frame in range(count(0, "the number of frames")):
        at += 1
        for _ in range(count(at - 1, "the number of bodies")):
            if count(at + 1, "the number of joints") != _JOINTS or len(lines[at].split()) != 10:
                raise DataError(place, "expected a body's 10 fields, then a line with 25", at + 1)
            frames.append(frame)
            ids.append(lines[at].split()[0])  # as text: 17 digits do not fit a float
            starts.append(at + 2)
            at += 2 + _JOINTS
    if at != len(lines):
        cause = (
            "the file ends within a body" if at > len(lines) else "more lines than its frames need"
        )
        raise DataError(place, cause, min(at + 1, len(lines)))
    return frames, ids, starts


def _joints(lines: list[str], starts: list[int], place: object) -> np.ndarray:
    rows = [line for start in starts for line in lines[start : start + _JOINTS]]
    if not rows:
        return np.empty((0, _JOINTS, 3))
    try:
        # The twelfth field is read only to notice a short line.
        values = np.loadtxt(rows, np.float32, usecols=(0, 1, 2, 11), comments=None)
        return values[:, :3].reshape(len(starts), _JOINTS, 3)
    except ValueError as error:
        for index in (start + joint for start in starts for joint in range(_JOINTS)):
            parse_row(re.sub("(?i)nan", "0", lines[index]).split(), 12, place, index + 1)
        raise DataError(place, str(error)) from None


def generate() -> list[Clip]:
    clips = []
    for performer, camera, action in product(
        (1, 2, 3, 4), (1, 2, 3), (1, 7, 8, 23, 27, 43, 55, 58)
    ):
        label, bodies = CLASSES[action - 1], []
        for person in range(1 if action < 50 else 2):
            frames = motion(KINECT_25, label * (person + 1), f"p{performer}", camera)
            bodies.append(
                (np.arange(len(frames)), frames.reshape(-1, _JOINTS, 3) + np.array([person, 0, 3]))
            )
        clips.append(_clip(f"s001c{camera:03}p{performer:03}r001a{action:03}", interleave(bodies)))
    return clips


SOURCE = Source(
    name="ntu",
    title="NTU RGB+D",
    credit="Shahroudy et al., 2016",
    homepage=(
        "https://github.com/shahroudy/NTURGB-D (it links nturgbd_skeletons_s001_to_s017.zip, and "
        "has Matlab/NTU_RGBD_samples_with_missing_skeletons.txt)"
    ),
    pattern=rf"{_SAMPLE}\.skeleton|{_DROPPED}|(linked-|nturgbd_skeletons)\w*\.zip",
    read=read,
    generate=generate,
    n_clips=56_578,
    skeleton=KINECT_25,
    linked=(".skeleton",),
)
