import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from gesturebook import read_folder
from gesturebook.common.errors import DataError, GesturebookError
from gesturebook.recogniser import commands
from takes import AXES, csv

RANDOM = np.random.default_rng(0)


def session(turns, takes=3, rate=50):
    """A second of rest, and then each take of a second with such a rest after it."""
    time = np.linspace(0, 1, rate)[:, None]
    rest, move = 0 * time * [1, 1, 1], np.sin(np.pi * turns * time) * [1, 2, 3]
    frames = np.concatenate([rest, *[move, rest] * takes]) + np.array([0, 0, 9.8])
    table = pd.DataFrame(frames + RANDOM.normal(0, 0.02, frames.shape), columns=AXES).round(3)
    return table.assign(millis=table.index * 1000 // rate)


def record(folder, label, text, **options):
    (folder / "rows.txt").write_text(text)
    settings = {"baud": 9600, "count": None, "pause": 0.6, "rate": None} | options
    commands.record(folder / "takes", label, folder / "rows.txt", **settings)
    return [len(pd.read_csv(path)) for path in sorted(folder.glob(f"takes/{label}/*"))]


@pytest.mark.parametrize("rate", [25, 200])
def test_takes_are_cut_at_the_pauses_and_none_is_overwritten(tmp_path, rate):
    assert record(tmp_path, "a", csv(session(2, rate=rate))) == pytest.approx([rate] * 3, rel=0.25)
    assert len(record(tmp_path, "a", csv(session(2, rate=rate)), count=2)) == 5


def test_a_source_that_is_silent_at_rest_is_cut_by_its_clock(tmp_path):
    table = session(2, takes=4)
    kept = table[(table.index < 50) | (table.index // 50 % 2 == 1)]
    assert len(record(tmp_path, "a", csv(kept))) == 4


def test_stillness_and_bad_labels_save_nothing(tmp_path):
    with pytest.raises(DataError, match="nothing was saved"):
        record(tmp_path, "a", csv(session(0)))
    with pytest.raises(GesturebookError, match="cannot be the name"):
        record(tmp_path, "../a", csv(session(2)))
    assert [path.name for path in tmp_path.iterdir()] == ["rows.txt"]


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_from_a_serial_port_to_a_folder_that_train_reads(tmp_path):
    for label, turns in (("push", 1), ("shake", 6)):
        board, port = os.openpty()
        command = ["record", tmp_path, os.ttyname(port), "--label", label, "--count", "3"]
        with subprocess.Popen(
            [sys.executable, "-m", "gesturebook", *command], stderr=subprocess.PIPE
        ) as child:
            assert child.stderr.readline().startswith(b"Hold still")
            text = "booting 1.2\r\n" + csv(session(turns), lineterminator="\r\n")
            for line in text.encode().splitlines(keepends=True):
                os.write(board, line)
            assert child.wait(60) == 0
        os.close(board), os.close(port)
    folder = read_folder(tmp_path)
    assert folder.data.y.tolist() == ["push"] * 3 + ["shake"] * 3
    assert (folder.schema.columns.names, folder.schema.rate) == (AXES, pytest.approx(50))
