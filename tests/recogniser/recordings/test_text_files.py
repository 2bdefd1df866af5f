import contextlib
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import formats
from gesturebook.common.errors import DataError
from gesturebook.recogniser.recordings.columns import Column, Columns
from gesturebook.recogniser.recordings.formats import delimited, read_file
from gesturebook.recogniser.recordings.judging import judge
from gesturebook.recogniser.recordings.live import read_live
from gesturebook.recogniser.recordings.sources import reader

COLUMNS = Columns([Column("acc_x", "channel", ""), Column("acc_y", "channel", "")])
FRAMES = [[1.5, -2], [2.5, 4], [0.25, 6]]
SAVED_FORMS = [
    "time,acc_x,acc_y\n0,1.5,-2\n1,2.5,4\n2,.25,6\n",
    "\ufeffAcc Y;ACC.X;Time (s)\r\n-2;1,5;0\r\n4;2,5;1\r\n6;0,25;2",
    "My wave, take 3\n\nt\tacc_x\tacc_y\n\n0\t1.5\t-2\n\t\t\n1\t2.5\t4\n2\t0.25\t6\n\n",
    ',acc_x,acc_y,label,note,\n0,"1.5",-2,3,ok,\n1,2.5,4,3,,\n2,2.5e-1,+6,3,end,\n',
    "# logged\nwhen,acc_x,acc_y\n[iso],[g],[g]\n10:00,1.5,-2\n# a\n10:01,2.5,4\n10:02,.25,6",
    "# acc_y acc_x\n-2   1.5\n 4   2.5\n 6  0.25\n",
    "time,acc_x,acc_y\n#DIV/0!,1.5,-2\n#N/A,2.5,4\n2,.25,6\n",
    "1.5,-2\n2.5,4\n0.25,6\n",
    "0.0,1.5,-2\n0.1,2.5,4\n0.2,0.25,6\n",
    '"sep=\t"\nStamp\tAcc_X\tAcc_Y\t\nms\tm/(s^2)\tdeg/s\t\n0\t1.5\t-2\t\n9\t2.5\t4\t\n18\t.25\t6\t\n',
    "Rate,100,\nDevice,one,\ntime,acc_x,acc_y\n0,1.5,-2\n1,2.5,4\n2,.25,6\n",
    "c_x:7,acc_y:1\nacc_x:1.5,acc_y:-2\nacc_x:2.5,acc_y:4\nacc_x:0.25,acc_y:6\n",
    "acc_y = -2\tacc_x = 1.5\nacc_y = 4\tacc_x = 2.5\nacc_y = 6\tacc_x = .25\n",
    '{"acc_x": 1.5, "acc_y": -2}\n{"acc_x": 2.5, "acc_y": 4}\n{"acc_x": 0.25, "acc_y": 6}\n',
    "10:00:00.010 -> acc_x,acc_y\n10:00:00.010 -> 1.5,-2\n10:00:00.043 -> 2.5,4\n"
    "10:00:00.043 -> .25,6\n",
    "(1.5, -2)\n(2.5, 4)\n(0.25, 6)\n",
    "time,acc_x,acc_y,label\n-,-,-,\n0,1.5,-2,\n1,2.5,4,\n2,.25,6,a\n",
    "IMU,1.5,-2\nIMU,2.5,4\nIMU,.25,6\n",
    "1700000000,1.5,-2\n1700000000,2.5,4\n1700000000,.25,6\n",
    "7\n1.5,-2\n2.5,4\n0.25,6\n",
    "who,what,where,acc_x,acc_y\na,b,c,1.5,-2\na,b,c,2.5,4\na,b,c,.25,6\n",
]


def table(folder, content):
    return read_file(formats.write_folder(folder, {"take.csv": content}) / "take.csv")[0]


class Trickle(io.BytesIO):
    def read1(self, _):
        return self.read(3)


def live(content, columns=COLUMNS, source=io.BytesIO):
    reports = []
    content = content.encode() if isinstance(content, str) else content
    chunks = list(read_live(reader(source(content)), "pipe", columns, reports.append))
    return np.concatenate([rows.values for rows in chunks]), list(map(str, reports))


@pytest.mark.parametrize("content", SAVED_FORMS, ids=range(len(SAVED_FORMS)))
def test_however_it_is_saved_a_file_and_a_pipe_give_the_same_frames(tmp_path, content):
    assert COLUMNS.frames(table(tmp_path, content))[0].tolist() == FRAMES
    for source in (io.BytesIO, Trickle):
        frames, reports = live(content, source=source)
        assert (frames.tolist(), reports) == (FRAMES, [])


