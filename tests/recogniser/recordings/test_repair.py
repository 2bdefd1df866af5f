import tarfile
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from gesturebook import GestureClassifier
from gesturebook.common.errors import DataWarning
from gesturebook.datasets.generated import waves
from gesturebook.recogniser.recordings.folder import read_folder
from gesturebook.recogniser.recordings.repair import PADDING
from gesturebook.recogniser.recordings.repair_fitting import fit_repair, untrained
from gesturebook.recogniser.streams.live_repair import LiveRepair

pytestmark = pytest.mark.filterwarnings("ignore::gesturebook.common.errors.DataWarning")

Y = np.repeat(["a", "b", "c"], 4)
POINTS = np.arange(12).reshape(4, 3)


def clips(channels=12, offset=5.0):
    return [offset + waves(str(label), i, channels).astype(float) for i, label in enumerate(Y)]


def test_gaps_are_filled_within_and_dropped_at_the_ends():
    frames = np.array([[np.nan] * 2, [1, 1], [np.nan] * 2, [3, 5], [4, np.nan], [5, 9], [0, 0]])
    repaired, rows, done = untrained(2, 8, zero_frames=True).clip(frames)
    assert (repaired.T.tolist(), rows.tolist()) == (
        [[1, 2, 3, 4, 5], [1, 3, 5, 7, 9]],
        [1, 2, 3, 4, 5],
    )
    assert done == {
        "lost frames": 1,
        "frames with lost values": 1,
        "empty frames dropped at the ends": 2,
    }


@pytest.mark.parametrize("points", [None, POINTS], ids=["channels", "points"])
@pytest.mark.parametrize("in_training", [False, True])
@pytest.mark.parametrize(
    ("place", "value"),
    [
        (np.s_[9], 0),
        (np.s_[9:11], np.nan),
        (np.s_[9:11, 3:6], 0),
        (np.s_[9, 4], 900),
        (np.s_[0, 4], -900),
    ],
    ids=["frame", "blank frames", "joint", "spike", "spike at the start"],
)
def test_a_flaw_is_repaired(points, in_training, place, value):
    clean, flawed = clips(), clips()
    for clip in flawed:
        clip[place] = value
    repaired, _, done = fit_repair(flawed if in_training else clean, Y, points).clip(flawed[0])
    assert done
    assert np.abs(repaired - clean[0]).max() < np.abs(np.diff(clean[0], axis=0)).max() * 1.01


def bumps(shape, times, size):
    frames = np.zeros(shape)
    frames[times] = size
    return frames


RANDOM = np.random.default_rng(0)
REAL = {
    "buttons": lambda k: bumps((30, 2), np.s_[5 : 10 + 5 * k], 1),
    "a mouse's steps": lambda k: RANDOM.integers(-1, 2, (30, 2)) * (k + 1.0),
    "a pressure pad": lambda k: np.sin(np.linspace(-1, 4 + 3 * k, 90)).clip(min=0)[:, None] ** 2,
    "taps": lambda k: bumps((30, 3), [8, 20][:k], 9) + RANDOM.normal(0, 0.02, (30, 3)),
}


