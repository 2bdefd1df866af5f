import contextlib
import tarfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import formats
from formats import AMC, ASF, BVH
from gesturebook.common import settings
from gesturebook.common.errors import DataError, DataWarning
from gesturebook.common.geometry import euler
from gesturebook.datasets import catalog, hdm05
from gesturebook.datasets.amc import read_amc
from gesturebook.datasets.asf import read_asf
from gesturebook.datasets.bvh import read_bvh
from gesturebook.datasets.store import install


def acclaim(folder, asf=ASF, amc=AMC):
    formats.write_folder(folder, {"a.asf": asf, "a.amc": amc})
    return read_amc(folder / "a.amc", read_asf(folder / "a.asf"))


def bvh(folder, text=BVH):
    return read_bvh(formats.write_folder(folder, {"a.bvh": text}) / "a.bvh")


@pytest.mark.parametrize("axes", ["xyz", "zxy", "xz", "y"])
def test_euler_angles_agree_with_scipy(axes):
    angles = np.random.default_rng(0).normal(size=(5, len(axes)))
    np.testing.assert_allclose(
        euler(axes, angles), Rotation.from_euler(axes, angles).as_matrix(), atol=1e-12
    )


@pytest.mark.parametrize(
    "spell", [str, str.upper, lambda text: text.replace("\n", " \r\n# note\r\n")]
)
def test_a_bone_turns_about_its_own_axis(tmp_path, spell):
    # The arm's own x is the world's y, so a quarter turn takes it from +x to -z.
    expected = [[[2, 0, 0], [2, 0, -4], [2, 2, -4]], [[0, 0, 0], [0, 4, 0], [-2, 4, 0]]]
    np.testing.assert_allclose(
        acclaim(tmp_path, spell(ASF), spell(AMC)).positions, expected, atol=1e-12
    )


def test_radians(tmp_path):
    amc = AMC.replace("DEGREES", "RADIANS").replace("90", str(np.pi / 2))
    np.testing.assert_allclose(acclaim(tmp_path, amc=amc).positions, acclaim(tmp_path).positions)


def test_bvh_with_mixed_orders_and_channel_counts(tmp_path):
    # Hip Rz Rx: y -> z. Knee Rx Ry: x -> y. Foot Ry: z -> x.
    motion = bvh(tmp_path)
    assert motion.skeleton.names == ["hip", "knee", "foot", "foot_end"]
    np.testing.assert_allclose(
        motion.positions[0], [[5, 0, 0], [5, 0, 1], [5, 0, 3], [5, 0, 4]], atol=1e-12
    )


@pytest.mark.parametrize(
    ("asf", "amc", "message"),
    [
        (ASF.replace("root arm", "hand arm"), AMC, "a.asf, line 24: .* cycle"),
        (ASF.replace("arm hand", "arm root"), AMC, "a.asf, line 24: .* cycle"),
        (ASF.replace("arm hand", "arm paw"), AMC, "a.asf, line 24: unknown bone 'paw'"),
        (ASF.partition("  arm hand")[0], AMC, "a.asf, line 15: .* leaves out 'hand'"),
        (ASF.partition("  dof")[0], AMC, "a.asf, line 12: .* without a :hierarchy"),
        (ASF.replace("dof rx", "dof l"), AMC, "a.asf, line 13: .* can move only by"),
        (ASF, AMC.replace("arm 0", "leg 0"), "a.amc, line 6: unknown bone 'leg'"),
        (ASF, AMC.partition("root 0")[0], "a.amc, line 5: this frame lacks 'root'"),
        (ASF, AMC[:-6], "a.amc, line 7: expected 6 numbers, found 4"),
        (ASF, AMC.replace("arm 90", "arm nan"), "a.amc, line 4: 'nan' is not a finite"),
        (ASF, AMC.replace("\n2\n", "\n7\n"), "a.amc, line 5: frame 7 follows frame 1"),
    ],
    ids=range(11),
)
def test_bad_acclaim_files_name_file_and_line(tmp_path, asf, amc, message):
    with pytest.raises(DataError, match=message):
        acclaim(tmp_path, asf, amc)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BVH[:150], "line 9: the file ends before"),
        (BVH[:-8], "line 24: expected 15 numbers, found 12"),
        (BVH.replace("JOINT foot", "JOINT knee"), "line 10: the joint 'knee' is named twice"),
        (BVH.replace("9 9 9", "9 9"), "line 12: expected 3 numbers"),
    ],
    ids=range(4),
)
def test_bad_bvh_files_name_the_line(tmp_path, text, message):
    with pytest.raises(DataError, match=message):
        bvh(tmp_path, text)


def test_bvh_names_may_have_spaces_and_a_wrong_count_of_frames_is_noted(tmp_path):
    text = BVH.replace("hip", "Bip Pelvis").replace("knee", "Bip L Leg").replace("s: 1", "s: 0")
    with pytest.warns(DataWarning, match="has 1 frames, though its header says 0"):
        motion = bvh(tmp_path, text)
    assert motion.skeleton.names[:2] == ["Bip Pelvis", "Bip L Leg"]


