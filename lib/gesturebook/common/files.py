"""Safe writing. A reader sees the old file or the new one, whenever the writer dies."""

import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a scratch path that takes the place of `path` if the block ends without an error."""
    path = path.resolve()  # a link stays, and leads to the new file
    if path.exists() and not path.is_file():
        raise OSError(f"{path} is not a regular file, and is not replaced")
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.tmp")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def inert_cell(text: str) -> str:
    """Text for a CSV cell that a spreadsheet will not run as a formula."""
    return f"'{text}" if re.match(r"[=@\t\r]|[-+](?![\d.]+$)", text) else text
