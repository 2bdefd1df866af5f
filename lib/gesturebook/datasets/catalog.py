"""The known datasets, and loading them from the data folder."""

import json
import os
import re
from pathlib import Path

from gesturebook.common.errors import DataError, GesturebookError, MissingDataError
from gesturebook.common.settings import data_folder
from gesturebook.datasets import (
    acoustic,
    dhg,
    hdm05,
    inertial,
    ntu,
    sbu,
    shrec17,
    shrec21,
    sysu,
    utkinect,
    wii,
)
from gesturebook.datasets.base import Dataset, Source
from gesturebook.datasets.store import cache

LINKS = ".linked.json"  # a list, since Windows lets few users make symbolic links

SOURCES = {
    source.name: source
    for source in (
        utkinect.SOURCE,
        sbu.SOURCE,
        shrec17.SOURCE,
        ntu.SOURCE,
        sysu.SOURCE,
        dhg.SOURCE,
        acoustic.SOURCE,
        wii.SOURCE,
        inertial.SOURCE,
        hdm05.SOURCE,
        shrec21.SOURCE,
    )
}


def source_named(name: str) -> Source:
    if name.lower() not in SOURCES:
        raise GesturebookError(f"unknown dataset {name!r}; the datasets are {', '.join(SOURCES)}")
    return SOURCES[name.lower()]


def load(name: str) -> Dataset:
    """The dataset in the data folder, parsed once and then cached until a file changes."""
    source = source_named(name)
    try:
        return read_folder(source, data_folder() / source.name)
    except MissingDataError as error:
        raise MissingDataError(f"{source.title}: {error}; {source.how_to_get}") from None


def status(source: Source) -> tuple[str, str]:
    """The dataset's state in a word, and the details."""
    folder = data_folder() / source.name
    try:
        data = read_folder(source, folder)
    except MissingDataError as error:
        return "missing", str(error)
    except DataError as error:
        return "damaged", str(error)
    note = "; the content differs from the published set" if data.state == "altered" else ""
    return data.state, data.counts + note


def describe(source: Source) -> str:
    state, details = status(source)
    # A download has given what it could, if it gave a part.
    only_part = state != "missing" and any(route.subset for route in source.routes)
    way = source.by_hand if only_part else source.how_to_get
    advice = "" if state == "complete" else f"\n{'':21}{way[0].upper()}{way[1:]}"
    return f"{source.name:10} {state:9} {source.title}: {details}{advice}"


def generate(name: str) -> Dataset:
    source = source_named(name)
    return Dataset.from_clips(source, source.generate(), generated=True)


def read_folder(source: Source, folder: Path) -> Dataset:
    files = find_files(source, folder)
    if not files:
        raise MissingDataError("no files")
    return cache.read(source, files, folder / ".cache")


def find_files(source: Source, folder: Path) -> dict[str, Path]:
    found = linked_files(folder)
    for parent, _, names in os.walk(folder, followlinks=True):
        for name in names:
            if key := match(source, f"{parent[len(str(folder)) :]}/{name}"):
                found[key] = Path(parent, name)
    return dict(sorted(found.items()))


def linked_files(folder: Path) -> dict[str, Path]:
    """Those that are too large to copy, and are read where they lie."""
    listing = folder / LINKS
    links = json.loads(listing.read_text()) if listing.exists() else {}
    return {key: Path(path) for key, path in links.items()}


def match(source: Source, path: str) -> str | None:
    """The end of `path` that identifies it within the dataset, if it belongs there."""
    found = re.search(rf"/({source.pattern})$", "/" + path.replace("\\", "/").lower())
    return found[1] if found and "__macosx/" not in path.lower() else None
