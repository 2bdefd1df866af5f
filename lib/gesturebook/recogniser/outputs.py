"""Checking, before any training, that an output can be written and that nothing is lost by it."""

import os
import tempfile
from pathlib import Path

from gesturebook.common.errors import DataError

# How a file of each kind begins, and so may be replaced by a new one.
MODEL, REPORT, GRAPH, ABOUT = "model", "report", "ONNX graph", "exported description"
_MARKS = {
    MODEL: b'{"__metadata__"',
    REPORT: b"<!doctype html",
    GRAPH: b"pytorch",
    ABOUT: b'{\n "gesturebook"',
}
_SUFFIXES = {REPORT: (".html", ".htm"), GRAPH: (".onnx",)}


def check_output(path: Path, kind: str) -> None:
    if path.is_symlink():
        raise DataError(path, f"is a link to {path.readlink()}; give that, or another name")
    if path.exists():
        if not path.is_file():
            raise DataError(
                path, f"is a {'folder' if path.is_dir() else 'device'}; give a file name"
            )
        with path.open("rb") as file:
            head = file.read(64)
        is_model = _MARKS[MODEL] in head
        named_so = path.suffix.lower() in _SUFFIXES.get(kind, ()) and not is_model
        if head and not (_MARKS[kind] in head or named_so):
            raise DataError(
                path, f"is {'a model' if is_model else f'no {kind}'}, and is not overwritten"
            )
        if not os.access(path, os.W_OK):
            raise DataError(path, "is read-only")
    check_folder(path.parent)


def check_folder(folder: Path) -> None:
    """That files can be made in it. It is not made yet, since an empty class is an error."""
    nearest = next(
        path for path in (folder.absolute(), *folder.absolute().parents) if path.exists()
    )
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise DataError(folder, f"cannot be written ({error.strerror})") from None
