"""Reading further recordings as a model's training read its own."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gesturebook.common.errors import DataError
from gesturebook.recogniser.recordings import splitting
from gesturebook.recogniser.recordings.columns import select
from gesturebook.recogniser.recordings.schema import Schema
from gesturebook.recogniser.recordings.table import Table
from gesturebook.recogniser.recordings.takes import find_takes


def read_more(
    path: Path, schema: Schema, n_people: int, notes: list[str], cut: bool = True
) -> Iterator[Table | DataError]:
    """The recordings under a path, cut as those of training were, or why one cannot be read."""
    try:
        takes = find_takes(path, notes, channels=schema.titles)
    except DataError as error:
        yield error
        return
    for take in takes:
        try:
            for table in take.read(n_people):
                yield from _cut_alike(table, schema) if cut else splitting.recordings_in(table, [])
        except DataError as error:
            yield error


def _cut_alike(table: Table, schema: Schema) -> list[Table]:
    keys = splitting.key_columns(table, None)
    for key in schema.parting.keys:
        with suppress(DataError):
            if table.names or table.width == len(schema.columns.each):
                keys += select(table, [key])
    parts = []
    for part in splitting.recordings_in(table, keys, schema.parting.gathered):
        parted = splitting.has_sections_of(part, schema.repair.patience, schema.parting.at_breaks)
        parts += splitting.sections(part) if parted else [part]
    return splitting.numbered(parts)
