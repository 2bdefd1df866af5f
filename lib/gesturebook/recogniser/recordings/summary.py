"""What was understood of a user's recordings, in a few lines."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from gesturebook.recogniser.recordings.columns import BY_CONTENT
from gesturebook.recogniser.recordings.names import coordinates, is_rest, some
from gesturebook.recogniser.recordings.schema import rates

if TYPE_CHECKING:
    from gesturebook.recogniser.recordings.folder import Folder

_SHOWN = 12


def summary(folder: "Folder") -> str:
    lines = [*_recordings(folder), ("Rate", _rate(folder)), *_columns(folder)]
    return "\n".join(f"{title + ':' * bool(title):12}{text}" for title, text in lines)


def _recordings(folder: "Folder") -> Iterator[tuple[str, str]]:
    recordings = folder.recordings
    spans = [span for recording in recordings for span in recording.spans if span.label]
    lengths = np.array([span.end - span.start for span in spans])
    classes = Counter(span.label for span in spans)
    people = Counter(recording.person for recording in recordings if recording.person)
    yield "Recordings", f"{len(recordings)}, as {folder.layout}"
    yield "Classes", f"{len(classes)}: {_counts(classes, 100)}"
    if resting := [label for label in sorted(classes) if is_rest(label)]:
        yield "Rest", f"{some(resting)}, which a stream passes over"
    yield "People", f"{len(people)}: {_counts(people, _SHOWN)}" if people else "not named"
    yield "Lengths", f"{lengths.min()} to {lengths.max()} rows, usually {np.median(lengths):.0f}"


def _counts(counts: Counter[str], most: int) -> str:
    return some([f"{name} ({count})" for name, count in sorted(counts.items())], most)


def _rate(folder: "Folder") -> str:
    schema = folder.schema
    if schema.rate is None:
        return "unknown"
    if folder.options.rate:
        return f"{schema.rate:.4g} rows a second, by --rate"
    tables = [recording.table for recording in folder.recordings]
    found = rates(schema.columns, tables[:: max(1, len(tables) // 200)])
    source = (
        "the files" if schema.columns.time is None else schema.columns.title(schema.columns.time)
    )
    uneven = f"; but from {min(found):.4g} to {max(found):.4g}" * (max(found) > 1.5 * min(found))
    return f"{schema.rate:.4g} rows a second, by {source}{uneven}"


def _columns(folder: "Folder") -> Iterator[tuple[str, str]]:
    columns = folder.schema.columns
    used: dict[str, list[str]] = {}
    dropped: dict[str, list[str]] = {}
    for i, (_, role, reason) in enumerate(columns.each):
        if role == "time":
            reason = "the clock, which orders the rows"
        elif role == "dropped" and reason in BY_CONTENT:
            reason += "; --columns can keep it"
        (used if role == "channel" else dropped).setdefault(reason, []).append(columns.title(i))
    yield "Channels", str(len(columns.channels))
    for heading, groups in (("Used", used), ("Dropped", dropped)):
        for i, (reason, names) in enumerate(groups.items()):
            yield heading * (not i), f"{some(names, _SHOWN)} ({reason})"
    yield "Points", _points(folder)


def _points(folder: "Folder") -> str:
    points, said = folder.schema.points, folder.options.points
    if points:
        found = f"{len(points.order) // points.dim} in {points.dim}-D"
        return (
            found
            if said
            else f"{found}, unless training finds that worse; --points or --no-points decides"
        )
    if said is None and folder.schema.columns.names is None:
        return "not assumed, as the columns have no names; --points says that they are coordinates"
    if said is None and coordinates(folder.schema.titles):
        return "no, as not all channels are coordinates; --ignore can drop the others"
    return "no"
