"""Made-up recordings of a user's sensor, for the tests of reading and repair."""

import numpy as np
import pandas as pd

import formats
from gesturebook.datasets.generated import waves
from gesturebook.recogniser.recordings.folder import read_folder

LABELS, AXES = ("push", "wave"), ["ax", "ay", "az"]
TAKES = [(label, number) for label in LABELS for number in range(4)]


def take(label, number, columns=AXES, frames=30):
    return pd.DataFrame((1 + waves(label, number, len(columns), frames)).round(4), columns=columns)


def csv(table, **options):
    return table.to_csv(**{"index": False, "lineterminator": "\n"} | options)


def write(folder, make=take, name="{label}/{number}.csv", **options):
    """A file for each take. `make` gives its table, or its text."""
    tables = {name.format(label=label, number=n): make(label, n) for label, n in TAKES}
    texts = {k: t if isinstance(t, str) else csv(t, **options) for k, t in tables.items()}
    return formats.write_folder(folder, texts)


def assert_reads_as_the_takes(path, columns=AXES, **options):
    folder = read_folder(path, **options)
    assert sorted(folder.data.y) == [label for label, _ in TAKES]
    for label, number in TAKES:
        expected = take(label, number, columns).to_numpy()
        own = [x for x, y in zip(folder.data.X, folder.data.y, strict=True) if y == label]
        assert any(x.shape == expected.shape and np.allclose(x, expected, atol=1e-4) for x in own)
    return folder
