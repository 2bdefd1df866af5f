"""The one way from a user's files to clips to train on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gesturebook.common.errors import DataError, GesturebookError
from gesturebook.common.spans import Span
from gesturebook.datasets.base import Dataset, Source
from gesturebook.recogniser.recordings import labelling, repair
from gesturebook.recogniser.recordings.columns import Columns
from gesturebook.recogniser.recordings.formats import read_file
from gesturebook.recogniser.recordings.judging import judge
from gesturebook.recogniser.recordings.labelling import Found, Recording
from gesturebook.recogniser.recordings.names import spellings
from gesturebook.recogniser.recordings.options import Options
from gesturebook.recogniser.recordings.schema import Mended, PointDim, Schema

_ERRORS_SHOWN = 10
_POINT_DIMS: dict[bool | None, PointDim] = {None: "auto", True: "always", False: None}


@dataclass(frozen=True, eq=False, repr=False)
class Folder:
    """A user's recordings, as `read_folder` understood them.

    Attributes
    ----------
    data : Dataset
        The cut clips, repaired. Ids are paths within the folder; without people, subjects are "".
    schema : Schema
    notes : list of str
        What was repaired or passed over.
    """

    path: Path
    recordings: list[Recording]
    schema: Schema
    layout: str
    options: Options
    remarks: list[str]

    @property
    def point_dim(self) -> PointDim:
        return _POINT_DIMS[self.options.points]

    @cached_property
    def mended(self) -> list[Mended]:
        return [self.schema.mend(recording.table) for recording in self.recordings]

    @cached_property
    def data(self) -> Dataset:
        return self.with_frames([self.schema.inputs(mended.frames) for mended in self.mended])

    def with_frames(self, X: list[np.ndarray]) -> Dataset:
        base = self.path if self.path.is_dir() else self.path.parent
        rows = [
            (Path(str(table.source)).relative_to(base).as_posix(), spans[0].label, person)
            for table, spans, person in self.recordings
        ]
        source = Source("own", self.path.resolve().name, "", "", "", lambda _: [], list, len(X))
        X = [np.ascontiguousarray(x) for x in X]
        return Dataset(source, X, pd.DataFrame(rows, columns=["id", "label", "subject"]))

    @property
    def notes(self) -> list[str]:
        """Like notes on many files are said once."""
        files: dict[str, list[object]] = {}
        for table, _, _ in self.recordings:
            for note in table.notes:
                files.setdefault(note, []).append(table.source)
        repaired = [
            r.table.source for r, m in zip(self.recordings, self.mended, strict=True) if m.done
        ]
        files |= dict.fromkeys(repair.describe([m.done for m in self.mended]), repaired)
        others = {note: f" and {len(own) - 1} more" * (len(own) > 1) for note, own in files.items()}
        return self.remarks + [f"{own[0]}{others[note]}: {note}" for note, own in files.items()]

    def __repr__(self) -> str:
        from gesturebook.recogniser.recordings.summary import summary

        return summary(self)


def read_folder(path: str | PathLike[str], **options: Any) -> Folder:
    """Reads a folder, or one file of many recordings. `Options` lists what can be said of it.

    An unusable recording is an error, unless `skip_bad`; a class without recordings always is.
    """
    path, given = Path(path).expanduser(), Options(**options)
    if not path.exists():
        raise DataError(path, "no such file or folder")
    found = (labelling.find_continuous if given.continuous else labelling.find_clips)(path, given)
    columns = _usable_columns(found, given)
    recordings = _spelled_alike(path, found)
    tables, spans, _ = zip(*recordings, strict=True)
    schema = Schema.learn(columns, tables, spans, _POINT_DIMS[given.points])
    per_person = given.people * (schema.points.dim if schema.points and given.points else 1)
    if len(columns.channels) % per_person:
        count = len(columns.channels)
        raise DataError(path, f"its {count} channels cannot be shared by {given.people} people")
    schema = replace(schema, parting=found.parting, rate=given.rate or schema.rate)
    return Folder(path, recordings, schema, found.layout, given, found.notes)


def _usable_columns(found: Found, options: Options) -> Columns:
    """Leaves only the recordings that have these columns, with numbers in them."""
    usable, columns = [], Columns([])
    if found.recordings:
        tables = [recording.table for recording in found.recordings]
        labels = [tuple(span.label for span in recording.spans) for recording in found.recordings]
        keys = [*found.parting.keys, *filter(None, [found.label_column])]
        columns = judge(tables, labels, options.columns, options.ignore, bool(options.points), keys)
    for recording in found.recordings:
        try:
            columns.frames(recording.table)
            usable.append(recording)
        except DataError as error:
            found.errors.append(error)
    if found.errors and not (options.skip_bad and usable):
        if len(found.errors) == 1 and not usable:
            raise found.errors[0]
        shown = "".join(f"\n  {error}" for error in found.errors[:_ERRORS_SHOWN])
        raise GesturebookError(
            f"{len(found.errors)} of {len(found.errors) + len(usable)} recordings cannot be used"
            f"{'; mend them or pass --skip-bad' * bool(usable)}:{shown}"
        )
    found.recordings = usable
    found.notes += [f"set aside {error}" for error in found.errors]
    return columns


def _spelled_alike(path: Path, found: Found) -> list[Recording]:
    used = [s.label for recording in found.recordings for s in recording.spans if s.label]
    labels = spellings([*used, *found.classes], found.notes)
    people = spellings([recording.person for recording in found.recordings], found.notes)
    classes = {labels[label] for label in used}
    if empty := sorted(set(labels.values()) - classes):
        raise DataError(path, f"the class {empty[0]!r} has no usable recording")
    if len(used) == len(classes) > 1:
        found.notes.append(
            "each class has one recording; if that holds several repetitions, part them with "
            "blank rows, or name their ids with --recording-column"
        )
    if not classes:
        raise DataError(path, f"has no gesture; it was read as {found.layout}")
    return [
        Recording(table, [s._replace(label=labels.get(s.label)) for s in spans], people[person])
        for table, spans, person in found.recordings
    ]


def read_alike(files: Sequence[Path], labels: Sequence[str]) -> list[np.ndarray]:
    """The repaired frames of files that each hold one recording."""
    tables = [read_file(file)[0] for file in files]
    spans = [[Span(label, 0, len(table))] for label, table in zip(labels, tables, strict=True)]
    schema = Schema.learn(judge(tables, labels), tables, spans, None)
    return [schema.inputs(schema.mend(table).frames) for table in tables]
