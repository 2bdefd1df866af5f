"""Bringing datasets into the data folder. Files are staged and parsed before any is kept."""

import json
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from gesturebook.datasets import archives, catalog
from gesturebook.datasets.base import Dataset, Source
from gesturebook.errors import DataError, MissingDataError
from gesturebook.files import write_text
from gesturebook.settings import data_folder

MAX_DATASET_BYTES = 4 * 2**30


def add(paths: Sequence[Path], skip_seen: bool = False) -> list[Source]:
    """Copies what it recognises in archives, folders or single files. Returns whose it was.

    `skip_seen` passes over archives that were added before and have not changed.
    """
    ledger = data_folder() / ".added.json"
    with staging(catalog.SOURCES.values()) as stage:
        seen = json.loads(ledger.read_text()) if ledger.exists() else {}
        for path in paths:
            found = []
            for file in _files_in(path):
                if not (archives.is_archive(file) or file == path):
                    found += stage.take(file)
                    continue
                stamp = f"{file.resolve()} {file.stat().st_size} {file.stat().st_mtime_ns}"
                known = seen.get(stamp) if skip_seen else None
                if not known or not all((data_folder() / name).is_dir() for name in known):
                    seen[stamp] = stage.take(file)
                found += seen[stamp]
            if not found:
                raise DataError(path, f"holds no file of {', '.join(catalog.SOURCES)}")
        for source in stage.touched:
            stage.parse(source)
        stage.commit()
        write_text(ledger, json.dumps(seen))
        return stage.touched


def _files_in(path: Path) -> list[Path]:
    if not path.exists():
        raise DataError(path, "no such file or folder")
    if not path.is_dir():
        return [path]
    walk = os.walk(path)
    return sorted(Path(parent, n) for parent, _, names in walk for n in names if n[0] != ".")


@contextmanager
def staging(sources: Iterable[Source]) -> Iterator["Stage"]:
    folder = data_folder() / ".staging"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(data_folder() / ".lock"):
        shutil.rmtree(folder, ignore_errors=True)  # left by a killed process
        folder.mkdir()
        try:
            yield Stage(folder, list(sources))
        finally:
            shutil.rmtree(folder)


class Stage:
    """New files, laid over links to the installed ones."""

    def __init__(self, folder: Path, sources: list[Source]) -> None:
        self.folder, self.sources = folder, sources
        self.origins: dict[Path, str] = {}
        self.bytes: dict[str, int] = {}

    @property
    def touched(self) -> list[Source]:
        return [source for source in self.sources if source.name in self.bytes]

    def take(self, file: Path, under: str = "") -> list[str]:
        """Stages a file, or an archive's files below `under`. Returns the datasets' names."""
        if archives.is_archive(file):
            members = archives.members(file, lambda name: under in name and self._owner(name))
            return sorted(
                {self._put(name, content, f"{file}: {name}") for name, content in members}
            )
        name = str(file.absolute())
        if not self._owner(name):
            return []
        if file.stat().st_size > archives.MAX_FILE_BYTES:
            raise DataError(file, f"larger than {archives.MAX_FILE_BYTES >> 20} MiB, the limit")
        return [self._put(name, file.read_bytes(), str(file))]

    def parse(self, source: Source) -> Dataset | None:
        """The dataset as it would be after `commit`, or None while it lacks a vital file."""
        for key, installed in catalog.find_files(source, data_folder() / source.name).items():
            link = self.folder / source.name / key
            if not link.exists():
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(installed)
                self.origins[link] = str(installed)
        try:
            return catalog.read_folder(source, self.folder / source.name)
        except MissingDataError:
            return None
        except DataError as error:
            origin = self.origins.get(Path(str(error.file)), error.file)
            raise DataError(origin, error.cause, error.line) from None

    def commit(self) -> None:
        for source in self.touched:
            staged, home = self.folder / source.name, data_folder() / source.name
            if not home.exists():
                staged.rename(home)
                continue
            installed = catalog.find_files(source, home)
            for file in [f for f in staged.rglob("*") if f.is_file() and not f.is_symlink()]:
                key = file.relative_to(staged).as_posix()
                target = installed.get(key, home / key)
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.move(file, target)

    def _owner(self, name: str) -> tuple[Source, str] | None:
        keys = ((source, catalog.match(source, name)) for source in self.sources)
        return next(((source, key) for source, key in keys if key), None)

    def _put(self, name: str, content: bytes, origin: str) -> str:
        owner = self._owner(name)
        assert owner is not None
        source, key = owner
        target = self.folder / source.name / key
        if target in self.origins and target.read_bytes().split() != content.split():
            raise DataError(origin, f"differs from {self.origins[target]}; add only one of them")
        self.bytes[source.name] = self.bytes.get(source.name, 0) + len(content)
        if self.bytes[source.name] > MAX_DATASET_BYTES:
            raise DataError(
                origin, f"{source.title} would pass {MAX_DATASET_BYTES >> 30} GiB, the limit"
            )
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content)
        self.origins[target] = origin
        return source.name
