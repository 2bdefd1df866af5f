"""SHREC'17: trimmed hand gestures, with the challenge's split in the column `split`."""

from collections.abc import Mapping
from pathlib import Path

from gesturebook.common.errors import DataError, MissingDataError
from gesturebook.datasets import hand_gestures
from gesturebook.datasets.base import Clip, Route, Source, github_mirror
from gesturebook.datasets.skeletons import HAND_22
from gesturebook.datasets.text import read_numbers


def read(files: Mapping[str, Path]) -> list[Clip]:
    clips, seen = [], set()
    for split in ("train", "test"):
        index = files.get(f"{split}_gestures.txt")
        if index is None:
            raise MissingDataError(f"{split}_gestures.txt is missing")
        for line, take, (_, _, length) in hand_gestures.read_index(index, 7):
            folder = hand_gestures.folder(take)
            if take in seen:
                raise DataError(index, f"{folder} is also listed for training", line)
            seen.add(take)
            if path := files.get(f"{folder}/skeletons_world.txt"):
                frames = read_numbers(path, 66)
                if len(frames) != length:
                    cause = f"has {len(frames)} frames, but {index.name}, line {line} says {length}"
                    raise DataError(path, cause)
                clips.append(hand_gestures.clip(take, frames, split=split))
    return clips


def generate() -> list[Clip]:
    return [
        hand_gestures.clip(take, frames, split="test" if take[2] > 4 else "train")
        for take, frames in hand_gestures.generate_takes(subjects=6)
    ]


_SITE = "http://www-rech.telecom-lille.fr/shrec2017-hand"
SOURCE = Source(
    name="shrec17",
    title="SHREC'17",
    credit="De Smedt et al., 2017",
    homepage="https://github.com/giach68/gesturesCodes (the makers' site is reported down)",
    pattern=rf"{hand_gestures.FOLDER_PATTERN}/skeletons_world\.txt|(train|test)_gestures\.txt",
    read=read,
    generate=generate,
    n_clips=2800,
    fingerprint="7cfe2bb7ff7f1aaf",
    routes=(
        Route([f"{_SITE}/HandGestureDataset_SHREC2017.tar.gz"]),
        github_mirror(
            "giach68/gesturesCodes", "042154da7647e7d7103743faf75c4e4918748da6", "datasetShrec/"
        ),
    ),
    skeleton=HAND_22,
)