@pytest.mark.parametrize(
    "times", [["2", "0", "1"], ["31/12/24 9:59:59,9", "31/12/24 9:59:59,7", "31/12/24 9:59:59,8"]]
)
def test_the_clock_orders_the_rows(tmp_path, times):
    for order in ([0, 1, 2], [0, 2, 1]):  # out of turn, and the newest first
        rows = [f"{times[i]};{x};{y}\n" for i, (x, y) in enumerate([FRAMES[2], *FRAMES[:2]])]
        content = "time;acc_x;acc_y\n" + "".join(rows[i] for i in order)
        assert COLUMNS.frames(table(tmp_path, content))[0].tolist() == FRAMES


def test_a_clock_that_wraps_round_keeps_the_order(tmp_path):
    rows = [f"{(65530 + i) % 65536},{i},1\n" for i in range(20)]
    frames, _ = COLUMNS.frames(table(tmp_path, "time,acc_x,acc_y\n" + "".join(rows)))
    assert frames[:, 0].tolist() == list(range(20))


def test_names_on_two_rows_are_joined(tmp_path):
    content = "parts,nose,nose,tail,\ncoords,x,y,x,y\n0,1,2,3,4\n"
    assert table(tmp_path, content).names[1:] == ["nose_x", "nose_y", "tail_x", "tail_y"]


def test_a_last_line_that_is_cut_short_is_passed_over_with_a_note(tmp_path):
    read = table(tmp_path, SAVED_FORMS[0] + "3,1.")
    assert (len(read), read.notes) == (3, ("its last line, 5, is cut short and was passed over",))


def test_so_is_a_total(tmp_path):
    read = table(tmp_path, SAVED_FORMS[0] + "Total,4.25,8\n")
    assert (len(read), len(read.notes)) == (3, 1)


def test_a_long_file_is_the_same_in_blocks(tmp_path, monkeypatch):
    content = "acc_x,label\n" + "1,\n" * 5 + "\n" + "2,7\n" * 5 + "3,go\n" * 5
    whole = table(tmp_path, content)
    monkeypatch.setattr(delimited, "_CELLS_AT_ONCE", 8)
    blocks = table(tmp_path, content)
    assert blocks.cells(1).tolist() == whole.cells(1).tolist() == [""] * 5 + ["7"] * 5 + ["go"] * 5
    assert blocks.sections.tolist() == whole.sections.tolist() == [0] * 5 + [1] * 10


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("acc_x,acc_z\n1,2\n", "lacks the column 'acc_y'"),
        ("acc_x,acc_y\n1,2\n3,oops\n4,5\n", "line 3: 'oops' in column 'acc_y' is not a finite"),
        ("acc_x,acc_y\n3,oops\n1,2\n4,5\n", "line 2: 'oops'"),
        ("acc_x,acc_y\n1,2\n3,inf\n", "line 3: 'inf' .* not a finite"),
        ("acc_x,acc_y\n1,2\n1,2\n3,4,5\n", "line 4: expected 2 values, found 3"),
        ("acc_x,acc_y,z\n1,2,3\n1,2\n1,2,3\n", "line 3: expected 3 values, found 2"),
        ("acc_x;acc_y\n1,234;2\n", "line 2: '1,234' .* decimal or a thousands"),
        ("time,acc_x,acc_y\n1,,\n2,,\n", "every row is blank"),
        ("acc_x,acc_y,Acc X\n1,2,3\n", "two columns are named 'acc_x'"),
        ("acc_x,acc_y\n", "no rows of numbers"),
        ("1,2,3,4\n", "has 4 channels; expected 2"),
        ("1,2,9\n-1,3,9\n2,1,9\n0,0,9\n", "has 3 channels; expected 2, and the one more is not"),
        ("acc_x,acc_y\n1,2\n".encode("utf-16"), "not UTF-8"),
    ],
    ids=range(13),
)
def test_bad_files_name_the_cause(tmp_path, content, message):
    with pytest.raises(DataError, match=message):
        COLUMNS.frames(table(tmp_path, content))


@given(
    arrays(float, st.tuples(st.integers(1, 9), st.integers(1, 5)), elements=st.floats(-1e5, 1e5)),
    st.sampled_from([",", ", ", ";", "\t", " ", "|"]),
    st.sampled_from(["\n", "\r\n", "\n\n"]),
)
def test_any_table_comes_back(tmp_path, values, separator, end):
    names = [f"c{i}" for i in range(values.shape[1])]
    read = table(tmp_path, separator.join(names) + end + formats.rows(values, separator, end))
    assert read.names == names
    np.testing.assert_allclose(read.values, values, rtol=1e-5)


@given(st.one_of(st.binary(), st.text('012.e-,;:"# \t\nxt')))
def test_any_bytes_give_frames_or_a_data_error(tmp_path, content):
    with contextlib.suppress(DataError):
        read = table(tmp_path, content)
        assert not np.isinf(judge([read], ["a"]).frames(read)[0]).any()
    with contextlib.suppress(DataError):
        frames, _ = live(content)
        assert frames.shape[1] == 2
        assert not np.isinf(frames).any()
