"""DHG-14/28: untrimmed hand gestures, and a list of where each begins and ends."""

from collections.abc import Mapping
from pathlib import Path

from gesturebook.common.errors import DataError, MissingDataError
from gesturebook.datasets import hand_gestures
from gesturebook.datasets.base import Clip, Source
from gesturebook.datasets.skeletons import HAND_22
from gesturebook.datasets.text import read_numbers

_TRIMS = "informations_troncage_sequences.txt"


def read(files: Mapping[str, Path]) -> list[Clip]:
    if _TRIMS not in files:
        raise MissingDataError(f"{_TRIMS} is missing")
    clips = []
    for line, take, (begin, end) in hand_gestures.read_index(files[_TRIMS], 6):
        if path := files.get(f"{hand_gestures.folder(take)}/skeleton_world.txt"):
            frames = read_numbers(path, 66)
            # Frames count from 0. An end just past the last frame is let through.
            if not (0 <= begin <= end <= len(frames) and begin < len(frames)):
                cause = (
                    f"has {len(frames)} frames, but {_TRIMS}, line {line} keeps {begin} to {end}"
                )
                raise DataError(path, cause)
            clips.append(hand_gestures.clip(take, frames[begin : end + 1]))
    return clips


def generate() -> list[Clip]:
    return [hand_gestures.clip(*take) for take in hand_gestures.generate_takes(subjects=5)]


SOURCE = Source(
    name="dhg",
    title="DHG-14/28",
    credit="De Smedt et al., 2016",
    homepage="its makers (www-rech.telecom-lille.fr/DHGdataset has been reported down since 2024)",
    pattern=rf"{hand_gestures.FOLDER_PATTERN}/skeleton_world\.txt|informations_troncage_sequences\.txt",
    read=read,
    generate=generate,
    n_clips=2800,
    skeleton=HAND_22,
)
