import shutil
import unicodedata

import numpy as np
import pandas as pd
import pytest

import formats
from gesturebook.common.errors import DataError, GesturebookError
from gesturebook.recogniser.recordings.folder import read_folder
from gesturebook.recogniser.recordings.more import read_more
from takes import AXES, LABELS, TAKES, assert_reads_as_the_takes, csv, take, write

POINTS = [f"hand_{point}_{axis}" for point in range(2) for axis in "xyz"]


def assert_used_as_trained(path, columns=AXES, **options):
    """`predict` must find the recordings that `train` did."""
    folder = assert_reads_as_the_takes(path, columns, **options)
    again = [folder.schema.mend(table).frames for table in read_more(path, folder.schema, 1, [])]
    assert sorted(x.tolist() for x in again) == sorted(m.frames.tolist() for m in folder.mended)
    return folder


@pytest.mark.parametrize(
    ("name", "people"),
    [
        ("{label}/{number}.csv", 1),
        ("ann{number}/{label}/a.TXT", 4),
        ("{label}/subject{number}/a.csv", 4),
        ("user_{number}/{label}.csv", 4),
        ("subj{number}/{label}.emg.csv", 4),
        ("{label}.{number}.csv", 1),
        ("{label}_2024-05-0{number}_10-00.csv", 1),
        ("{label} ({number}).csv", 1),
        ("training/{label}{number}.csv", 1),
        ("train/{label}/{number}.csv", 1),
        ("{label}/take{number}/data.csv", 1),
        ("{label}/{label} on day {number}/data.csv", 1),
        ("{label}/{number}/Accelerometer.csv", 1),
    ],
)
def test_folders_and_names_give_labels_and_people(tmp_path, name, people):
    folder = assert_used_as_trained(write(tmp_path, name=name))
    assert folder.data.clips["subject"].nunique() == people


@pytest.mark.parametrize(
    ("name", "stem"), [("{}.csv", "sign"), ("{}/a.csv", "user"), ("ann/{}/a.csv", "")]
)
def test_classes_may_be_numbered(tmp_path, name, stem):
    labels = [f"{stem}{i}" for i in range(3)]
    formats.write_folder(tmp_path, {name.format(label): csv(take(label, 0)) for label in labels})
    assert read_folder(tmp_path).data.y.tolist() == labels


def test_where_the_folders_cannot_tell_a_note_names_the_option(tmp_path):
    write(tmp_path, name="{label}/{number}/data.csv")
    assert "--layout label/take" in read_folder(tmp_path).notes[0]
    assert_reads_as_the_takes(tmp_path, layout="label/take")
    with pytest.raises(DataError, match="does not lie as --layout label says"):
        read_folder(tmp_path, layout="label")
    with pytest.raises(GesturebookError, match="--layout names each level"):
        read_folder(tmp_path, layout="gesture/x")


@pytest.mark.parametrize(
    "marker", ["\n", ",,\n", "\n-,-,-\n", "next take\n", "# 2\n", "take,2\n", "ax,ay,az\n"]
)
@pytest.mark.parametrize("name", ["{}.csv", "{0}/{0}.csv"])
def test_repetitions_are_parted_by_blank_or_marker_rows(tmp_path, marker, name):
    takes = {label: [csv(take(label, i), header=False) for i in range(4)] for label in LABELS}
    files = {name.format(label): "ax,ay,az\n" + marker.join(own) for label, own in takes.items()}
    folder = assert_used_as_trained(formats.write_folder(tmp_path, files))
    assert folder.data.column("id")[1].endswith("push.csv#2")
    assert len(read_folder(tmp_path, split=False).recordings) == 2


@pytest.mark.parametrize("column", ["time", "rep"])
def test_or_by_a_clock_that_starts_again_or_an_id(tmp_path, column):
    def marked(label, i):
        table = take(label, i)
        return table.assign(**{column: table.index / 50 if column == "time" else i})

    files = {f"{k}.csv": csv(pd.concat([marked(k, i) for i in range(4)])) for k in LABELS}
    assert_used_as_trained(formats.write_folder(tmp_path, files))


@pytest.mark.parametrize("places", [[15], [3, 9, 24], range(1, 25)], ids=["one", "some", "all"])
def test_blank_rows_within_a_recording_part_nothing(tmp_path, places):
    def with_blank_rows(label, number):
        lines = csv(take(label, number)).splitlines(keepends=True)
        return "".join(line + "\n" * (i in places) for i, line in enumerate(lines))

    folder = assert_used_as_trained(write(tmp_path, with_blank_rows))
    assert "--split" in folder.notes[0]


