import contextlib
import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import formats
from gesturebook.common import settings
from gesturebook.common.errors import DataError, MissingDataError
from gesturebook.datasets import catalog, text, utkinect
from gesturebook.datasets.utkinect_streams import ROWS_A_MINUTE


def test_utkinect_bounds_are_frame_numbers_and_repeats_keep_the_first(data_folder):
    formats.write_folder(data_folder / "utkinect", formats.utkinect())
    data = catalog.load("utkinect")
    assert {y: x[:, 0].tolist() for x, y in zip(data.X, data.y, strict=True)} == {
        "walk": [0, 1, 3],
        "sitDown": [3, 4, 5],
    }
    assert data.state == "partial"
    assert data.counts.startswith("2 of 199 clips")


def test_utkinect_labels_are_mended_only_where_wrong(tmp_path):
    path = tmp_path / "labels"
    path.write_text("s03_e01\npush: 2556 3600\ns09_e01\npush: 3200 3390\ns09_e02\npush: 2556 3390")
    spans = [span[3:] for span in utkinect.read_spans(path)]
    assert spans == [(3556, 3600), (3200, 3316), (2556, 3390)]


def test_sbu_is_in_metres(data_folder):
    formats.write_folder(data_folder / "sbu" / "any" / "depth", formats.sbu())
    data = catalog.load("sbu")
    assert data.y.tolist() == ["approaching", "punching"] * 2
    np.testing.assert_allclose(data.X[0][0], [0.64, 0.48, 0.32] * 30, rtol=1e-6)


def test_shrec_has_both_labellings_and_the_split(data_folder):
    formats.write_folder(data_folder / "shrec17", formats.shrec17())
    assert catalog.load("shrec17").clips[["label", "label28", "split"]].values.tolist() == [
        ["grab", "grab, finger", "train"],
        ["grab", "grab, hand", "test"],
        ["shake", "shake, hand", "train"],
    ]


@pytest.mark.parametrize(
    ("name", "file", "content", "message"),
    [
        (
            "sbu",
            "s01s02/01/001/skeleton_pos.txt",
            "\n1,2,3",
            "line 2: expected 91 numbers, found 3",
        ),
        (
            "sbu",
            "s01s02/01/001/skeleton_pos.txt",
            "nan," * 90 + "1",
            "line 1: 'nan' is not a finite",
        ),
        ("sbu", "s01s02/01/001/skeleton_pos.txt", " \n", "pos.txt, line 1: .* found none"),
        ("utkinect", "actionLabel.txt", "s01_e01\nfly: 1 2", "actionLabel.txt, line 2: expected"),
        ("utkinect", "actionLabel.txt", "s01_e01\nwalk: 1 2", "line 2: .* no frame from 1 to 2"),
        ("shrec17", "test_gestures.txt", "1 2 1 1 1 2 9", "has 3 frames, but .* line 1 says 9"),
        ("shrec17", "test_gestures.txt", "1 1 2 1 1 1 4", "line 1: .* also listed for training"),
        ("shrec17", "test_gestures.txt", "15 1 2 1 1 1 4", "line 1: expected a gesture from 1"),
    ],
)
def test_malformed_files_name_the_place_and_cause(data_folder, name, file, content, message):
    formats.write_folder(data_folder / name, getattr(formats, name)() | {file: content})
    with pytest.raises(DataError, match=message):
        catalog.load(name)
    assert catalog.status(catalog.SOURCES[name])[0] == "damaged"


def test_a_missing_dataset_says_how_to_get_it(data_folder):
    with pytest.raises(MissingDataError, match="gesturebook data download sbu"):
        catalog.load("sbu")


def test_the_cache_serves_until_a_file_changes(data_folder, monkeypatch):
    home = formats.write_folder(data_folder / "sbu", formats.sbu())
    first = catalog.load("sbu").fingerprint
    with monkeypatch.context() as patch:
        patch.delattr("numpy.loadtxt")
        assert catalog.load("sbu").fingerprint == first
    formats.write_folder(home, formats.sbu(["s01s02"], value=0.75))
    assert catalog.load("sbu").fingerprint != first


