"""What the recogniser's commands do. Notes go to stderr. Torch is imported only when needed."""

import csv
import json
import sys
import time
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import gesturebook
from gesturebook.common.errors import DataError, DataWarning, GesturebookError
from gesturebook.common.files import inert_cell, write_text
from gesturebook.common.names import check_known
from gesturebook.recogniser import outputs
from gesturebook.recogniser.base import Recogniser
from gesturebook.recogniser.exported import ExportedRecogniser, Files, is_export
from gesturebook.recogniser.recordings import formats, repair, sources
from gesturebook.recogniser.recordings.columns import Rows
from gesturebook.recogniser.recordings.live import NotLiveError, live_tables, read_live
from gesturebook.recogniser.recordings.more import read_more
from gesturebook.recogniser.recordings.schema import Schema
from gesturebook.recogniser.recordings.table import Table

_CLIPS_AT_ONCE = 256


def inspect(path: Path, options: dict[str, Any]) -> Any:
    folder = gesturebook.read_folder(path, **options)
    print(folder, flush=True)
    _note(*folder.notes)
    return folder


def train(
    path: Path, output: Path, method: str, seed: int, idle: Sequence[Path], options: dict[str, Any]
) -> None:
    _prepare(output, outputs.MODEL, [method])
    folder = inspect(path, options)
    idling = [t for file in idle for t in _whole(file, folder.schema, folder.options.people)]
    started = time.monotonic()
    try:
        classifier = gesturebook.GestureClassifier.from_folder(
            folder, method, idling, random_state=seed
        )
    except DataError:
        raise
    except ValueError as error:
        raise DataError(path, str(error)) from error
    classifier.save(output)
    print(f"Trained {method} in {time.monotonic() - started:.1f} s")
    print(*_settled(classifier.chosen_, classifier.held_out_), f"Wrote {output}", sep="\n")


def _settled(chosen: dict[str, Any], held_out: dict[str, Any]) -> Iterator[str]:
    seen = [f"{chosen['point_dim']}-D points" if chosen["point_dim"] else "plain channels"]
    seen += ["of two bodies"] * (chosen.get("bodies") == 2)
    seen += ["with mirror images"] * chosen.get("mirror", False)
    yield f"Taken as {' '.join(seen)}"
    if "experts" in chosen:
        yield f"Experts: {', '.join(chosen['experts'])}"
    if held_out:
        whose = "of people left out" if held_out["unit"] == "people" else "left out"
        yield (
            f"On {held_out['clips']} recordings {whose}: {held_out['accuracy']:.1%} right, "
            f"calibration error {held_out['calibration_error']:.1%}"
        )


def _load(model: Path) -> Recogniser:
    return (
        ExportedRecogniser(model) if is_export(model) else gesturebook.GestureClassifier.load(model)
    )


def stream(model: Path, file: Path | None, baud: int, **settings: Any) -> None:
    classifier, name = _load(model), file or "stdin"
    with warnings.catch_warnings(action="always", category=DataWarning):
        warnings.showwarning = lambda message, *_, **__: _note(f"{name}: {message}")
        try:
            live = classifier.stream(**settings)
        except ValueError as error:
            raise GesturebookError(str(error)) from None
        try:
            for event in live.events(_rows(file, baud, classifier.schema_, classifier.n_people)):
                print(json.dumps(event._asdict() | getattr(event, "__dict__", {})), flush=True)
        finally:
            _note(*(f"{name}: {note}" for note in repair.describe([live.repairs])))


def _rows(file: Path | None, baud: int, schema: Schema, n_people: int) -> Iterator[Rows]:
    """Rows of text come as they are written. All else is read whole, as `predict` would."""
    stored = file if file and (file.is_file() or file.is_dir()) else None
    if not stored or (stored.is_file() and stored.suffix.lower() in ("", *formats.TEXT)):
        try:
            with sources.opened(file, baud) as read:
                yield from read_live(read, file or "stdin", schema.columns, _note)
            return
        except NotLiveError:
            if not stored:
                raise
    assert stored
    for table in _whole(stored, schema, n_people):
        places = schema.columns.find(table)
        order = places.row_order(table)
        yield places.rows(table if order is None else table.rows(order))


