"""The files inside a zip or tar archive, read without extracting anything by its own name."""

import lzma
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path, PureWindowsPath

from gesturebook.common.errors import DataError

SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.xz", ".tar.bz2")
UNREADABLE = (".rar", ".7z")
MAX_FILE_BYTES = 64 * 2**20  # the largest file of any dataset has a few megabytes

_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, lzma.LZMAError, zlib.error, EOFError, OSError)


def is_archive(path: Path) -> bool:
    return path.name.lower().endswith(SUFFIXES)


def members(path: Path, wanted: Callable[[str], object]) -> Iterator[tuple[str, bytes]]:
    """The name and content of each wanted file, in one pass."""
    with _reading(path):
        with path.open("rb") as file:
            start = file.read(512)
        if start.lstrip().lower().startswith((b"<!doctype", b"<html")):
            raise DataError(path, "this is a web page, not an archive")
        zipped = start.startswith(b"PK") and (start[2:3] < b"\x08")
        yield from (_zip_members if zipped else _tar_members)(path, wanted)


def zip_names(path: Path) -> list[str]:
    return _opened(path).namelist()


def read_member(path: Path, name: str) -> bytes:
    """One file of a zip that stays in place."""
    with _reading(path):
        archive = _opened(path)
        _check_file(path, name, True, archive.getinfo(name).file_size)
        return archive.read(name)


def _opened(path: Path) -> zipfile.ZipFile:
    with _reading(path):
        return _open_once(path, path.stat().st_mtime_ns)


@lru_cache(1)
def _open_once(path: Path, version: int) -> zipfile.ZipFile:
    return zipfile.ZipFile(path)  # its index of 57,000 names takes longer than 100 files do


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:  # encrypted, or an unknown compression
        raise DataError(path, str(error)) from error
    except _DAMAGE as error:
        reason = str(error).partition("\n")[0].rstrip(":")
        raise DataError(path, f"the archive is damaged or cut short ({reason})") from error


def _zip_members(path: Path, wanted: Callable[[str], object]) -> Iterator[tuple[str, bytes]]:
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            _check_name(path, member.filename)
            if wanted(member.filename):
                regular = not stat.S_ISLNK(member.external_attr >> 16)
                _check_file(path, member.filename, regular, member.file_size)
                yield member.filename, archive.read(member)


def _tar_members(path: Path, wanted: Callable[[str], object]) -> Iterator[tuple[str, bytes]]:
    with tarfile.open(path) as archive:
        for member in archive:
            _check_name(path, member.name)
            if wanted(member.name):
                _check_file(path, member.name, member.isfile(), member.size)
                content = archive.extractfile(member)
                assert content is not None
                yield member.name, content.read()
        # A compressed stream's checksum is tested only at its end.
        while archive.fileobj.read(2**20):
            pass


def _check_name(path: Path, name: str) -> None:
    if ".." in name or ":" in name or name.startswith(("/", "\\")):
        parsed = PureWindowsPath(name)  # knows both kinds of slash, and drives
        if parsed.anchor or ".." in parsed.parts:
            raise DataError(path, f"unsafe archive: {name!r} points outside it")


def _check_file(path: Path, name: str, regular: bool, size: int) -> None:
    if not regular:
        raise DataError(path, f"unsafe archive: {name!r} is a link or a device, not a file")
    if size > MAX_FILE_BYTES:
        raise DataError(path, f"{name!r} unpacks to over {MAX_FILE_BYTES >> 20} MiB, the limit")