def test_clips_in_use_reach_workers_after_the_cache_is_rebuilt(data_folder):
    formats.write_folder(data_folder / "sbu", formats.sbu())
    in_use = catalog.load("sbu").X
    next(data_folder.rglob("skeleton_pos.txt")).unlink()
    assert len(catalog.load("sbu").X) == 3
    assert len(pickle.loads(pickle.dumps(in_use))) == 4


def test_a_damaged_cache_is_rebuilt(data_folder):
    formats.write_folder(data_folder / "sbu", formats.sbu())
    first = catalog.load("sbu").fingerprint
    (cached,) = data_folder.glob("sbu/.cache/*.f32")
    cached.write_bytes(bytes(400))
    assert catalog.load("sbu").fingerprint == first


def test_the_right_count_with_other_content_is_not_complete(data_folder):
    formats.write_folder(data_folder / "sbu", formats.sbu())
    source = replace(catalog.SOURCES["sbu"], n_clips=4)
    assert catalog.status(source)[0] == "altered"
    source = replace(source, fingerprint=catalog.load("sbu").fingerprint)
    assert catalog.status(source)[0] == "complete"


@given(
    arrays(float, st.tuples(st.integers(1, 5), st.just(3)), elements=st.floats(-1e6, 1e6)),
    st.sampled_from([" ", "\t", ",", ", ", ";"]),
    st.sampled_from(["\n", "\r\n", " \n\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig"]),
)
def test_numbers_survive_any_spelling(tmp_path, values, separator, end, encoding):
    (tmp_path / "rows").write_bytes(formats.rows(values, separator, end).encode(encoding))
    np.testing.assert_allclose(text.read_numbers(tmp_path / "rows", 3), values, rtol=1e-5)


@given(st.one_of(st.binary(), st.text("0123456789.e-, \nsna_:walk").map(str.encode)))
def test_any_bytes_give_numbers_or_a_data_error(tmp_path, content):
    (tmp_path / "rows").write_bytes(content)
    with contextlib.suppress(DataError):
        assert np.isfinite(text.read_numbers(tmp_path / "rows", 2)).all()
    with contextlib.suppress(DataError):
        assert all(len(span) == 5 for span in utkinect.read_spans(tmp_path / "rows"))


@pytest.mark.parametrize("name", catalog.SOURCES)
def test_generated_data_is_marked_and_repeatable(name):
    data = catalog.generate(name)
    assert data.state == "generated"
    assert data.fingerprint == catalog.generate(name).fingerprint
    assert data.clips["id"].is_unique


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("utkinect", "199 of 199 clips, 10 classes, 5,866 frames"),
        ("sbu", "282 of 282 clips, 8 classes, 6,822 frames"),
        ("shrec17", "2,800 of 2,800 clips, 14 classes, 164,969 frames"),
        ("acoustic", "1,987 of 1,987 clips, 18 classes, 50,109 frames"),
        ("inertial", "861 of 861 clips, 27 classes, 155,638 frames"),
        ("shrec21", "180 of 180 recordings, 17 classes, 320,427 frames"),
    ],
)
def test_real_data_is_complete(real, name, counts):
    data = real(name)
    assert (data.state, data.counts) == ("complete", counts)


def test_utkinects_rate_follows_from_its_frame_numbers(real):
    source = real("utkinect").source
    files = catalog.find_files(source, settings.data_folder() / "utkinect")
    numbers = [utkinect.read_recording(p)[0] for name, p in files.items() if "joints" in name]
    assert min(np.diff(n).min() for n in numbers) == 2  # for one frame of the Kinect's 30 a second
    minutes = sum(n[-1] - n[0] for n in numbers) / 2 / 30 / 60
    assert sum(map(len, numbers)) / minutes == pytest.approx(ROWS_A_MINUTE)