def test_the_roots_orientation_turns_the_whole_motion(tmp_path):
    turned = acclaim(tmp_path, ASF.replace(" axis XYZ", " axis XYZ\n orientation 0 0 90"))
    x, y, z = acclaim(tmp_path).positions.T
    np.testing.assert_allclose(turned.positions, np.array([-y, x, z]).T, atol=1e-12)


def damaged(text):
    spliced = st.tuples(
        st.integers(0, len(text)), st.integers(0, 40), st.text("0e.-{}: \nx", max_size=4)
    )
    return spliced.map(lambda cut: text[: cut[0]] + cut[2] + text[cut[0] + cut[1] :])


@given(damaged(ASF), damaged(AMC), damaged(BVH))
def test_damage_gives_positions_or_a_data_error(tmp_path, asf, amc, text):
    for read in (
        lambda: acclaim(tmp_path, asf),
        lambda: acclaim(tmp_path, amc=amc),
        lambda: bvh(tmp_path, text),
    ):
        with contextlib.suppress(DataError):
            assert np.isfinite(read().positions).all()


@pytest.mark.parametrize(
    ("cut", "merged"),
    [
        ("cartwheelRHandStart1Reps", "cartwheel"),
        ("clapAboveHead5Reps", "clapAboveHead"),
        ("jogOnPlaceStartFloor4StepsRStart", "jogOnPlace"),
        ("throwSittingLowR", "throwSitting"),
        ("depositHighR", "depositHighR"),
        ("walk2StepsLstart", "walk"),
        ("walkLeft2Steps", "walkLeft"),
        ("walkOnHands", None),
    ],
)
def test_cuts_merge_into_the_papers_classes(cut, merged):
    assert len(hdm05.CLASSES) == 65
    assert hdm05.merged_class(cut) == merged


def test_one_truncated_cut_among_many_is_left_out(real, capsys, tmp_path):
    source = real("hdm05").source
    files = catalog.find_files(source, settings.data_folder() / "hdm05")
    cut = min((key for key in files if key.endswith(".amc")), key=lambda k: files[k].stat().st_size)
    (tmp_path / "cut.amc").write_bytes(files[cut].read_bytes()[:-99])
    few = {key: file for key, file in files.items() if key.endswith(".asf")}
    few[cut] = tmp_path / "cut.amc"
    with pytest.raises(DataError, match=r"cut\.amc"):
        hdm05.read(few)
    many = {cut.replace("_120", f"{i}_120"): files[cut] for i in range(100)}
    assert len(hdm05.read(few | many)) == 100
    assert "Left out of HDM05" in capsys.readouterr().err


def test_full_takes_are_refused(tmp_path, data_folder):
    with pytest.raises(DataError, match=r"full take; the cuts .* are needed"):
        install.add([formats.write_zip(tmp_path / "takes.zip", {"HDM_bd_01-01_01_120.amc": AMC})])


def test_a_skeleton_from_an_unrelated_archive_is_not_taken(tmp_path, data_folder):
    with pytest.raises(DataError, match="holds no file"):
        install.add(
            [formats.write_zip(tmp_path / "other.zip", {"HDM_bk.asf": ASF, "walk.amc": AMC})]
        )


def test_real_cuts_match_the_makers_parser(real, extras):
    data = real("hdm05")
    frames = dict(zip(data.column("id"), data.X, strict=True))
    reference = dict(np.load(extras / "hdm05-joint-positions.npz"))
    order = [hdm05.SKELETON.names.index(bone) for bone in reference.pop("bones")]
    assert len(reference) == 6
    for name, inches in reference.items():
        ours = frames[name[4:-4].lower()].reshape(len(inches), -1, 3)[:, order] / 0.0254
        np.testing.assert_allclose(ours, inches, atol=1e-4, rtol=0)
    assert catalog.status(data.source)[0] == ("complete" if len(data.X) == 2337 else "partial")


def test_other_writers_files_give_upright_people(tmp_path, extras):
    with tarfile.open(extras / "mocap-dialects.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    rigs = {(path.parent, path.name[:2]): read_asf(path) for path in tmp_path.rglob("*.asf")}
    cut_short = next(tmp_path.rglob("07_12-walk.amc"))  # this copy ends within its last frame
    with pytest.raises(DataError, match="line 7324: this frame lacks 'ltoes'"):
        read_amc(cut_short, rigs[cut_short.parent, "07"])
    cut_short.write_text(cut_short.read_text().rpartition("\n245\n")[0])
    motions = [read_amc(path, rigs[path.parent, path.name[:2]]) for path in tmp_path.rglob("*.amc")]
    motions += map(read_bvh, tmp_path.rglob("*.bvh"))
    assert (len(rigs), len(motions)) == (4, 6)
    for motion in motions:
        head = [name.lower() for name in motion.skeleton.names].index("head")
        spine = (motion.positions[:, head] - motion.positions[:, 0]).T
        assert np.median(spine[1] / np.linalg.norm(spine, axis=0)) > 0.9
