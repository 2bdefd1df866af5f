"""Parsed datasets on disk: one memory-mapped array of values, and JSON that says whose they are."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from gesturebook.datasets.base import Dataset, Source
from gesturebook.errors import MissingDataError
from gesturebook.files import replacing, write_text
from gesturebook.fingerprints import code_fingerprint, digest


def read(source: Source, files: Mapping[str, Path], folder: Path) -> Dataset:
    """Parses `files`, unless `folder` has the result for the same files and parser."""
    stats = {name: path.stat() for name, path in files.items()}
    stamps = {name: (stat.st_size, stat.st_mtime_ns) for name, stat in stats.items()}
    stem = folder / digest(stamps, code_fingerprint(source.read, read))
    try:
        return _load(source, stem)
    except (OSError, ValueError):  # absent or damaged
        pass
    clips = source.read(files)
    if not clips:
        raise MissingDataError("no recordings")
    data = Dataset.from_clips(source, clips)
    try:
        _save(data, stem)
    except OSError:  # a read-only or full disk costs only time
        return data
    return _load(source, stem)


def _save(data: Dataset, stem: Path) -> None:
    with replacing(stem.with_suffix(".f32")) as scratch, scratch.open("wb") as file:
        for frames in data.X:
            file.write(frames.data)
    index = {"shapes": [x.shape for x in data.X], "clips": data.clips.to_dict("list")}
    write_text(stem.with_suffix(".json"), json.dumps(index))
    for old in stem.parent.glob("[!.]*"):
        if old.stem != stem.name:
            old.unlink(missing_ok=True)


def _load(source: Source, stem: Path) -> Dataset:
    index = json.loads(stem.with_suffix(".json").read_text())
    values = np.asarray(np.memmap(stem.with_suffix(".f32"), np.float32, "c"))
    pieces = np.split(values, np.prod(index["shapes"], axis=1).cumsum()[:-1])
    X = [piece.reshape(shape) for piece, shape in zip(pieces, index["shapes"], strict=True)]
    return Dataset(source, X, pd.DataFrame(index["clips"]))
