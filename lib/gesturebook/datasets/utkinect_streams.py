"""UT-Kinect's twenty recordings, uncut. A recording's label is the JSON list of its spans."""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from gesturebook.common.pieces import Piece, join
from gesturebook.common.settings import data_folder
from gesturebook.common.spans import Span
from gesturebook.datasets import catalog, utkinect
from gesturebook.datasets.base import Clip, Dataset

# The frame numbers step by 2 for each of the Kinect's 30 frames a second, and most frames have no
# row. The recordings' 15,318 rows span 67,264 numbers, which makes 13.7 rows a second.
ROWS_A_MINUTE = 15_318 / (67_264 / (2 * 30 * 60))


def uncut(clips: Dataset) -> Dataset:
    """The recordings that UT-Kinect's `clips` come from. Generated clips are joined instead."""
    if clips.generated:
        recordings = _joined(clips)
    else:
        recordings = _read(catalog.find_files(clips.source, data_folder() / clips.source.name))
    # Any fingerprint that cannot match keeps a partial or altered set from counting as complete.
    source = replace(
        clips.source, n_clips=20, uncut=True, fingerprint=None if clips.complete else ""
    )
    return Dataset.from_clips(source, recordings, clips.generated)


def _read(files: Mapping[str, Path]) -> list[Clip]:
    bounds = defaultdict(list)
    for _, name, label, first, last in utkinect.read_spans(files["actionlabel.txt"]):
        bounds[name].append((label, first, last))
    recordings = []
    for name, own in bounds.items():
        if file := files.get(f"joints_{name}.txt"):
            numbers, frames = utkinect.read_recording(file)
            spans = {
                label: Span(label, int((numbers < first).sum()), int((numbers <= last).sum()))
                for label, first, last in own
            }
            listed = list(spans.values())
            if name == "s10_e02" and spans.keys() == set(utkinect.CLASSES) - {"carry"}:
                listed.append(Span(None, spans["pickUp"].end, spans["throw"].start))
            listed.sort(key=lambda span: span.start)
            recordings.append(Clip(name, json.dumps(listed), name[:3], frames))
    return recordings


def _joined(clips: Dataset) -> list[Clip]:
    pieces, random = defaultdict(list), np.random.default_rng(0)
    for name, label, x in zip(clips.column("id"), clips.y.tolist(), clips.X, strict=True):
        pieces[str(name).partition("/")[0]].append(Piece(x, Span(label, 0, len(x))))
    streams = {name: join(own, [12] * len(own), 3, random) for name, own in pieces.items()}
    return [Clip(name, json.dumps(spans), name[:3], x) for name, (x, spans) in streams.items()]
