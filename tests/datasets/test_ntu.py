import contextlib
import re
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import formats
from gesturebook.common.errors import DataError, MissingDataError
from gesturebook.datasets import catalog, ntu
from gesturebook.datasets.store import install

A, B, GHOST = "72057594037931101", "72057594037931102", "72057594037931103"  # equal as floats
LIST = {
    "NTU_RGBD_samples_with_missing_skeletons.txt": "Two lines\nof prose\n\nS001C002P005R002A008\n"
}


def skeleton(frames, end="\n"):
    """Each frame is a list of (tracking id, x); the spine-mid is 0.5 further along x."""
    lines = [len(frames)]
    for bodies in frames:
        lines.append(len(bodies))
        for body, x in bodies:
            lines += [f"{body} 0 1 1 1 1 0 0.02 0.05 2", 25]
            lines += [f"{x + 0.5 * (joint == 1)} 1 3 2 1 1 5 0 0 0 0 2" for joint in range(25)]
    return "".join(f"{line}{end}" for line in lines)


QUIRKY = [
    [],
    [],
    [(B, 10)],
    [(GHOST, 50), (B, 10.5), (A, 1)],
    [(A, 3), (B, np.nan)],
    [(B, 11), (A, 7)],
    [(B, 11)],
]
PLAIN = skeleton([[(A, 0)], [(A, 1)]])


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_bodies_are_grouped_by_id_ordered_by_motion_and_centred(end):
    steps = ntu.parse(skeleton(QUIRKY, end).encode(), "file")
    assert steps[:, -1].tolist() == [1, 0, 1, 2, 0, 0, 1, 1]
    assert steps[:, 3].tolist() == [9, 0, 9.5, 49, 0, 0, 4, 4]
    assert (steps[:, 0] == steps[:, 3] - 0.5).all()
    assert not steps[:, [1, 2]].any()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PLAIN[:-200], "line 5.: the file ends within a body"),
        ("3" + PLAIN[1:], "line 57: the file ends where the number of bodies"),
        ("1" + PLAIN[1:], "line 30: more lines"),
        (PLAIN.replace("\n25\n", "\n20\n"), "line 3: expected a body's"),
        (PLAIN.replace("1.5 1 3", "1.5 x 3"), "line 34: 'x' is not"),
        (PLAIN[:-9], "line 57: expected 12 numbers, found 8"),
        (skeleton([[], [(A, np.nan)]]), "0 usable bodies"),
    ],
    ids=range(7),
)
def test_bad_files_are_refused_with_their_line(text, message):
    with pytest.raises(DataError, match=message):
        ntu.parse(text.encode(), "file")


@given(st.integers(0, len(PLAIN)), st.integers(0, 80), st.binary(max_size=3))
def test_damage_gives_finite_steps_or_a_data_error(at, cut, junk):
    with contextlib.suppress(DataError):
        assert np.isfinite(
            ntu.parse(PLAIN[:at].encode() + junk + PLAIN[at + cut :].encode(), "f")
        ).all()


def samples(text=PLAIN):
    names = (f"S001C00{c}P00{p}R001A00{a}" for c, p, a in product((1, 2), (1, 3), (1, 2, 3)))
    files = {f"{name}.skeleton": text for name in names} | {"S001C002P005R002A008.skeleton": "0\n"}
    return formats.under("nturgb+d_skeletons", files)


@pytest.mark.parametrize(
    ("write", "name"), [(formats.write_zip, "my.zip"), (formats.write_folder, "my")]
)
def test_the_zip_or_its_folder_is_read_in_place(tmp_path, data_folder, write, name):
    install.add([write(tmp_path / name, samples())])
    with pytest.raises(MissingDataError, match=r"missing_skeletons\.txt is missing"):
        catalog.load("ntu")
    install.add([formats.write_folder(tmp_path / "list", LIST)])
    data = catalog.load("ntu")
    assert (data.state, data.counts) == ("partial", "12 of 56,578 clips, 3 classes, 24 frames")
    assert data.clips.iloc[3].tolist() == ["S001C001P003R001A001", "drink", "p003", "test", "test"]
    assert not [*data_folder.glob("ntu/[sl]*")]

    (tmp_path / name).rename(tmp_path / f"moved-{name}")
    assert "is gone" in catalog.status(data.source)[1]
    install.add([tmp_path / f"moved-{name}"])
    assert catalog.load("ntu").fingerprint == data.fingerprint


def test_symbolic_links_of_an_earlier_release_are_read_and_replaced(tmp_path, data_folder):
    packed = formats.write_zip(tmp_path / "my.zip", samples())
    install.add([packed, formats.write_folder(tmp_path / "list", LIST)])
    (key,) = catalog.linked_files(data_folder / "ntu")
    (data_folder / "ntu" / catalog.LINKS).unlink()
    (data_folder / "ntu" / key).symlink_to(packed)
    assert len(catalog.load("ntu").X) == 12
    (tmp_path / "elsewhere").mkdir()
    install.add([packed.rename(tmp_path / "elsewhere/my.zip")])
    assert len(catalog.load("ntu").X) == 12


def test_the_lists_older_name_is_known_and_a_body_of_zeros_is_absent(tmp_path, data_folder):
    text = skeleton([[(A, 1)], [(A, 7)], [(A, 2)]])
    zeroed = re.sub(r"(?m)^7\.\d 1 3 ", "0 0 0 ", text)
    older = {"samples_with_missing_skeletons.txt": "S001C002P005R002A008\n"}
    install.add([formats.write_zip(tmp_path / "my.zip", samples(zeroed) | older)])
    assert {len(x) for x in catalog.load("ntu").X} == {2}


def test_an_error_in_a_zip_names_both_files(tmp_path, data_folder):
    with pytest.raises(
        DataError, match=r"my\.zip: nturgb\+d_skeletons/S001C001P001R001A001\.skeleton, line"
    ):
        install.add([formats.write_zip(tmp_path / "my.zip", samples(PLAIN[:-9]) | LIST)])
    assert not (data_folder / "ntu").exists()


def test_parallel_reading_gives_the_same_clips(tmp_path, monkeypatch):
    formats.write_zip(tmp_path / "linked-a.zip", samples(skeleton(QUIRKY)))
    files = catalog.find_files(ntu.SOURCE, formats.write_folder(tmp_path, LIST))
    serial = ntu.read(files)
    monkeypatch.setattr(ntu, "_FILES_A_TASK", 2)
    np.testing.assert_equal(
        [vars(clip) for clip in ntu.read(files)], [vars(clip) for clip in serial]
    )


def test_a_full_count_with_the_wrong_split_is_refused():
    with pytest.raises(DataError, match="not the published 16,487"):
        ntu.check_splits(ntu.generate(), "folder")
    assert len(ntu.CLASSES) == len(set(ntu.CLASSES)) == 60
