import contextlib
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import formats
from formats import AMC, ASF, BVH
from gesturebook.common.errors import DataError
from gesturebook.recogniser.recordings.folder import read_folder
from gesturebook.recogniser.recordings.formats import json_files, read_file
from takes import AXES, TAKES, assert_reads_as_the_takes, take, write

TS = "# about\n@problemName a\n@classLabel true 1 2\n@data\n1,2,?:4,5,6:1\n7,8:9,1:2\n"


def read(folder, name, content):
    return read_file(formats.write_folder(folder, {name: content}) / name)


def edge_impulse(label, number):
    sensors = [{"name": name, "units": "m/s2"} for name in AXES]
    values = take(label, number).to_numpy().tolist()
    payload = {"interval_ms": 16, "sensors": sensors, "values": values}
    return json.dumps({"protected": {"ver": "v1"}, "signature": "0" * 64, "payload": payload})


def test_edge_impulse(tmp_path):
    write(tmp_path / "a", edge_impulse, "training/{label}.{number}.json.x{number}.json")
    assert assert_reads_as_the_takes(tmp_path / "a").schema.rate == 62.5
    files = [
        {"path": f"{label[::-1]}{i}.json", "label": {"type": "label", "label": label}}
        for label, i in TAKES
    ]
    texts = {file["path"]: edge_impulse(*own) for file, own in zip(files, TAKES, strict=True)}
    formats.write_folder(tmp_path / "b", texts | {"info.labels": json.dumps({"files": files})})
    assert_reads_as_the_takes(tmp_path / "b")


def person(points):
    with_confidence = np.column_stack([points, points.any(1)])
    return {"pose_keypoints_2d": with_confidence.ravel().tolist(), "face_keypoints_2d": []}


@pytest.mark.parametrize("name", ["{0}/{1}/v_{2:012}", "{0}/video{1}_{2:012}"])
def test_openpose(tmp_path, name):
    columns = [f"c{i}" for i in range(36)]
    for label, number in TAKES:
        for i, pose in enumerate(take(label, number, columns).to_numpy().reshape(-1, 18, 2)):
            bystander = (pose + 500) * (np.arange(18) < 9)[:, None]
            people = [person(pose), person(bystander)][:: 1 if i % 2 else -1]
            file = name.format(label, number, i) + "_keypoints.json"
            formats.write_folder(tmp_path, {file: json.dumps({"version": 1.3, "people": people})})
    folder = assert_reads_as_the_takes(tmp_path, columns)
    assert folder.schema.columns.names[2:6] == [
        "neck_x",
        "neck_y",
        "right_shoulder_x",
        "right_shoulder_y",
    ]
    assert "--people" in folder.notes[0]


def test_openpose_frames_without_anybody_and_joints_without_confidence_are_lost(tmp_path):
    frames = [[person(np.array([[1.0, 2], [0, 0]]))], []]
    files = {f"{i}.json": json.dumps({"people": people}) for i, people in enumerate(frames)}
    table = json_files.read_openpose(
        tmp_path, sorted(formats.write_folder(tmp_path, files).iterdir()), 1
    )
    assert np.isnan(table.values).tolist() == [[False, False, True, True], [True] * 4]


def test_uea(tmp_path):
    first, second = read(tmp_path, "a.ts", TS)
    np.testing.assert_array_equal(first.values, [[1, 4], [2, 5], [np.nan, 6]])
    assert (first.label, second.label, len(second)) == ("1", "2", 2)
    stamped = (
        "@timeStamps true\n@classLabel false\n@data\n(2007-01-01 00:00,1.5),(2007-01-01 00:01,2)"
    )
    assert read(tmp_path, "b.ts", stamped)[0].values.tolist() == [[1.5], [2]]
    lines = [
        ":".join([*(",".join(map(str, c)) for c in take(*own).to_numpy().T), own[0]])
        for own in TAKES
    ]
    (tmp_path / "all.ts").write_text("@classLabel true push wave\n@data\n" + "\n".join(lines))
    assert_reads_as_the_takes(tmp_path / "all.ts")


