"""SHREC'21: uncut recordings of a hand, with the revised labels of 17 classes.

A recording's label is the JSON list of its spans, and the column `split` has the contest's split.
"""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from gesturebook.common.errors import DataError, MissingDataError
from gesturebook.common.pieces import Piece, join
from gesturebook.common.spans import Span
from gesturebook.datasets.base import Clip, Route, Source, github_mirror
from gesturebook.datasets.generated import motion
from gesturebook.datasets.skeletons import HAND_20
from gesturebook.datasets.text import parse_number, read_lines, read_numbers

ROWS_A_MINUTE = 50 * 60
CLASSES = (
    *("one", "two", "three", "four", "ok", "menu", "left", "right", "circle", "v", "cross"),
    *("grab", "pinch", "tap", "deny", "knob", "expand"),
)
_LABELS = {
    "train": "training_set/annotations_revised_training.txt",
    "test": "test_set/annotations_revised.txt",
}
# Two slips in the labels: by recording, class and the frame as written, the frame that is meant.
_SLIPS = {("64", "tap", 162): 1162, ("155", "v", 595): 495}


def read(files: Mapping[str, Path]) -> list[Clip]:
    clips = []
    for split, key in _LABELS.items():
        folder = key.partition("/")[0]
        if key not in files and any(name.startswith(folder) for name in files):
            raise MissingDataError(f"{key} is missing")
        for line, name, spans in _read_labels(files[key]) if key in files else ():
            if path := files.get(f"{folder}/sequences/{name}.txt"):
                # Each joint's position is followed by a quaternion.
                frames = read_numbers(path, 140).reshape(-1, 20, 7)[..., :3].reshape(-1, 60)
                spans = [span._replace(end=min(span.end, len(frames))) for span in spans]
                if not all(0 <= span.start < span.end for span in spans):
                    cause = f"a gesture does not lie in the {len(frames)} frames of {path.name}"
                    raise DataError(files[key], cause, line)
                clips.append(Clip(name.zfill(3), json.dumps(spans), "", frames, {"split": split}))
    return clips


def _read_labels(path: Path) -> Iterator[tuple[int, str, list[Span]]]:
    """The file counts frames from 1, and includes a gesture's last."""
    for number, line in enumerate(read_lines(path), 1):
        if not line.strip():
            continue
        name, *fields = (field.strip() for field in line.lower().strip(" ;\t\r").split(";"))
        if len(fields) % 3 or not set(fields[::3]) <= set(CLASSES):
            raise DataError(path, "expected an id, then a class, start and end a gesture", number)
        spans = []
        for label, *bounds in zip(fields[::3], fields[1::3], fields[2::3], strict=True):
            written = [int(parse_number(text, path, number)) for text in bounds]
            first, last = (_SLIPS.get((name, label, frame), frame) for frame in written)
            spans.append(Span(label, first - 1, last))
        yield number, name, sorted(spans, key=lambda span: span.start)


def generate() -> list[Clip]:
    clips, random = [], np.random.default_rng(0)
    for take in range(6):
        gestures = {
            str(c): motion(HAND_20, c, f"s{take}", take) for c in random.permutation(CLASSES[:5])
        }
        pieces = [Piece(x, Span(label, 0, len(x))) for label, x in gestures.items()]
        frames, spans = join(pieces, [12] * len(pieces), 3, random)
        split = {"split": "test" if take > 3 else "train"}
        clips.append(Clip(f"{take:03}", json.dumps(spans), "", frames, split))
    return clips


_MAKERS = "https://github.com/univr-VIPS/Shrec21"
_COMMIT = "d2a182c8b60e9c9a547b946799ea950e3b5a34bf"
SOURCE = Source(
    name="shrec21",
    title="SHREC'21",
    credit="Caputo et al., 2021",
    homepage=_MAKERS,
    pattern=r"(training|test)_set/(sequences/\d+|annotations_revised(_training)?)\.txt",
    read=read,
    generate=generate,
    n_clips=180,
    fingerprint="b36f61c2a2ba9028",
    routes=(
        Route([f"{_MAKERS}/raw/{_COMMIT}/{part}_set.zip" for part in ("training", "test")]),
        github_mirror("Virt0Z/UE_Vision", "d134751bde671784a23dde2cb1742be6475d48a5", ""),
    ),
    skeleton=HAND_20,
    uncut=True,
)
