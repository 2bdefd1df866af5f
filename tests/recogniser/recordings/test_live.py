import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from test_text_files import FRAMES, SAVED_FORMS, Trickle, live

import formats
from gesturebook.common.errors import DataError
from gesturebook.common.pieces import Piece, join
from gesturebook.common.spans import Span
from gesturebook.datasets.generated import waves
from gesturebook.recogniser.recordings.columns import Column, Columns
from gesturebook.recogniser.recordings.folder import read_folder
from gesturebook.recogniser.recordings.formats.dialect import MAX_LINE


def test_a_model_without_names_skips_the_time_column():
    assert live(SAVED_FORMS[0], Columns([Column(None, "channel", "")] * 2))[0].tolist() == FRAMES


def test_what_a_board_says_first_and_a_line_cut_in_two_are_passed_over():
    rows = "".join(f"{20 * i},{i % 3},{i % 5}\n" for i in range(40))
    frames, reports = live("boot:0x13 mode 2\nload 1344, room 16\n1,4\n" + rows, source=Trickle)
    assert (frames.tolist(), reports) == ([[i % 3, i % 5] for i in range(40)], [])


def test_malformed_rows_are_reported_and_keep_their_place():
    content = f"t,acc_x,acc_y\n0,1,2\n1,3\n2,x,4\n3,,\n{'9' * 3 * MAX_LINE}\n5,5,6\n"
    frames, reports = live(content)
    assert np.isnan(frames).all(1).tolist() == [False, True, True, True, True, False]
    assert sorted(reports) == [
        "pipe, line 3: expected 3 values, found 2",
        "pipe, line 4: 'x' in column 'acc_x' is not a finite number",
        f"pipe, line 6: longer than {MAX_LINE} characters",
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("acc_x,acc_z\n1,2\n", "lacks the column 'acc_y'"),
        ("1,2,3,4\n", "has 4 channels; expected 2"),
        ("1,2,24.5\n-1,3,24.5\n" * 20, "the one more is not a clock"),
        ("time,acc_x,acc_y\n3,1,1\n2,1,1\n1,1,1\n", "newest rows first"),
        ("time,acc_x,acc_y\n1,x,1\n2,x,1\n", "no row could be used"),
        ("", "no rows"),
    ],
    ids=range(6),
)
def test_input_that_can_never_fit_is_an_error(content, message):
    with pytest.raises(DataError, match=message):
        live(content)


def test_a_label_column_becomes_spans(tmp_path):
    labels = ["", "", "Wave", "wave", "REST", "?", "0", "wave", "push"]
    rows = [f"{i},{i or ''},{i or ''},{label}" for i, label in enumerate(labels)]
    formats.write_folder(tmp_path, {"a.csv": "\n".join(["time,x,y,Label", *rows])})
    own = read_folder(tmp_path, continuous=True, rest=["0"])
    assert own.mended[0].frames[:, 0].tolist() == list(range(1, 9))
    spans = own.mended[0].spans(own.recordings[0].spans)
    assert spans == [("Wave", 1, 3), (None, 4, 5), ("Wave", 6, 7), ("push", 7, 8)]


def test_labels_in_another_encoding_stay_apart_and_label_wins_over_activity(tmp_path):
    labels = ["", "вниз", "вниз", "", "верх", "верх", ""]
    rows = [f"idle,{np.sin(i):.2f},{label}" for i, label in enumerate(labels)]
    (tmp_path / "a.csv").write_bytes("\n".join(["activity,ax,label", *rows]).encode("cp1251"))
    own = read_folder(tmp_path, continuous=True)
    assert len({span.label for span in own.recordings[0].spans}) == 2
    assert "not in UTF-8" in own.notes[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [("x,y\n1,2\n", "no column named 'label'"), ("x,label\n1,0\n2,1\n", "with --rest")],
)
def test_recordings_that_cannot_teach_rest_are_refused(tmp_path, content, message):
    with pytest.raises(DataError, match=message):
        read_folder(formats.write_folder(tmp_path, {"a.csv": content}), continuous=True)


def recording(labels):
    clips = [waves(label, i, 4, 24) for i, label in enumerate(labels)]
    pieces = [Piece(x, Span(label, 0, len(x))) for x, label in zip(clips, labels, strict=True)]
    frames, spans = join(pieces, [30] * len(pieces), None, np.random.default_rng(0))
    table = pd.DataFrame(frames, columns=list("pqrs")).assign(label="")
    for label, start, end in spans:
        table.loc[start : end - 1, "label"] = label
    return table


def test_from_continuous_recordings_to_events_on_a_pipe_that_stays_open(tmp_path):
    recording("abcabcabcabc").to_csv(tmp_path / "session.csv")
    pd.DataFrame(waves("fidget", 0, 4, 60), columns=list("pqrs")).to_csv(tmp_path / "idle.csv")
    command = [sys.executable, "-m", "gesturebook"]
    training = ["train", "session.csv", "--continuous", "--idle", "idle.csv", "-o", "model"]
    assert b"a (4), b (4), c (4)" in subprocess.check_output(command + training, cwd=tmp_path)

    rows = recording("cb").drop(columns="label").to_csv().splitlines(keepends=True)
    rows[5] = "garbled\n"
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([*command, "stream", "model"], cwd=tmp_path, text=True, **pipes) as child:
        child.stdin.writelines(rows)
        child.stdin.flush()
        first = json.loads(child.stdout.readline())
        out, err = child.communicate()
    assert list(first) == ["label", "start", "end", "confidence"]
    assert [first["label"], json.loads(out)["label"]] == ["c", "b"]
    assert child.returncode == 0
    assert err == "stdin, line 6: expected 5 values, found 1\nstdin: repaired lost frames: 1\n"