def test_arrays_and_motion_capture_are_points(tmp_path):
    np.save(tmp_path / "a.npy", np.ones((5, 4, 3), int))
    files = {"b.bvh": BVH, "walk/ann_1.amc": AMC, "ann.asf": ASF, "walk/bob.asf": "other"}
    formats.write_folder(tmp_path, files)
    last = [read_file(tmp_path / n)[0].names[-1] for n in ("a.npy", "b.bvh", "walk/ann_1.amc")]
    assert last == ["joint3_z", "foot_end_z", "hand_z"]
    (table,) = read(tmp_path, "c.bvh", BVH.replace("Frames: 1", "Frames: 2"))
    assert (table.rate, table.notes) == (100, ("has 1 frames, though its header says 2",))


@pytest.mark.parametrize(
    "names",
    [
        ("02_01.amc", "01.asf"),
        ("HDM_bk_walk.amc", "HDM_bd.asf"),
        ("bob_1.amc", "ann.asf", "ann_1.amc"),
    ],
)
def test_another_persons_skeleton_is_refused(tmp_path, names):
    formats.write_folder(tmp_path, {name: ASF if "asf" in name else AMC for name in names})
    with pytest.raises(DataError, match=f"only {names[1]}"):
        read_file(tmp_path / names[0])


def test_a_lone_skeleton_is_taken_with_a_note(tmp_path):
    (tmp_path / "actor.asf").write_text(ASF)
    assert "actor.asf" in read(tmp_path, "walk.amc", AMC)[0].notes[0]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xlsx", "1,2\n3,4\n", r"a \.xlsx file cannot be read"),
        ("a.cbor", "1,2\n3,4\n", r"a \.cbor file cannot be read"),
        ("a.json", "[[1, 2], [3, 4]]", "only that of Edge Impulse and OpenPose"),
        ("a.json", '{"payload": {\n"values": [1,}', "line 2: not valid JSON"),
        ("a.json", '{"payload": {"values": [1]}}', "'sensors' is missing"),
        ("a.json", '{"people": []}', "give the folder"),
        ("a.ts", "const a = 1;", "no recordings follow"),
        ("a.ts", TS.replace("5,6", "5"), "line 5: expected channels of one length"),
        ("a.ts", TS.replace("8", "x"), "line 6: could not convert"),
        ("a.parquet", "1,2\n3,4\n", "not a Parquet file"),
        ("a.npy", "1,2\n3,4\n", r"not a \.npy array"),
    ],
    ids=range(11),
)
def test_other_content_is_refused_by_name(tmp_path, name, content, message):
    with pytest.raises(DataError, match=message):
        read(tmp_path, name, content)


def test_files_of_other_formats_are_never_passed_over_in_silence(tmp_path):
    write(tmp_path / "a", name="{label}/{number}.xlsx")
    with pytest.raises(DataError, match=r"only 8 like push/0\.xlsx"):
        read_folder(tmp_path / "a")
    assert "8 like push/0.xlsx" in read_folder(write(tmp_path / "a")).notes[0]


def test_a_pickle_in_an_array_file_is_refused(tmp_path):
    np.save(tmp_path / "a.npy", np.array([{}, {}]))
    with pytest.raises(DataError, match=r"not a \.npy array of numbers"):
        read_file(tmp_path / "a.npy")


def damaged(text):
    cuts = st.tuples(
        st.integers(0, len(text)), st.integers(0, 9), st.text('0e,:[]{}"?\n', max_size=3)
    )
    return cuts.map(lambda cut: text[: cut[0]] + cut[2] + text[cut[0] + cut[1] :])


@given(
    damaged(TS),
    damaged('{"payload":{"interval_ms":1,"sensors":[{"name":"a"}],"values":[[1],[2]]}}'),
    damaged(json.dumps({"people": [person(np.ones((2, 2)))]})),
)
def test_damage_gives_tables_or_a_data_error(tmp_path, ts, impulse, pose):
    (tmp_path / "0.json").write_text(pose)
    for reader in (
        lambda: read(tmp_path, "a.ts", ts),
        lambda: read(tmp_path, "a.json", impulse),
        lambda: [json_files.read_openpose(tmp_path, [tmp_path / "0.json"], 1)],
    ):
        with contextlib.suppress(DataError):
            assert all(t.values.ndim == 2 and not np.isinf(t.values).any() for t in reader())