def long_table(**columns):
    parts = (
        take(label, i).assign(**{name: value(label, i) for name, value in columns.items()})
        for label, i in TAKES
    )
    return pd.concat(parts)


@pytest.mark.parametrize(
    "columns",
    [
        {"recording_id": lambda label, i: TAKES.index((label, i)), "label": lambda label, i: label},
        {"Gesture": lambda label, i: label, "trial": lambda label, i: i},
        {"geste": lambda label, i: label, "prise": lambda label, i: TAKES.index((label, i))},
        {"subject": lambda label, i: f"p{i}", "class": lambda label, i: label},
    ],
    ids=["id", "trials start again", "other names", "people"],
)
def test_one_long_table(tmp_path, columns):
    path = formats.write_folder(tmp_path, {"all.csv": csv(long_table(**columns))}) / "all.csv"
    folder = assert_used_as_trained(path)
    assert folder.data.clips["subject"].nunique() == (4 if "subject" in columns else 1)
    long_table(**columns).to_parquet(tmp_path / "all.parquet")
    assert_used_as_trained(tmp_path / "all.parquet")


def test_a_long_table_whose_recordings_are_mixed_needs_its_columns_named(tmp_path):
    table = long_table(a=lambda label, i: label, b=lambda label, i: i).sort_index(kind="stable")
    path = formats.write_folder(tmp_path, {"all.csv": csv(table.sample(frac=1, random_state=0))})
    with pytest.raises(DataError, match="--label-column"):
        read_folder(path / "all.csv")
    (path / "all.csv").write_text(csv(table))
    assert_used_as_trained(path / "all.csv", label_column="a", recording_column="b")


def test_one_that_was_sorted_by_time_does_not_if_its_id_is_named_so(tmp_path):
    table = long_table(label=lambda label, i: label, trial=lambda label, i: i)
    (tmp_path / "all.csv").write_text(csv(table.sort_index(kind="stable")))
    assert_used_as_trained(tmp_path / "all.csv")


def test_a_table_with_rest_is_pointed_to_continuous(tmp_path):
    table = long_table(label=lambda label, i: label * (i % 2))
    with pytest.raises(DataError, match=r"line 2: this row has no label; .* --continuous"):
        read_folder(formats.write_folder(tmp_path, {"a.csv": csv(table)}) / "a.csv")


def landmark_rows(label, number):
    points = take(label, number, POINTS).to_numpy().reshape(-1, 3)
    frame, index = np.divmod(np.arange(len(points)), 2)
    about = {"frame": frame, "row_id": [f"r{i}" for i in range(len(points))], "type": "hand"}
    return pd.DataFrame(about | {"landmark_index": index} | dict(zip("xyz", points.T, strict=True)))


@pytest.mark.parametrize(
    "change",
    [
        lambda table: table,
        lambda table: table.sort_values(["landmark_index", "frame"]),
        lambda table: table.drop(columns="frame"),
        lambda table: table.rename(columns={"frame": "Bild", "landmark_index": "Punkt"}),
    ],
    ids=["by frame", "by landmark", "no frames", "other names"],
)
def test_a_row_for_each_landmark(tmp_path, change):
    folder = assert_used_as_trained(write(tmp_path, lambda *t: change(landmark_rows(*t))), POINTS)
    assert folder.schema.columns.names == POINTS


def test_landmarks_that_a_file_does_not_list_are_absent(tmp_path):
    def hands(label, number):
        right = landmark_rows(label, number).assign(type="right")
        return right if label == "push" else pd.concat([right, right.assign(type="left")])

    folder = read_folder(write(tmp_path, hands))
    assert [np.isnan(m.frames).all(0).sum() for m in folder.mended] == [6] * 4 + [0] * 4


@pytest.mark.parametrize("name", ["{}/{}", "ann/{}/take_{}"])
@pytest.mark.parametrize("shape", [(6,), (2, 3)])
def test_an_array_for_each_frame(tmp_path, name, shape):
    for label, number in TAKES:
        (folder := tmp_path / name.format(label, number)).mkdir(parents=True)
        for i, frame in enumerate(take(label, number, POINTS).to_numpy()):
            np.save(folder / f"{i}.npy", frame.reshape(shape))
    schema = assert_used_as_trained(tmp_path, POINTS).schema
    assert len(list(read_more(folder, schema, 1, []))) == 1


