"""Fetching a dataset from its makers or, failing that, from a mirror."""

import sys

import pooch

from gesturebook.common.errors import DataError, GesturebookError, MissingDataError
from gesturebook.common.settings import offline
from gesturebook.datasets.base import LEEWAY, Route, Source
from gesturebook.datasets.store.staging import staging


def download(source: Source) -> None:
    """Installs the first route whose content has the published counts and fingerprint."""
    failures = []
    if offline():
        failures.append("GESTUREBOOK_OFFLINE forbids downloads")
    elif not source.routes:
        failures.append("it has no public address")
    else:
        for route in source.routes:
            try:
                note = _follow(source, route)
            except GesturebookError as error:
                failures.append(str(error))
                continue
            for failure in failures:
                print(f"Could not use {failure}", file=sys.stderr)
            if note:
                print(f"Kept {route.urls[0]}, {note}", file=sys.stderr)
            return
    raise MissingDataError(
        "\n  ".join([f"could not download {source.title}:", *failures])
        + f"\nInstead, {source.by_hand}."
    )


def _follow(source: Source, route: Route) -> str:
    """Returns how the content falls short of the published one, if it does."""
    # Archives of one dataset differ, so the parsed content is checked instead of their hashes.
    fetch = pooch.HTTPDownloader(progressbar=True, timeout=20, chunk_size=2**16)
    with staging([source]) as stage:
        for url in route.urls:
            file = stage.folder / url.rpartition("/")[2]
            try:
                fetch(url, file, None)
                stage.take([file], route.under)
            except OSError as error:
                status = getattr(getattr(error, "response", None), "status_code", None)
                raise DataError(url, f"HTTP {status}" if status else type(error).__name__) from None
            except DataError as error:
                raise DataError(url, error.cause) from None
            file.unlink()
        if (found := stage.parse(source)) is None:
            raise DataError(route.urls[0], "not the published content (files are missing)")
        nearly = not source.fingerprint and abs(found.clips / source.n_clips - 1) <= LEEWAY
        if not (found.state == "complete" or found.clips == route.subset or nearly):
            cause = f"not the published content ({found.state}, {found.counts})"
            raise DataError(route.urls[0], cause)
        stage.commit()
    if found.state == "complete":
        return ""
    rest = "" if nearly else f" For all of it, {source.by_hand}."
    return f"which has {found.counts}; results will stand as `subset`.{rest}"
