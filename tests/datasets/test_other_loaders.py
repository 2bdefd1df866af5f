import io

import numpy as np
import pytest
from scipy.io import savemat

import formats
from gesturebook.common.errors import DataError
from gesturebook.datasets import catalog, hand_gestures
from gesturebook.datasets.store import install


def mat(**variables):
    savemat(file := io.BytesIO(), variables)
    return file.getvalue()


def add(tmp_path, files, only=None):
    (source,) = install.add([formats.write_zip(tmp_path / "data.zip", files)], only)
    return catalog.load(source.name)


def dhg(trim="2 4"):
    take = "gesture_3/finger_2/subject_7/essai_1/skeleton_world.txt"
    return {
        "informations_troncage_sequences.txt": f"3 2 7 1 {trim}\n1 1 1 1 0 9\n",
        take: formats.rows(np.arange(8)[:, None] + np.zeros(66)),
    }


def acoustic(announced=2, channels=165):
    text = f"GestureName: c\nDuration(ms): 1\n\nVelocities: 1\n1,2\n\nRawData: {announced}\n"
    return {
        f"data6D/u001/{name}": text + formats.rows(np.ones((2, channels)), ",")
        for name in ("c0", "caret10")
    }


def test_sysu_frames_are_joint_by_joint(tmp_path, data_folder):
    world = np.arange(20)[:, None, None] + np.array([0.1, 0.2, 0.3])[:, None] + [0, 100]
    data = add(
        tmp_path,
        {
            f"SYSU3DAction/3DvideoNorm/{p}/sklWorld.mat": mat(SW=world)
            for p in ("LiLei/video12", "han/video1")
        },
    )
    assert data.clips[["subject", "label"]].values.tolist() == [
        ["han", "drinking"],
        ["lilei", "sweeping"],
    ]
    np.testing.assert_allclose(data.X[0][1, :4], [100.1, 100.2, 100.3, 101.1])


def test_dhg_is_trimmed_inclusively(tmp_path, data_folder):
    data = add(tmp_path, dhg())
    assert data.X[0][:, 0].tolist() == [2, 3, 4]
    assert data.clips.loc[0, "label28"] == "expand, hand"


def test_the_real_trim_list_covers_twenty_people(extras):
    takes = [
        take
        for _, take, _ in hand_gestures.read_index(
            extras / "informations_troncage_sequences.txt", 6
        )
    ]
    assert (len(takes), len({take[2] for take in takes})) == (2800, 20)


def test_acoustic_classes_that_are_prefixes_stay_apart(tmp_path, data_folder):
    assert add(tmp_path, acoustic()).y.tolist() == ["c", "caret"]


def test_inertial(tmp_path, data_folder):
    data = add(tmp_path, {"Inertial/a10_s2_t1_inertial.mat": mat(d_iner=np.ones((5, 6)))})
    assert data.clips.iloc[0].tolist() == ["s2/a10/t1", "action 10", "s2"]


def test_wii_is_added_only_by_name(tmp_path, data_folder):
    files = {"wii/Ann/stab/1.csv": "time,ax,ay\n0,1,2\n", "wii/Bo/chop/1.csv": "ay;ax\n2;1\n"}
    with pytest.raises(DataError, match="holds no file"):
        add(tmp_path, files)
    data = add(tmp_path, files, "wii")
    assert (data.y.tolist(), np.array(data.X).tolist()) == (["stab", "chop"], [[[1, 2]]] * 2)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a/video1/sklWorld.mat": mat(SW=np.ones((3, 20, 5)))}, "expected 20 x 3 x frames"),
        ({"a/video1/sklWorld.mat": mat(other=1)}, "no variable 'SW'"),
        ({"a/video1/sklWorld.mat": mat(SW=np.ones((20, 3, 5)))[:300]}, "not a readable MATLAB"),
        ({"a1_s1_t1_inertial.mat": mat(d_iner=np.full((5, 6), np.nan))}, "not a finite number"),
        (dhg("2 40"), "has 8 frames, but .* line 1 keeps 2 to 40"),
        (acoustic(announced=3), "line 7: 3 rows are announced, but 2 follow"),
        (acoustic(channels=66), "line 8: expected 165 numbers, found 66"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, data_folder, files, message):
    with pytest.raises(DataError, match=message):
        add(tmp_path, files)


def shrec21(labels):
    row = (np.arange(140) % 7 < 3) * np.arange(140)
    return {
        "training_set/annotations_revised_training.txt": labels,
        "training_set/sequences/7.txt": (";".join(map(str, row)) + ";\n") * 9,
    }


def test_shrec21_counts_from_one_and_keeps_only_positions(tmp_path, data_folder):
    data = add(tmp_path, shrec21("7;V;6;12;TAP;1;3; \r\n\n8;ONE;1;2;\n"))
    assert data.y.tolist() == ['[["tap", 0, 3], ["v", 5, 9]]']
    assert data.X[0][0, :7].tolist() == [0, 1, 2, 7, 8, 9, 14]


@pytest.mark.parametrize("labels", ["7;POINTING;1;3;", "7;V;1;", "7;V;x;3", "7;V;20;30", "7;V;5;2"])
def test_shrec21_names_the_line_of_a_bad_label(tmp_path, data_folder, labels):
    with pytest.raises(DataError, match="line 2"):
        add(tmp_path, shrec21(f"8;ONE;1;2;\n{labels}"))
