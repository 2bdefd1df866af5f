"""What `gesturebook train`, `predict`, `evaluate` and `export` do. Notes go to stderr."""

import csv
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from gesturebook.classifier import METHODS, GestureClassifier
from gesturebook.datasets.folder import Folder, read_folder, recordings_in
from gesturebook.datasets.recordings import SUFFIXES, Channels, read_recording
from gesturebook.errors import DataError, GesturebookError
from gesturebook.files import inert_cell, write_text
from gesturebook.suite.parameters import check_known

_FILES_AT_ONCE = 256


def train(path: Path, output: Path, method: str, n_people: int, seed: int, skip_bad: bool) -> None:
    folder = _prepare(path, output, [method], n_people, skip_bad)
    started = time.monotonic()
    classifier = GestureClassifier(
        method,
        point_dim="auto",
        n_people=n_people,
        channel_names=folder.channels.names,
        random_state=seed,
    )
    try:
        classifier.fit(folder.data.X, folder.data.y)
    except ValueError as error:
        raise DataError(path, str(error)) from error
    classifier.save(output)
    chosen = ", ".join(f"{name}: {value}" for name, value in classifier.chosen_.items())
    print(f"Trained {method} in {time.monotonic() - started:.1f} s ({chosen})\nWrote {output}")


def predict(model: Path, paths: Sequence[Path]) -> bool:
    """Returns whether every file could be read; one that cannot stops no other."""
    classifier = GestureClassifier.load(model)
    channels = Channels(classifier.n_features_in_, classifier.channel_names_)
    files = [
        file
        for path in paths
        for file in (list(recordings_in(path)) if path.is_dir() else []) or [path]
    ]
    rows, all_read = csv.writer(sys.stdout, lineterminator="\n"), True
    rows.writerow(["file", "label", "confidence"])
    for start in range(0, len(files), _FILES_AT_ONCE):
        clips = []
        for file in files[start : start + _FILES_AT_ONCE]:
            try:
                frames, note = channels.frames(read_recording(file))
            except DataError as error:
                print(f"error: {error}", file=sys.stderr)
                all_read = False
                continue
            clips.append((file, frames))
            if note:
                print(f"{file}: {note}", file=sys.stderr)
        if clips:
            for (file, _), row in zip(
                clips, classifier.predict_proba([x for _, x in clips]), strict=True
            ):
                label = classifier.classes_[row.argmax()]
                rows.writerow([inert_cell(str(file)), inert_cell(str(label)), f"{row.max():.3f}"])
    return all_read


def evaluate(
    path: Path, output: Path, methods: Sequence[str], n_people: int, skip_bad: bool
) -> None:
    from gesturebook.evaluation import own_data

    evaluation = own_data.evaluate(
        _prepare(path, output, methods, n_people, skip_bad), methods, n_people
    )
    write_text(output, evaluation.to_html())
    print(f"Protocol: {evaluation.protocol}\n{evaluation.scores.round(1).to_string(index=False)}")
    print(f"Recordings that look mislabelled: {len(evaluation.suspects)}\nWrote {output}")


def export(model: Path, output: Path) -> None:
    from gesturebook import onnx_export

    _check_output(output)
    if output.resolve() == model.resolve():
        raise DataError(output, "this is the model itself; choose another name")
    difference = onnx_export.export(GestureClassifier.load(model), output)
    lengths = ", ".join(map(str, onnx_export.CHECKED_LENGTHS))
    print(f"Wrote {output}; its probabilities agree within {difference:.1g} at {lengths} frames")


def _check_output(output: Path) -> None:
    if output.is_dir():
        raise DataError(output, "is a folder; give a file name")
    if output.exists() and output.suffix.lower() in SUFFIXES:
        raise DataError(output, "looks like a recording, and is not overwritten")


def _prepare(
    path: Path, output: Path, methods: Sequence[str], n_people: int, skip_bad: bool
) -> Folder:
    """Reads the folder, having checked all else that could fail after the training."""
    check_known(methods, METHODS, "method")
    _check_output(output)
    output.parent.mkdir(parents=True, exist_ok=True)
    folder = read_folder(path, skip_bad)
    if folder.channels.count % n_people:
        raise GesturebookError(
            f"{folder.channels.count} channels cannot be shared by {n_people} people"
        )
    for note in folder.notes:
        print(note, file=sys.stderr)
    data = folder.data
    print(
        f"{len(data.X)} recordings, {len(set(data.y))} classes, {folder.channels.count} channels",
        flush=True,
    )
    return folder
