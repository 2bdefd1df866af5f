"""A file's tables, by its ending. Nothing of an unknown kind is ever read as rows of text."""

from collections.abc import Callable
from pathlib import Path

from gesturebook.common.errors import DataError
from gesturebook.recogniser.recordings.formats import (
    arrays,
    delimited,
    json_files,
    mocap,
    parquet,
    uea,
)
from gesturebook.recogniser.recordings.table import Table

MAX_BYTES = 256 * 2**20
TEXT = (".csv", ".tsv", ".txt")
READERS: dict[str, Callable[[Path], list[Table]]] = {
    **dict.fromkeys(TEXT, delimited.read),
    ".npy": arrays.read,
    ".json": json_files.read,
    ".ts": uea.read,
    ".parquet": parquet.read,
    ".bvh": mocap.read_bvh,
    ".amc": mocap.read_amc,
}
READABLE = f"the endings that can be read are {', '.join(READERS)}"


def is_recording(path: Path) -> bool:
    suffix = path.suffix.lower()
    return bool(json_files.maker(path)) if suffix == ".json" else suffix in READERS


def check_file(path: Path) -> None:
    if not path.is_file():
        raise DataError(path, "no such file")
    if path.suffix.lower() not in READERS:
        kind = f"a {path.suffix} file" if path.suffix else "a file without an ending"
        raise DataError(path, f"{kind} cannot be read; {READABLE}")
    if path.stat().st_size > MAX_BYTES:
        raise DataError(path, f"larger than {MAX_BYTES >> 20} MiB, the limit for one file")


def read_file(path: Path) -> list[Table]:
    check_file(path)
    return READERS[path.suffix.lower()](path)
