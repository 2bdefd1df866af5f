"""Motion capture, as the positions of its joints."""

import re
import warnings
from pathlib import Path

from gesturebook.common.errors import DataError, DataWarning
from gesturebook.datasets import amc, asf, bvh
from gesturebook.recogniser.recordings.names import plain_name
from gesturebook.recogniser.recordings.table import Table, of_points


def read_bvh(path: Path) -> list[Table]:
    with warnings.catch_warnings(record=True, action="always", category=DataWarning) as caught:
        motion = bvh.read_bvh(path)
    notes = tuple(str(w.message).removeprefix(f"{path}: ") for w in caught or ())
    return [of_points(path, motion.positions, motion.skeleton.names, rate=motion.rate, notes=notes)]


def read_amc(path: Path) -> list[Table]:
    skeleton = _skeleton_of(path)
    motion = amc.read_amc(path, asf.read_asf(skeleton))
    guessed = (f"takes its skeleton from {skeleton}",) * (not _is_named_after(path, skeleton))
    return [of_points(path, motion.positions, motion.skeleton.names, notes=guessed)]


def _skeleton_of(motion: Path) -> Path:
    """The ASF file that it is named after, or else the only one, up to two folders above."""
    folders = [sorted(f.glob("*.[aA][sS][fF]")) for f in motion.absolute().parents[:3]]
    for found in folders:
        if own := [skeleton for skeleton in found if _is_named_after(motion, skeleton)]:
            return max(own, key=lambda skeleton: len(skeleton.stem))
    nearest = next(filter(None, folders), None)
    if not nearest:
        raise DataError(motion, "found no .asf skeleton beside it or in the two folders above")
    if len(nearest) > 1 or _is_another_persons(motion, nearest[0]):
        others = ", ".join(skeleton.name for skeleton in nearest)
        raise DataError(motion, f"found no .asf that its name begins with, only {others}")
    return nearest[0]


def _is_named_after(motion: Path, skeleton: Path) -> bool:
    name = re.escape(plain_name(skeleton.stem))
    return bool(re.match(rf"{name}(_|$|(?<=\D)\d|(?<=\d)\D)", plain_name(motion.stem)))


def _is_another_persons(motion: Path, skeleton: Path) -> bool:
    """Whether names here say whose a motion is, as in `02_01.amc` or `HDM_bk_walk.amc`."""
    own, other = (re.sub(r"\d+", "0", plain_name(p.stem)).split("_") for p in (motion, skeleton))
    beside = motion.parent.glob("*.[aA][mM][cC]")
    return own[0] == other[0] or any(_is_named_after(path, skeleton) for path in beside)
