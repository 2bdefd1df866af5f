"""NumPy's `.npy`: a recording in a file, or a frame in each file of a folder."""

from collections.abc import Sequence
from pathlib import Path
from tokenize import TokenError

import numpy as np

from gesturebook.common.errors import DataError
from gesturebook.recogniser.recordings.table import LARGEST, Table, of_points


def load(path: Path) -> np.ndarray:
    try:
        values = np.lib.format.open_memmap(path, "r").astype(float, casting="same_kind")
    except (ValueError, TypeError, SyntaxError, TokenError) as error:
        raise DataError(path, f"not a .npy array of numbers ({error})") from None
    if (np.abs(values) > LARGEST).any():
        raise DataError(path, "has a value that is not a finite number")
    return np.asarray(values)


def read(path: Path) -> list[Table]:
    return [_table(path, load(path))]


def read_frames(source: Path, files: Sequence[Path]) -> Table:
    """An empty array is a frame in which nothing was tracked."""
    frames = [np.atleast_1d(load(file).squeeze()) for file in files]
    shape = next((frame.shape for frame in frames if frame.size), (0,))
    for file, frame in zip(files, frames, strict=True):
        if frame.size and frame.shape != shape:
            raise DataError(file, f"has shape {frame.shape}; the frames before it have {shape}")
    return _table(source, np.stack([f if f.size else np.full(shape, np.nan) for f in frames]))


def is_frame_shape(shape: tuple[int, ...]) -> bool:
    return len(shape) == 1 or shape[1:] in ((2,), (3,), (4,))


def _table(source: Path, values: np.ndarray) -> Table:
    if not values.size or not (values.ndim == 1 or is_frame_shape(values.shape[1:])):
        expected = "expected (time, channels) or (time, joints, 3)"
        raise DataError(source, f"has shape {values.shape}; {expected}")
    if values.ndim == 3:
        return of_points(source, values, [f"joint{i}" for i in range(values.shape[1])])
    return Table(source, values.reshape(len(values), -1))
