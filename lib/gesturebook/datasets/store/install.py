"""Bringing datasets into the data folder from archives, folders and single files."""

import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from gesturebook.common.errors import DataError
from gesturebook.common.files import write_text
from gesturebook.common.fingerprints import digest
from gesturebook.common.settings import data_folder
from gesturebook.datasets import catalog
from gesturebook.datasets.base import Source
from gesturebook.datasets.store import archives
from gesturebook.datasets.store.staging import staging


def add(paths: Sequence[Path], only: str | None = None, skip_seen: bool = False) -> list[Source]:
    """Takes in the files of any dataset, or of the one named `only`. Returns whose they were.

    `skip_seen` passes over what was added before and has not changed.
    """
    known = [source for source in catalog.SOURCES.values() if source.recognisable]
    sources = [catalog.source_named(only)] if only else known
    ledger = data_folder() / ".added.json"
    with staging(sources) as stage:
        seen = json.loads(ledger.read_text()) if ledger.exists() else {}
        for path in paths:
            found = []
            for bundle in (bundles := _bundles(path)):
                stamp = digest(
                    [(str(f.absolute()), f.stat().st_size, f.stat().st_mtime_ns) for f in bundle],
                    [s.name for s in sources],
                )
                before = seen.get(stamp) if skip_seen else None
                if before is None or not all((data_folder() / name).is_dir() for name in before):
                    seen[stamp] = stage.take(bundle)
                found += seen[stamp]
            packed = [f for b in bundles for f in b if f.suffix.lower() in archives.UNREADABLE]
            if packed and not found:
                raise DataError(packed[0], f"a {packed[0].suffix} cannot be read; unpack it first")
            for file in packed:
                print(f"{file}: passed over; to add a {file.suffix}, unpack it", file=sys.stderr)
            if not found:
                raise DataError(path, f"holds no file of {', '.join(s.name for s in sources)}")
        for source in stage.touched:
            stage.parse(source)
        stage.commit()
        write_text(ledger, json.dumps(seen))
        return stage.touched


def _bundles(path: Path) -> list[list[Path]]:
    """Each archive on its own, and all loose files together."""
    if not path.exists():
        raise DataError(path, "no such file or folder")
    if not path.is_dir():
        return [[path]]
    files = sorted(
        Path(at, name) for at, _, names in os.walk(path) for name in names if name[0] != "."
    )
    loose = [file for file in files if not archives.is_archive(file) and file.is_file()]
    return [loose, *([file] for file in files if archives.is_archive(file))]
