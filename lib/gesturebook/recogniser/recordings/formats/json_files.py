"""Edge Impulse's data acquisition files and labels, and OpenPose's keypoints."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from gesturebook.common.errors import DataError
from gesturebook.recogniser.recordings.names import plain_name
from gesturebook.recogniser.recordings.table import LARGEST, Table, of_points

EDGE_IMPULSE, OPENPOSE = "Edge Impulse", "OpenPose"
_MARKS = {EDGE_IMPULSE: rb'"payload"\s*:\s*\{', OPENPOSE: rb'"people"\s*:\s*\['}
_PARTS = {"pose": "joint", "face": "face", "hand_left": "left_hand", "hand_right": "right_hand"}


def _sides(joints: str, first: str = "right", second: str = "left") -> list[str]:
    return [f"{side}_{joint}" for side in (first, second) for joint in joints.split()]


_ARMS = ["nose", "neck", *_sides("shoulder elbow wrist")]
_LEGS_AND_HEAD = [*_sides("hip knee ankle"), *_sides("eye"), *_sides("ear")]
_BODIES = {  # by the number of joints: the models COCO and BODY_25
    18: [*_ARMS, *_LEGS_AND_HEAD],
    25: [*_ARMS, "mid_hip", *_LEGS_AND_HEAD, *_sides("big_toe small_toe heel", "left", "right")],
}


def maker(path: Path) -> str | None:
    with path.open("rb") as file:
        head = file.read(4096)
    return next((name for name, mark in _MARKS.items() if re.search(mark, head)), None)


@contextmanager
def _content(path: Path, kind: str) -> Iterator[Any]:
    """Whatever the block misses in the content becomes an error that names the file."""
    try:
        yield json.loads(path.read_bytes())
    except json.JSONDecodeError as error:
        raise DataError(path, f"not valid JSON: {error.msg}", error.lineno) from None
    except DataError:
        raise
    except KeyError as error:
        raise DataError(path, f"{kind}'s {error} is missing") from None
    except (ValueError, TypeError, AttributeError, ArithmeticError, RecursionError) as error:
        raise DataError(path, f"not as {kind} writes it ({error})") from None


def _numbers(values: Any) -> np.ndarray:
    array = np.array(values, float)
    if (np.abs(array) > LARGEST).any():
        raise ValueError("a value is not a finite number")
    return array


def read(path: Path) -> list[Table]:
    if (kind := maker(path)) == OPENPOSE:
        raise DataError(path, "is one frame from OpenPose; give the folder that has them all")
    if kind is None:
        raise DataError(path, f"of JSON, only that of {EDGE_IMPULSE} and {OPENPOSE} can be read")
    with _content(path, kind) as content:
        payload = content["payload"]
        names = [plain_name(sensor["name"]) for sensor in payload["sensors"]]
        values = _numbers(payload["values"])
        values = values[:, None] if values.ndim == 1 else values  # one sensor's list is flat
        if values.shape[1:] != (len(names),) or not values.size:
            raise ValueError(f"it has {len(names)} sensors, but values of shape {values.shape}")
        interval = payload.get("interval_ms")
        return [Table(path, values, names, rate=1000 / interval if interval else None)]


def listed_labels(listing: Path) -> dict[Path, str]:
    """Those in an `info.labels`, which Edge Impulse's exports have beside their files."""
    with _content(listing, EDGE_IMPULSE) as content:
        labels = {listing.parent / file["path"]: file.get("label", {}) for file in content["files"]}
        for file, label in labels.items():
            if label.get("type") == "multi-label":
                raise DataError(file, "has several labels; split it in Edge Impulse first")
        return {file: str(label["label"]) for file, label in labels.items() if "label" in label}


def read_openpose(source: Path, files: Sequence[Path], n_people: int) -> Table:
    """A file is a frame. The `n_people` who are seen best at first are followed by their place."""
    frames = [_people(file) for file in files]
    shapes = {part: points.shape for frame in frames for p in frame for part, points in p.items()}
    if not shapes:
        raise DataError(source, "OpenPose found nobody in it")
    if len({shape[1] for shape in shapes.values()}) > 1:
        raise DataError(source, "mixes keypoints of two and of three dimensions")
    bodies = [[_body(f, p, shapes) for p in frame] for f, frame in zip(files, frames, strict=True)]
    joints = [
        _BODIES[n][i] if part == "pose" and n in _BODIES else f"{_PARTS[part]}_{i}"
        for part, (n, _) in shapes.items()
        for i in range(n)
    ]
    if n_people > 1:
        joints = [f"person{person + 1}_{joint}" for person in range(n_people) for joint in joints]
    most = max(map(len, frames))
    note = f"shows up to {most} people, and {n_people} is followed; --people says how many"
    followed = _followed(bodies, n_people).reshape(len(files), len(joints), -1)
    return of_points(source, followed, joints, sparse=True, notes=(note,) * (most > n_people))


def _people(path: Path) -> list[dict[str, np.ndarray]]:
    """For each person and part, (joint, axis); NaN where the confidence is 0."""
    with _content(path, OPENPOSE) as content:
        people = []
        for person in content["people"]:
            deep = any(person.get(f"{part}_keypoints_3d") for part in _PARTS)
            parts = {}
            for part in _PARTS:
                key = f"{part}_keypoints"
                if listed := person.get(f"{key}_{2 + deep}d", person.get(key)):
                    points = _numbers(listed).reshape(-1, 3 + deep)
                    parts[part] = np.where(points[:, -1:] > 0, points[:, :-1], np.nan)
            people += [parts] if any(np.isfinite(p).any() for p in parts.values()) else []
        return people


def _body(path: Path, parts: dict[str, np.ndarray], shapes: dict[str, Any]) -> np.ndarray:
    if any(points.shape != shapes[part] for part, points in parts.items()):
        raise DataError(path, "has other keypoints than the frames after it")
    return np.concatenate([parts.get(p, np.full(shape, np.nan)) for p, shape in shapes.items()])


def _followed(frames: list[list[np.ndarray]], n_people: int) -> np.ndarray:
    """(time, person, joint, axis). OpenPose lists people in any order."""
    from scipy.optimize import linear_sum_assignment  # slow to import

    shape = next(frame[0].shape for frame in frames if frame)
    followed = np.full((len(frames), n_people, *shape), np.nan)
    places = np.empty((0, shape[1]))
    for row, bodies in zip(followed, frames, strict=True):
        bodies = sorted(bodies, key=lambda b: (np.isnan(b).sum(), -np.nanstd(b, axis=0).sum()))
        centres = np.reshape([np.nanmean(body, axis=0) for body in bodies], (-1, shape[1]))
        known, found = linear_sum_assignment(np.linalg.norm(places[:, None] - centres, axis=2))
        new = [i for i in range(len(bodies)) if i not in found][: n_people - len(places)]
        people = [*known, *range(len(places), len(places) + len(new))]
        places = np.concatenate([places, centres[new]])
        for person, i in zip(people, [*found, *new], strict=True):
            row[person], places[person] = bodies[i], centres[i]
    return followed
