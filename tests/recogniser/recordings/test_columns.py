import numpy as np
import pytest

from gesturebook.common.errors import DataError
from gesturebook.recogniser.recordings.folder import read_folder
from gesturebook.recogniser.recordings.names import find_points
from takes import AXES, LABELS, assert_reads_as_the_takes, take, write

RANDOM = np.random.default_rng(0)
# Each would give the class away. `start` is when the take began, and `code` its class.
LEAKS = {
    "SampleTimeFine": lambda n, start, code: 1e8 * start + 16667 * np.arange(n),
    "Zeit": lambda n, start, code: start + RANDOM.uniform(0.001, 0.05, n).cumsum(),
    "bursts": lambda n, start, code: 1000 * start + 30 * (np.arange(n) // 4),
    "jitters": lambda n, start, code: 99 * start + (RANDOM.random(n) - 0.05).cumsum(),
    "wraps": lambda n, start, code: (240 + start + np.arange(n)) % 256,
    "секунды": lambda n, start, code: np.floor(start + np.arange(n) / 50 + 0.3 * (start % 3)),
    "battery": lambda n, start, code: 99 - start - (np.arange(n) > 20),
    "geste": lambda n, start, code: np.full(n, code),
    "prise": lambda n, start, code: np.full(n, start),
    "marker": lambda n, start, code: (code + 1) * (abs(np.arange(n) - n / 2) < 8),
    "delta_time": lambda n, start, code: RANDOM.normal(0.02 + code, 0.001, n),
}


def with_column(name, values, first=False):
    def make(label, number):
        table, code = take(label, number), LABELS.index(label)
        table.insert(0 if first else 3, name, values(len(table), 4 * code + number, code))
        return table

    return make


@pytest.mark.parametrize("name", LEAKS)
def test_a_clock_label_or_id_is_no_feature_whatever_its_name(tmp_path, name):
    folder = assert_reads_as_the_takes(write(tmp_path, with_column(name, LEAKS[name])))
    assert folder.schema.columns.names == AXES
    assert name.casefold() in str(folder).partition("Dropped:")[2]


@pytest.mark.parametrize("first", [True, False])
@pytest.mark.parametrize("name", ["SampleTimeFine", "wraps", "geste"])
def test_nor_without_a_header(tmp_path, name, first):
    assert_reads_as_the_takes(write(tmp_path, with_column(name, LEAKS[name], first), header=False))


@pytest.mark.parametrize("name", ["index", "t", "activity", "button"])
def test_a_measurement_is_one_whatever_its_name(tmp_path, name):
    def values(n, start, code):
        return code * (np.arange(n) % 20 > 9) if name == "button" else RANDOM.normal(size=n)

    folder = read_folder(write(tmp_path, with_column(name, values)))
    assert folder.schema.columns.names == [*AXES, name]


def test_a_coordinate_may_only_rise(tmp_path):
    def stroke(label, number):
        table = take(label, number, ["x", "y"])
        return table.assign(x=np.arange(len(table)))

    assert read_folder(write(tmp_path, stroke)).schema.columns.names == ["x", "y"]


def test_poses_that_never_move_are_kept(tmp_path):
    folder = read_folder(write(tmp_path, lambda *t: take(*t).iloc[[0] * 9].assign(n=range(9))))
    assert folder.schema.columns.names == AXES


@pytest.mark.parametrize(
    ("name", "step", "rate"),
    [("time_ms", 20, 50), ("Time (s)", 0.01, 100), ("zeit", 1e7, 100), ("frame", 2, None)],
)
def test_the_rate_is_kept(tmp_path, name, step, rate):
    folder = read_folder(write(tmp_path, with_column(name, lambda n, *_: step * np.arange(n))))
    assert folder.schema.rate == (rate and pytest.approx(rate))


def test_the_newest_row_may_come_first(tmp_path):
    timed = with_column("Zeit", LEAKS["SampleTimeFine"])
    assert_reads_as_the_takes(write(tmp_path, lambda *t: timed(*t)[::-1]))


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ({"columns": ["AX", "geste"]}, ["ax", "geste"]),
        ({"columns": ["2-3"]}, ["ay", "az"]),
        ({"columns": ["a*"], "ignore": ["ay"]}, ["ax", "az"]),
    ],
)
def test_options_decide(tmp_path, options, names):
    write(tmp_path, with_column("geste", LEAKS["geste"]))
    assert read_folder(tmp_path, **options).schema.columns.names == names
    with pytest.raises(DataError, match="has no column 'aw'; it has ax, ay, az, geste"):
        read_folder(tmp_path, ignore=["aw"])


def test_a_trackers_confidences_leave_the_points_alone(tmp_path):
    names = [f"{axis}{point}" for point in (1, 2) for axis in "xyzv"]
    write(tmp_path, lambda *t: take(*t, names))
    assert read_folder(tmp_path).schema.points.order == list(range(6))
    assert read_folder(tmp_path, points=False).schema.points is None


@pytest.mark.parametrize("dim", [2, 3])
def test_points_without_names_show_their_dimension(tmp_path, dim):
    places = np.tile([10, 40, 90][:dim], 6 // dim)
    write(tmp_path, lambda *t: take(*t, list("abcdef")) + places, header=False)
    assert read_folder(tmp_path, points=True).schema.points.dim == dim
    with pytest.raises(DataError, match="cannot all be points"):
        read_folder(tmp_path, points=True, ignore=["1"])


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("lefthandx lefthandy righthandx righthandy", (2, [0, 1, 2, 3], [(0, 1)])),
        ("x0 x1 y0 y1 z0 z1", (3, [0, 2, 4, 1, 3, 5], None)),
        ("z y x", (3, [2, 1, 0], None)),
        ("acc_x acc_y acc_z", None),
        ("ax ay az gx gy gz", None),
        ("hand_x hand_y hand_z pressure", None),
        ("hand_x hand_y foot_x", None),
    ],
)
def test_points_are_read_from_names(names, expected):
    points = find_points(names.split())
    assert (points and (points.dim, points.order, points.mirror_pairs)) == expected
