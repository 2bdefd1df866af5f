"""From the takes under a path to labelled recordings: cut clips, or uncut ones with spans."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gesturebook.common.errors import DataError
from gesturebook.common.spans import Span
from gesturebook.recogniser.recordings import layouts, names, splitting
from gesturebook.recogniser.recordings.columns import select
from gesturebook.recogniser.recordings.landmarks import by_frame
from gesturebook.recogniser.recordings.layouts import LABEL, TAKE, WHO
from gesturebook.recogniser.recordings.options import Options
from gesturebook.recogniser.recordings.schema import Parting
from gesturebook.recogniser.recordings.table import Table
from gesturebook.recogniser.recordings.takes import find_takes

UNKNOWN = "?"  # labels rows that are left out of training


class Recording(NamedTuple):
    table: Table
    spans: list[Span]  # for a cut clip, one
    person: str


@dataclass
class Found:
    recordings: list[Recording] = field(default_factory=list)
    errors: list[DataError] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    layout: str = ""  # in words
    classes: list[str] = field(default_factory=list)  # that must have a recording
    parting: Parting = field(default_factory=Parting)
    label_column: str | None = None

    def tables(self, layout: layouts.Layout, n_people: int) -> Iterator[tuple[int, Table]]:
        """With the number of their take."""
        for i, take in enumerate(layout.takes):
            try:
                yield from ((i, table) for table in take.read(n_people))
            except DataError as error:
                self.errors.append(error)


class _Naming(NamedTuple):
    """Where the labels and the people come from."""

    source: str  # in words
    labels: list[str] | None  # by take; None if they are within the files
    people: list[str] | None


_BY_COLUMN, _BY_NAMES = "a column", "names"


def find_clips(path: Path, options: Options) -> Found:
    found = Found()
    given = None if options.layout is None else layouts.parse_levels(options.layout)
    takes = find_takes(path, found.notes, None if given is None else TAKE in given)
    layout = layouts.find_layout(path, takes, given, found.notes)
    if not (tables := list(found.tables(layout, options.people))):
        return found
    naming = _naming(layout, tables, options)
    found.classes = layout.label_folders() if naming.source == "folders" else naming.labels or []

    keys: dict[str, None] = {}
    for i, table in tables:
        try:
            column = None
            if naming.source == _BY_COLUMN:
                column = _label_column(table, options, guess=True)
                found.label_column = _reference(table, column)
            own = splitting.key_columns(table, column)
            own += select(table, [options.recording_column]) if options.recording_column else []
            keys |= dict.fromkeys(_reference(table, key) for key in own)
            for part in splitting.recordings_in(table, own, bool(options.recording_column)):
                label = naming.labels[i] if naming.labels else _own_label(part, found.label_column)
                person = naming.people[i] if naming.people else _person(part)
                found.recordings.append(Recording(part, [Span(label, 0, len(part))], person))
        except DataError as error:
            found.errors.append(error)

    at_breaks = _cut_at_breaks(found, options.split)
    one_each = naming.source == _BY_NAMES and len(found.recordings) <= len(set(found.classes))
    if one_each and all(map(layouts.is_count, found.classes)):
        raise DataError(path, "its files are only numbered; give the folder of all classes")
    found.parting = Parting(list(keys), at_breaks, bool(options.recording_column))
    if naming.people and naming.people == layout.said_by(LABEL):
        layout = replace(layout, levels=[WHO if v == LABEL else v for v in layout.levels])
    source = f"the column {found.label_column}" if found.label_column else naming.source
    cuts = [f"by {', '.join(keys)}"] * bool(keys) + ["at blank or marker rows"] * at_breaks
    found.layout = f"{layout}, with classes from {source}"
    found.layout += f"; cut {' and '.join(cuts)}" if cuts else ""
    return found


def _naming(layout: layouts.Layout, tables: list[tuple[int, Table]], options: Options) -> _Naming:
    folders, people = layout.said_by(LABEL), layout.said_by(WHO)
    if _labels_are_in_column(tables, folders, options, layout.root):
        return _Naming(_BY_COLUMN, None, people or (None if options.label_column else folders))
    if folders:
        return _Naming("folders", folders, people)
    if tables[0][1].label is not None:
        return _Naming("the files' own labels", None, people)
    if listed := layout.listed_labels():
        return _Naming("info.labels", listed, people)
    return _Naming(_BY_NAMES, layouts.labels_in_names(layout.takes), people)


def _labels_are_in_column(
    tables: list[tuple[int, Table]], folders: list[str] | None, options: Options, path: Path
) -> bool:
    """Folders win, unless most files hold several gestures and none is its folder's."""
    if options.label_column or (path.is_file() and tables[0][1].label is None):
        return True
    votes = []
    for i, table in tables[:: max(1, len(tables) // 20)]:
        column = splitting.label_column(table)
        cells = set() if column is None else {names.plain_name(c) for c in set(table.cells(column))}
        gestures = cells - {*names.REST, "0"}
        if folders:
            votes.append(len(gestures) > 1 and names.plain_name(folders[i]) not in cells)
        else:
            votes.append(bool(cells - set(names.REST)))
    return 2 * sum(votes) > len(votes)


def _label_column(table: Table, options: Options, guess: bool = False) -> int:
    if options.label_column:
        return select(table, [options.label_column])[0]
    column = splitting.label_column(table)
    if column is None and guess:
        column = splitting.guessed_label_column(table)
    if column is None:
        raise table.error("has no column named 'label'; name the labels' with --label-column")
    return column


def _reference(table: Table, column: int) -> str:
    """As a user would name it."""
    return table.names[column] if table.names else str(column + 1)


def _own_label(table: Table, column: str | None) -> str:
    label = table.cells(select(table, [column])[0])[0] if column else table.label
    if not label:
        raise table.error("this row has no label; if it is rest, pass --continuous", 0)
    return label


def _person(table: Table) -> str:
    columns = [i for i in table.named(names.PERSON) if table.is_whole(i)]
    return table.cells(columns[0])[0] if columns else ""


def _cut_at_breaks(found: Found, split: bool | None) -> bool:
    """Returns whether that is how the set is made. Single files may be cut even if not."""
    tables = [recording.table for recording in found.recordings]
    if not tables:
        return False
    one_each = len({recording.spans[0].label for recording in found.recordings}) == len(tables)
    test = splitting.could_be_repetitions if one_each else splitting.looks_like_repetitions
    usually = 2 * sum(map(test, tables)) >= len(tables) if split is None else split
    usual, recordings = float(np.median(list(map(len, tables)))), []
    for _, group in groupby(found.recordings, lambda recording: recording.table.source):
        parts = []
        for table, spans, person in group:
            own = [table]
            if usually or (split is None and splitting.has_sections_of(table, usual, False)):
                own = splitting.sections(table)
            elif split is None and len(splitting.section_lengths(table)) > 1:
                note = "has blank or marker rows, and is one recording; --split would cut it there"
                own = [replace(table, notes=(*table.notes, note))]
            parts += [Recording(t, [spans[0]._replace(end=len(t))], person) for t in own]
        named = splitting.numbered([part.table for part in parts])
        recordings += [part._replace(table=t) for part, t in zip(parts, named, strict=True)]
    found.recordings = recordings
    return usually


def find_continuous(path: Path, options: Options) -> Found:
    found = Found()
    layout = layouts.Layout(path, [], find_takes(path, found.notes))
    resting = {_without_zeros(names.spelling_key(label)) for label in options.rest}
    rests = False
    for _, table in found.tables(layout, options.people):
        try:
            table = by_frame(table)
            column = _label_column(table, options)
        except DataError as error:
            found.errors.append(error)
            continue
        found.label_column, spans, start = _reference(table, column), [], 0
        for label, rows in groupby(table.cells(column), names.spelling_key):
            end = start + len(own := list(rows))
            if names.is_rest(label) or _without_zeros(label) in resting:
                rests = True
            else:
                spans.append(Span(None if label == UNKNOWN else own[0], start, end))
            start = end
        found.recordings.append(Recording(table, spans, _person(table)))
    if found.recordings and not rests:
        raise DataError(path, "every row has a label; name the one for no gesture with --rest")
    found.layout = f"uncut, with classes from the column {found.label_column}"
    return found


def _without_zeros(label: str) -> str:
    """`0.0` is `0`."""
    return label.removesuffix(".0")
