"""New dataset files are gathered aside and parsed before any of them is kept."""

import json
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from gesturebook.common.errors import DataError, MissingDataError
from gesturebook.common.files import write_text
from gesturebook.common.fingerprints import digest
from gesturebook.common.settings import data_folder
from gesturebook.datasets import catalog
from gesturebook.datasets.base import Source
from gesturebook.datasets.store import archives, cache

MAX_DATASET_BYTES = 4 * 2**30


@contextmanager
def staging(sources: Sequence[Source]) -> Iterator["Stage"]:
    folder = data_folder() / ".staging"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(data_folder() / ".lock"):
        shutil.rmtree(folder, ignore_errors=True)  # left by a killed process
        folder.mkdir()
        try:
            yield Stage(folder, sources)
        finally:
            shutil.rmtree(folder)


@dataclass(frozen=True)
class _Find:
    source: Source
    key: str
    origin: str
    content: bytes | Path  # a path is linked to, not copied


class Parsed(NamedTuple):
    """Not the dataset itself: Windows cannot move a file while it is mapped into memory."""

    state: str
    clips: int
    counts: str


class Stage:
    def __init__(self, folder: Path, sources: Sequence[Source]) -> None:
        self.folder, self.sources = folder, sources
        self.origins: dict[Path, str] = {}  # of the new files
        self.links: dict[str, dict[str, Path]] = defaultdict(dict)
        self.bytes: Counter[str] = Counter()

    @property
    def touched(self) -> list[Source]:
        return [source for source in self.sources if source.name in self.bytes]

    def take(self, files: list[Path], under: str = "") -> list[str]:
        """Stages one archive's files below `under`, or loose files. Returns the datasets' names."""
        packed = len(files) == 1 and archives.is_archive(files[0])
        names, companions = set(), []
        for find in self._unpack(files[0], under) if packed else self._gather(files):
            if find.key.endswith(find.source.companions) and (packed or len(files) > 1):
                companions.append(find)
            else:
                names.add(self._put(find))
        for find in companions:
            if find.source.name in names:
                self._put(find)
        return sorted(names)

    def parse(self, source: Source) -> Parsed | None:
        """The dataset as it would be after `commit`, or None while it lacks a vital file."""
        staged = self.folder / source.name
        installed = catalog.find_files(source, data_folder() / source.name)
        files = {key: file for key, file in installed.items() if file.exists()}
        files |= catalog.find_files(source, staged) | self.links[source.name]
        try:
            data = cache.read(source, dict(sorted(files.items())), staged / ".cache")
        except MissingDataError:
            return None
        except DataError as error:
            file, colon, member = str(error.file).partition(": ")
            origin = self.origins.get(Path(file), str(Path(file).resolve()))
            raise DataError(origin + colon + member, error.cause, error.line) from None
        return Parsed(data.state, len(data.X), data.counts)

    def commit(self) -> None:
        for source in self.touched:
            staged, home = self.folder / source.name, data_folder() / source.name
            installed, links = catalog.find_files(source, home), self.links[source.name]
            if old := catalog.linked_files(home):
                links = {
                    k: f for k, f in old.items() if f.exists() and staged / k not in self.origins
                } | links
            if links or old:
                write_text(staged / catalog.LINKS, json.dumps(links, default=str))
            if not home.exists():
                staged.rename(home)
                continue
            own = {key: file for key, file in installed.items() if file.is_relative_to(home)}
            for file in [file for file in staged.rglob("*") if file.is_file()]:
                key = file.relative_to(staged).as_posix()
                target = own.get(key, home / key)
                target.parent.mkdir(parents=True, exist_ok=True)
                file.replace(target)
            for key, file in own.items():  # symbolic links, which earlier releases made
                if file.is_symlink() and (key in links or not file.exists()):
                    file.unlink()

    def _owner(self, name: str) -> tuple[Source, str] | None:
        keys = ((source, catalog.match(source, name)) for source in self.sources)
        return next(((source, key) for source, key in keys if key), None)

    def _gather(self, files: list[Path]) -> Iterator[_Find]:
        for file in files:
            if owner := self._owner(str(file.absolute())):
                if file.stat().st_size > archives.MAX_FILE_BYTES:
                    raise DataError(
                        file, f"larger than {archives.MAX_FILE_BYTES >> 20} MiB, the limit"
                    )
                stays = owner[1].endswith(owner[0].linked)
                yield _Find(*owner, str(file), file.resolve() if stays else file.read_bytes())

    def _unpack(self, file: Path, under: str) -> Iterator[_Find]:
        in_place: dict[str, Source] = {}

        def wanted(name: str) -> bool:
            if under not in name or not (owner := self._owner(name)):
                return False
            if owner[1].endswith(owner[0].linked) and file.suffix.lower() == ".zip":
                in_place[owner[0].name] = owner[0]
                return False
            return True

        for name, content in archives.members(file, wanted):
            owner = self._owner(name)
            assert owner is not None
            yield _Find(*owner, f"{file}: {name}", content)
        for source in in_place.values():
            yield _Find(source, f"linked-{digest(file.name)}.zip", str(file), file.resolve())

    def _put(self, find: _Find) -> str:
        name, content = find.source.name, find.content
        target = self.folder / name / find.key
        if target in self.origins:
            if isinstance(content, bytes) and target.read_bytes().split() != content.split():
                raise DataError(
                    find.origin, f"differs from {self.origins[target]}; add only one of them"
                )
            return name
        self.bytes[name] += len(content) if isinstance(content, bytes) else 0
        if self.bytes[name] > MAX_DATASET_BYTES:
            raise DataError(
                find.origin, f"{name} would pass {MAX_DATASET_BYTES >> 30} GiB, the limit"
            )
        if isinstance(content, bytes):
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content)
        else:
            self.links[name][find.key] = content
        self.origins[target] = find.origin
        return name