def record(
    folder: Path,
    label: str,
    source: Path | None,
    baud: int,
    count: int | None,
    pause: float,
    rate: float | None,
) -> None:
    from gesturebook.recogniser.recordings.recorder import Recorder, label_folder

    home = label_folder(folder, label)
    outputs.check_folder(home)
    with sources.opened(source, baud) as read:
        _note(f"Hold still, then do {label!r}, with a pause after each time. Ctrl-C ends.")
        first, tables = live_tables(read, source or "stdin", _note)
        recorder, saved = Recorder(first, pause, rate), 0
        with suppress(KeyboardInterrupt):
            for take in islice(recorder.takes(tables, _note), count):
                print(f"{recorder.save(home, take)}: {len(take)} rows", flush=True)
                saved += 1
    if not saved:
        raise DataError(source or "stdin", "no movement stood out from a pause; nothing was saved")


def _whole(path: Path, schema: Schema, n_people: int) -> Iterator[Table]:
    notes: list[str] = []
    for table in read_more(path, schema, n_people, notes, cut=False):
        if isinstance(table, DataError):
            raise table
        notes += [f"{table.source}: {note}" for note in table.notes]
        yield table
    _note(*notes)


def predict(model: Path, paths: Sequence[Path]) -> bool:
    """Returns whether every recording could be read; one that cannot stops no other."""
    classifier = _load(model)
    schema, notes, errors = classifier.schema_, list[str](), list[DataError]()
    found = (t for path in paths for t in read_more(path, schema, classifier.n_people, notes))
    tables = _usable(found, schema, errors)
    rows = csv.writer(sys.stdout, lineterminator="\n")
    rows.writerow(["file", "label", "confidence"])
    while batch := list(islice(tables, _CLIPS_AT_ONCE)):
        probabilities, remarks = classifier.classify(batch, may_compile=False)
        _note(*(f"{table.source}: {note}" for table in batch for note in table.notes), *remarks)
        for table, row in zip(batch, probabilities, strict=True):
            cells = table.source, classifier.classes_[row.argmax()]
            rows.writerow([*(inert_cell(str(cell)) for cell in cells), f"{row.max():.3f}"])
    _note(*notes)
    return not errors


def _usable(
    found: Iterable[Table | DataError], schema: Schema, errors: list[DataError]
) -> Iterator[Table]:
    for table in found:
        try:
            if isinstance(table, DataError):
                raise table
            schema.columns.frames(table)
        except DataError as error:
            errors.append(error)
            _note(f"error: {error}")
        else:
            yield table


def evaluate(path: Path, output: Path, methods: Sequence[str], options: dict[str, Any]) -> None:
    from gesturebook.recogniser import own_data

    _prepare(output, outputs.REPORT, methods)
    evaluation = own_data.evaluate(inspect(path, options), methods)
    write_text(output, evaluation.to_html())
    print(f"Protocol: {evaluation.protocol}\n{evaluation.scores.round(1).to_string(index=False)}")
    print(f"Recordings that look mislabelled: {len(evaluation.suspects)}\nWrote {output}")


def export(model: Path, output: Path) -> None:
    from gesturebook.recogniser import onnx_export

    files = Files.beside(output)
    for file, kind in zip(files, (outputs.GRAPH, outputs.GRAPH, outputs.ABOUT), strict=True):
        outputs.check_output(file, kind)
    difference = onnx_export.export(gesturebook.GestureClassifier.load(model), output)
    print(f"Wrote {files.clips} for clips, {files.stream} for streams, and {files.about}")
    print(f"The graphs and the model agree within {difference:.1g}")


def _prepare(output: Path, kind: str, methods: Sequence[str]) -> None:
    """Checks all that could otherwise fail after the training."""
    from gesturebook.recogniser.classifier import METHODS

    check_known(methods, METHODS, "method")
    outputs.check_output(output, kind)


def _note(*notes: object) -> None:
    for note in notes:
        print(note, file=sys.stderr)