@pytest.mark.parametrize("sensor", REAL)
def test_zeros_and_spikes_that_are_the_signal_stay(sensor):
    X = [REAL[sensor](i // 4) for i in range(12)]
    repair = fit_repair(X, Y, None)
    assert not any(repair.clip(x)[2].keys() - {PADDING} for x in X)


def live(repair, frames, size):
    """The frames as a stream repairs them, and the numbers of flaws."""
    step, memory, found = LiveRepair(repair), torch.zeros(6, frames.shape[1]), []
    for chunk in torch.from_numpy(frames[[*range(len(frames)), -1]]).split(size):
        x, _, flaws, memory = step(chunk, memory)
        found.append((x, flaws))
    return torch.cat([x for x, _ in found])[1:].numpy(), sum(n for _, n in found).tolist()


@given(st.integers(0, 2**32 - 1), st.integers(1, 40))
def test_a_stream_is_repaired_alike_in_any_chunks(seed, size):
    random = np.random.default_rng(seed)
    frames = 5 + random.normal(size=(120, 3))
    frames[random.random(frames.shape) < 0.03] = 99
    for start, length, channel in random.integers([120, 25, 5], size=(4, 3)):
        frames[start : start + length, channel if channel < 3 else slice(None)] = np.nan
    repair = replace(untrained(3, 12, True), jumps=np.full(3, 9))
    np.testing.assert_equal(live(repair, frames, size), live(repair, frames, 999))


@pytest.mark.parametrize("often_absent", [False, True])
def test_lone_flaws_and_absent_points_are_mended_in_a_stream_as_in_a_clip(often_absent):
    repair = fit_repair(clips(12), Y, np.arange(12).reshape(4, 3))
    repair = replace(repair, often_absent=np.full(12, often_absent))
    frames = clips(12)[0]
    frames[:, 9:], frames[4], frames[8, 3:6], frames[10, 1] = np.nan, 0, 0, 999
    repaired, flaws = live(repair, frames, 5)
    np.testing.assert_allclose(repaired, repair.filled(repair.clip(frames)[0]), atol=1e-5)
    assert flaws == [1, 1, len(frames) - 1, 1]


@pytest.mark.parametrize("offset", [0, 5], ids=["from zero", "far from it"])
def test_padding_is_taken_off(offset):
    X = clips(offset=offset)
    padded = np.pad(X[0], ((7, 60), (0, 0)))
    repaired = fit_repair(X, Y, POINTS).clip(padded)[0]
    np.testing.assert_array_equal(repaired[: len(X[0])], X[0])
    assert len(repaired) <= len(X[0]) + (not offset)  # a signal may fade into one frame of zeros


@pytest.mark.parametrize("point_dim", [None, 3])
@pytest.mark.parametrize("lost", [0, np.nan])
def test_an_absent_hand_is_information(point_dim, lost):
    def sign(i, hands):
        frames = 3 + waves("the same", i, 12).astype(float)
        frames[:, 6:] = (
            frames[:1, 6:] + RANDOM.normal(0, 0.01, (len(frames), 6)) if hands == 2 else lost
        )
        return frames

    X, y = [sign(i, 1 + i % 2) for i in range(16)], 1 + np.arange(16) % 2
    classifier = GestureClassifier("kernel", point_dim=point_dim, random_state=0).fit(X[:8], y[:8])
    flicker = X[8].copy()
    flicker[5] = X[9][5]
    assert classifier.predict([*X[8:], flicker]).tolist() == [*y[8:], 1]
    assert classifier.predict_proba(X[8:]).max(1).min() > 0.7


def test_a_constant_channel_and_a_huge_offset_have_no_effect():
    plain = GestureClassifier("kernel", random_state=0).fit(clips(3), Y).predict_proba(clips(3))
    with_battery = [np.column_stack([x, np.full(len(x), 97)]) for x in clips(3, offset=1e8)]
    classifier = GestureClassifier("kernel", random_state=0).fit(with_battery, Y)
    later = [x - [0, 0, 0, 60] for x in with_battery]
    np.testing.assert_allclose(classifier.predict_proba(later), plain, atol=1e-3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda x: x * [1, 1, 1, 57, 57, 57], "gx, gy, gz: far beyond its range"),
        (lambda x: x / [9.8, 9.8, 9.8, 1, 1, 1], "ax, ay, az: on a far smaller scale"),
        (lambda x: x + np.eye(6)[1] * 200, "ay: far beyond its range"),
        (lambda x: x * [1, 1, 1, np.nan, np.nan, np.nan], "gx, gy, gz: no values"),
        (lambda x: x * 0, "no values"),
    ],
    ids=range(5),
)
def test_input_unlike_the_training_data_is_named_and_gets_no_confident_answer(
    change, message, monkeypatch
):
    monkeypatch.setattr("gesturebook.recogniser.streams.fitting.STEPS", (2, 2))
    X = clips(6, np.array([0, 0, 9.8, 0, 0, 0]))
    names = [sensor + axis for sensor in "ag" for axis in "xyz"]
    classifier = GestureClassifier("kernel", channel_names=names, random_state=0).fit(X, Y)
    assert classifier.classify(X)[1] == []
    with pytest.warns(DataWarning, match=f"clip 1: no confident answer.*{message}"):
        sure, unsure = classifier.predict_proba([X[0], change(X[0])]).max(1)
    assert sure > 0.8 > 0.34 > unsure
    if message != "no values":  # which to a stream is a gap
        with pytest.warns(DataWarning, match=message):
            assert (
                list(classifier.stream(sensitivity=0.999).events([change(np.concatenate(X))])) == []
            )


def test_points_may_be_anywhere_but_not_in_other_units():
    classifier = GestureClassifier("kernel", point_dim=3, random_state=0).fit(X := clips(), Y)
    assert classifier.classify([X[0] + 300, X[0]])[1] == []
    assert "far beyond" in classifier.classify([X[0] * 1000, X[0]])[1][-1]


def flawed(X, kind):
    random, spread = np.random.default_rng(0), np.concatenate(X).std(0)
    X = [x.copy() for x in X]
    for x in X:
        if kind == "spike":
            channel = random.integers(x.shape[1])
            x[random.integers(len(x)), channel] += 20 * spread[channel]
        else:
            parts = x.reshape(len(x), -1, 3 if kind == "joints" else x.shape[1])
            parts[random.random(parts.shape[:2]) < 0.05] = 0
    return X


@pytest.mark.parametrize("name", ["inertial", "kinect-csv"])
def test_real_recordings_lose_under_two_points(real, extras, tmp_path, name):
    if name == "inertial":
        data = real(name)
    else:
        with tarfile.open(extras / f"{name}.tar.xz") as archive:
            wanted = [m for m in archive if any(f"/u0{n}/" in m.name for n in (15, 22))]
            archive.extractall(tmp_path, wanted, filter="data")
        data = read_folder(tmp_path / name).data
    held = np.unique(data.column("subject"), return_inverse=True)[1] % 2 == 1
    train, test = ([data.X[i] for i in np.flatnonzero(part)] for part in (~held, held))
    classifier = GestureClassifier(
        "kernel", point_dim=None if name == "inertial" else 3, random_state=0
    )
    clean = classifier.fit(train, data.y[~held]).score(test, data.y[held])
    for kind in ("frames", "joints", "spike"):
        assert classifier.score(flawed(test, kind), data.y[held]) > clean - 0.02