@pytest.mark.parametrize("channels", [1, 3])
def test_arrays_of_one_length_in_numbered_classes_are_still_recordings(tmp_path, channels):
    for label, number in TAKES:
        (folder := tmp_path / "ann" / f"g{LABELS.index(label)}").mkdir(parents=True, exist_ok=True)
        np.save(
            folder / f"{number}.npy",
            take(label, number, frames=90).to_numpy()[:60, :channels].squeeze(),
        )
    assert [x.shape for x in read_folder(tmp_path).data.X] == [(60, channels)] * 8


@pytest.mark.parametrize("name", ["{}/{}", "{}-2024-05-0{}_10-00-00"])
def test_a_file_for_each_sensor_is_joined_by_time(tmp_path, name):
    for label, number in TAKES:
        table = take(label, number, list("abcxyz"))
        table.insert(0, "time", 1.7e18 + 2e7 * table.index)
        slower = table.iloc[[0, -1]].assign(x=[0, 1.0]).set_index("time")[["x"]]
        files = {
            "Accelerometer.csv": csv(table[["time", "x", "y", "z"]]),
            "Gyroscope.csv": csv(
                slower.reindex(table["time"]).interpolate()[::-1].iloc[[0, 9, -1]], index=True
            ),
            "Metadata.csv": "version,device\n3,phone 5\n",
            "Location.csv": "time,latitude\n",
        }
        formats.write_folder(tmp_path / name.format(label, number), files)
    folder = read_folder(tmp_path, columns=["acc*", "gyro*"])
    assert folder.data.y.tolist() == [label for label, _ in TAKES]
    assert folder.schema.rate == pytest.approx(50, rel=1e-3)
    expected = take("push", 0, list("abcxyz"))[["x", "y", "z"]].assign(
        g=lambda t: t.index / t.index[-1]
    )
    np.testing.assert_allclose(folder.data.X[0], expected, atol=1e-3)
    assert len(list(read_more(tmp_path / name.format("wave", 0), folder.schema, 1, []))) == 1


@pytest.mark.parametrize("name", ["{}/{}_{}.csv", "{}_{}_{}.csv", "{0}/take{1}/{0} {1} {2}.csv"])
def test_or_the_sensors_are_in_the_files_names(tmp_path, name):
    columns = [f"{sensor}_{axis}" for sensor in ("acc", "gyro") for axis in "xyz"]
    for label, number in TAKES:
        for sensor in ("acc", "gyro"):
            table = take(label, number, columns).filter(like=sensor).set_axis(list("xyz"), axis=1)
            formats.write_folder(tmp_path, {name.format(label, number, sensor): csv(table)})
    assert assert_used_as_trained(tmp_path, columns).schema.columns.names == columns


def test_litter_and_other_spellings_of_a_label_change_nothing(tmp_path):
    write(tmp_path, name="p{number}/{label}é/a.csv")
    (tmp_path / "p1/waveé").rename(tmp_path / "p1" / unicodedata.normalize("NFD", "waveé"))
    (tmp_path / "p3/waveé").rename(tmp_path / "p3/WaveÉ")
    litter = ["index.csv", "p1/README.txt", "p1/pushé/._a.csv", ".git/a/b.csv", "p1/info.json"]
    formats.write_folder(tmp_path, dict.fromkeys(litter, "x"))
    (tmp_path / "p1/.up").symlink_to(tmp_path)
    assert sorted(read_folder(tmp_path).data.y) == ["pushé"] * 4 + ["waveé"] * 4


def test_bad_files_stop_the_reading_unless_set_aside_and_never_empty_a_class(tmp_path):
    (write(tmp_path) / "wave/1.csv").write_text("junk")
    with pytest.raises(GesturebookError, match=r"(?s)1 of 8 recordings.*1\.csv: found no rows"):
        read_folder(tmp_path)
    own = read_folder(tmp_path, skip_bad=True)
    assert (len(own.data.X), len(own.notes)) == (7, 1)
    for path in tmp_path.glob("wave/*"):
        path.write_text("junk")
    with pytest.raises(DataError, match="'wave' has no usable recording"):
        read_folder(tmp_path, skip_bad=True)


def test_other_layouts_are_explained(tmp_path):
    write(tmp_path, name="ann/{label}/take{number}.csv")
    with pytest.raises(DataError, match="only numbered"):
        read_folder(tmp_path / "ann/wave")
    shutil.copy(tmp_path / "ann/wave/take1.csv", tmp_path / "ann")
    with pytest.raises(DataError, match="another depth"):
        read_folder(tmp_path)
    with pytest.raises(DataError, match="--layout"):
        read_folder(write(tmp_path / "deep", name="a/b/{label}/{number}.csv"))
