"""The files under a folder that may be recordings."""

import os
import re
from collections import defaultdict
from pathlib import Path

from gesturebook.common.errors import DataError
from gesturebook.recogniser.recordings import formats
from gesturebook.recogniser.recordings.names import some

MAX_FILES = 2_000_000
_LITTER = re.compile(
    r"\.|~\$|__macosx|(readme|licen[cs]e)(\.|$)|thumbs\.db|desktop\.ini|info\.labels", re.I
)
# What Sensor Logger and phyphox put beside their measurements.
_ABOUT_A_TAKE = re.compile(r"/((study)?metadata|annotation|meta/(device|time))\.csv$", re.I)


def is_litter(name: str) -> bool:
    return bool(_LITTER.match(name))


def recordings_by_folder(root: Path, notes: list[str]) -> dict[Path, list[Path]]:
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
            if file.suffix.lower() == ".asf" or _ABOUT_A_TAKE.search(file.as_posix()):
                continue
            if formats.is_recording(file):
                files.append(file)
            else:
                others[file.suffix.lower()].append(file)
        found |= {Path(parent): files} if files else {}
    unread = [f"{len(files)} like {files[0].relative_to(root)}" for files in others.values()]
    if not found:
        has = f", only {some(unread)}" * bool(unread)
        raise DataError(root, f"holds no recordings{has}; {formats.READABLE}")
    notes += [f"files of other formats passed over: {some(unread)}"] * bool(unread)
    return found
