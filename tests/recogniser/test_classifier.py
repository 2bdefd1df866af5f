import json

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from safetensors.numpy import save_file
from scipy.spatial.transform import Rotation
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import estimator_checks

from gesturebook import GestureClassifier
from gesturebook.common import tensor_file
from gesturebook.common.errors import DataError, GesturebookError
from gesturebook.datasets import catalog
from gesturebook.datasets.generated import waves
from gesturebook.recogniser import graphs, onnx_export

BODIES, PAIRS = catalog.generate("utkinect"), catalog.generate("sbu")
SKELETON = BODIES.source.skeleton
FEW_X, FEW_Y = BODIES.X[:30], BODIES.y[:30]


@pytest.fixture(autouse=True)
def _brief_training(monkeypatch):
    monkeypatch.setattr("gesturebook.recogniser.experts.network._MIN_BATCHES", 1)
    monkeypatch.setattr("gesturebook.recogniser.streams.fitting.STEPS", (2, 2))


def sensor(channels, takes=4):
    y = np.repeat(["a", "b", "c"], takes)
    return [waves(str(label), i, channels) for i, label in enumerate(y)], y


def test_it_works_in_pipelines_cross_validation_and_grid_search():
    halve = FunctionTransformer(lambda X: [x[::2] for x in X])
    pipeline = make_pipeline(halve, GestureClassifier(point_dim=3, random_state=0))
    assert cross_val_score(pipeline, FEW_X, FEW_Y, cv=3).mean() > 0.9
    grid = {"method": ["auto", "jackknife"]}
    search = GridSearchCV(
        GestureClassifier(), grid, cv=3, scoring="neg_log_loss", error_score="raise"
    )
    assert search.fit(FEW_X, FEW_Y).best_score_ > -0.5


@pytest.mark.parametrize(("channels", "point_dim"), [(1, None), (7, None), (2, 2), (3, 3), (12, 3)])
def test_any_channels_and_lengths_even_with_one_example(channels, point_dim):
    X, y = sensor(channels)
    classifier = GestureClassifier(point_dim=point_dim, random_state=0).fit(X[::4], y[::4])
    assert classifier.score(X, y) > 0.8
    odd = [X[0][:1], np.zeros((9, channels)), X[0].repeat(200, axis=0)]
    np.testing.assert_allclose(classifier.predict_proba(odd).sum(1), 1)
    together = classifier.predict_proba([X[1], *odd])[0]
    np.testing.assert_allclose(together, classifier.predict_proba([X[1]])[0], atol=1e-3)


@pytest.mark.parametrize("point_dim", [None, 3])
def test_training_on_still_clips_gives_no_nan(point_dim):
    X = [np.ones((n, 12)) for n in (1, 5, 1, 5)]
    assert np.isfinite(
        GestureClassifier(point_dim=point_dim).fit(X, [0, 0, 1, 1]).predict_proba(X)
    ).all()


@pytest.mark.parametrize("point_dim", [None, 3])
def test_single_frames_can_be_trained_on_and_saved(point_dim, tmp_path):
    X = [np.ones((1, 12)), np.arange(12)[None]]
    GestureClassifier(point_dim=point_dim).fit(X, [0, 1]).save(tmp_path / "model")
    assert GestureClassifier.load(tmp_path / "model").predict(X).tolist() == [0, 1]


def test_a_channel_in_huge_units_does_not_drown_the_rest():
    X, y = sensor(5, takes=6)
    random = np.random.default_rng(0)
    X = [np.column_stack([x, 1e4 * random.normal(size=len(x))]) for x in X]
    assert GestureClassifier(random_state=0).fit(X[::2], y[::2]).score(X[1::2], y[1::2]) == 1


def test_people_who_face_any_way_are_seen_along_their_own_axes():
    turns = Rotation.from_rotvec(np.random.default_rng(0).uniform(0, 7, (100, 1)) * [0, 1, 0])
    X = [
        turn.apply(x.reshape(-1, 3)).reshape(x.shape)
        for turn, x in zip(turns, BODIES.X, strict=True)
    ]
    classifier = GestureClassifier(point_dim=3, random_state=0).fit(X[:30], FEW_Y)
    assert classifier.chosen_["views"] == ["body"]
    assert classifier.score(X[30:], BODIES.y[30:]) > 0.9


def reach(side, height, seed):
    """A left and a right hand; one of them moves."""
    hands = np.tile([[-1.0, 0, 0], [1, 0, 0]], (20, 1, 1))
    hands[:, side, 1] += height * np.linspace(0, 1, 20)
    return hands.reshape(20, 6) + np.random.default_rng(seed).normal(0, 0.02, (20, 6))


def test_mirroring_is_used_only_if_it_turns_no_class_into_another():
    X = [
        reach(side, height, i)
        for i, (side, height) in enumerate([(0, 1), (1, 1), (0, -1), (1, -1)] * 3)
    ]
    classifier = GestureClassifier(point_dim=3, mirror_pairs=[(0, 1)], random_state=0)
    assert classifier.fit(X, ["up", "up", "down", "down"] * 3).chosen_["mirror"]
    sided = ["left", "right", "down", "down"] * 3
    assert not classifier.fit(X, sided).chosen_["mirror"]
    assert classifier.score(X, sided) == 1


def test_the_order_of_two_people_in_a_frame_does_not_matter():
    classifier = GestureClassifier(point_dim=3, n_people=2).fit(PAIRS.X[:24], PAIRS.y[:24])
    clip = PAIRS.X[50]
    np.testing.assert_allclose(*classifier.predict_proba([clip, np.roll(clip, 45, 1)]), atol=1e-3)


@pytest.mark.parametrize("method", ["kernel", "jackknife"])
@pytest.mark.parametrize("noise", [1, 3])
def test_confidence_follows_accuracy(method, noise):
    X, y = sensor(3, takes=300)
    random = np.random.default_rng(0)
    X = [x + noise * random.normal(size=x.shape) for x in X]
    classifier = GestureClassifier(method, random_state=0).fit(X[::3], y[::3])
    confidence = classifier.predict_proba(X[1::3] + X[2::3]).max(1).mean()
    assert confidence == pytest.approx(
        classifier.score(X[1::3] + X[2::3], [*y[1::3], *y[2::3]]), abs=0.1
    )


def test_named_points_are_kept_though_only_the_place_tells_classes_apart():
    X, y = [waves("same", i, 6) + 5 * (i % 2) for i in range(24)], np.arange(24) % 2
    names = [f"{joint}_{axis}" for joint in ("hand", "foot") for axis in "xyz"]
    classifier = GestureClassifier(point_dim="auto", channel_names=names, random_state=0)
    assert classifier.fit(X[:12], y[:12]).score(X[12:], y[12:]) == 1
    assert classifier.chosen_["point_dim"] == 3


def test_data_frames_are_matched_by_name_and_time_is_no_feature():
    X, y = sensor(2)
    frames = [pd.DataFrame(x, columns=["u", "v"]).assign(Time=i) for i, x in enumerate(X)]
    classifier = GestureClassifier().fit(frames, y)
    assert classifier.channel_names_ == ["u", "v"]
    np.testing.assert_array_equal(
        classifier.predict_proba([frames[0][["v", "u"]]]), classifier.predict_proba(X[:1])
    )
    with pytest.raises(ValueError, match="lacks the column 'v'"):
        classifier.predict([frames[0][["u"]]])


@pytest.mark.parametrize(
    ("method", "labels"),
    [
        ("auto", ["ä", "b", "c"]),
        ("fast", [3, 5, 9]),
        ("jackknife", [True, False, True]),
        ("deepgru", ["a", "b", "c"]),
    ],
)
def test_a_saved_model_comes_back_whole(tmp_path, method, labels):
    X, _ = sensor(6, takes=1)
    X = [x[::6] for x in X]
    saved = GestureClassifier(method, point_dim=3, random_state=0).fit(X, labels)
    saved.save(tmp_path / "model")
    loaded = GestureClassifier.load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.predict_proba(X), saved.predict_proba(X))
    assert loaded.predict(X).tolist() == saved.predict(X).tolist()
    assert loaded.get_params() == saved.get_params()


def test_a_damaged_newer_or_foreign_file_is_named(tmp_path, monkeypatch):
    path, classifier = tmp_path / "model", GestureClassifier().fit(*sensor(2))
    classifier.save(path)
    good = path.read_bytes()
    save_file({"x": np.ones(1)}, path)
    foreign = path.read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr(tensor_file, "FORMAT_VERSION", 99)
        classifier.save(path)
    for content, message in [
        (path.read_bytes(), "format 99 is newer"),
        (good[:-5], "damaged"),
        (good[:-5] + b"12345", "checksum"),
        (good.replace(b'\\"a\\"', b'\\"z\\"'), "checksum"),
        (foreign, "not a gesturebook model"),
    ]:
        path.write_bytes(content)
        with pytest.raises(DataError, match=message):
            GestureClassifier.load(path)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([0, 1, np.nan, 1], "clip 2 has no label"),
        (["a", None, "b", "a"], "clip 1 has no label"),
        ([0.1, 0.2, 0.3, 0.4], "continuous values"),
        (np.array([1, "a", 1, "a"], object), "mixes labels"),
    ],
    ids=range(4),
)
def test_labels_that_name_no_classes_are_refused(y, message):
    with pytest.raises(ValueError, match=message):
        GestureClassifier().fit(sensor(2)[0][:4], y)


@pytest.mark.parametrize("channels", [1, 3])
def test_arrays_with_time_last_are_refused(channels):
    y = sensor(channels)[1]
    with pytest.raises(ValueError, match=r"looks like \(channels, time\)"):
        GestureClassifier().fit(
            np.stack([waves(label, i, channels, 60)[:50].T for i, label in enumerate(y)]), y
        )


def test_networks_take_their_epochs_and_device():
    classifier = GestureClassifier("deepgru", epochs=2, device="cpu").fit(*sensor(2, takes=1))
    assert (len(classifier.model_.history_), classifier.model_.device_.type) == (2, "cpu")


@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_estimator_cloneable,
        estimator_checks.check_estimator_repr,
        estimator_checks.check_valid_tag_types,
        estimator_checks.check_no_attributes_set_in_init,
        estimator_checks.check_parameters_default_constructible,
        estimator_checks.check_do_not_raise_errors_in_init_or_set_params,
        estimator_checks.check_get_params_invariance,
        estimator_checks.check_set_params,
        estimator_checks.check_mixin_order,
        estimator_checks.check_estimators_unfitted,
    ],
)
def test_scikit_learns_checks_that_need_no_two_dimensional_x(check):
    check("GestureClassifier", GestureClassifier())


def test_neither_new_settings_nor_a_failed_fit_change_a_fitted_model(tmp_path):
    X, y = sensor(6)
    classifier = GestureClassifier("kernel", random_state=0).fit(X, y)
    before = classifier.predict_proba(X)
    classifier.set_params(method="jackknife", n_people=2).save(tmp_path / "model")
    with pytest.raises(ValueError, match="do not fit"):
        classifier.set_params(method="auto").fit(sensor(5)[0], y)
    for model in (classifier, GestureClassifier.load(tmp_path / "model")):
        np.testing.assert_array_equal(model.predict_proba(X), before)


def test_one_very_long_clip_costs_streams_no_more_than_a_long_one():
    X, y = sensor(3)
    X[0] = waves("a", 0, 3, frames=100_000)
    material = GestureClassifier("kernel").fit(X, y).spotter_
    assert max(len(piece.frames) for piece in material.pieces) < 700
    with pytest.raises(ValueError, match=r"clip 0 has 99,9\d\d frames"):
        GestureClassifier("deepgru").fit(X, y)


def by_axis(x):
    return x.reshape(len(x), -1, 3).transpose(0, 2, 1).reshape(x.shape)


@pytest.mark.parametrize(
    ("settings", "X", "y"),
    [
        ({}, *sensor(5)),
        ({"point_dim": 2}, [300 + 50 * x for x in sensor(2)[0]], sensor(2)[1]),
        ({}, [np.insert(x.astype(float), 1, 7, 1) + 1e8 for x in sensor(2)[0]], sensor(2)[1]),
        ({"point_dim": 3, "n_people": 2}, PAIRS.X[:64], PAIRS.y[:64]),
        (
            {"point_dim": 3, "mirror_pairs": [(0, 1)]},
            [reach(i % 2, i // 4 - 0.5, i) for i in range(8)],
            np.arange(8) // 4,
        ),
        (
            {
                "point_dim": "auto",
                "channel_names": [f"{n}_{a}" for a in "xyz" for n in SKELETON.names],
            },
            list(map(by_axis, FEW_X)),
            FEW_Y,
        ),
    ],
    ids=[
        "channels",
        "one point",
        "constant and offset",
        "two people and networks",
        "mirror",
        "reordered",
    ],
)
def test_onnx_takes_raw_frames_of_any_length(tmp_path, settings, X, y):
    classifier = GestureClassifier(random_state=0, **settings).fit(X, y)
    onnx_export.export(classifier, tmp_path / "m.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "m.onnx")
    assert json.loads(session.get_modelmeta().custom_metadata_map["labels"]) == sorted(set(y))
    clips = [X[0], X[1][::2], X[-1].repeat(40, axis=0), (X[0][:9] + X[-1][:9]) / 2]
    kind = float if "double" in session.get_inputs()[0].type else np.float32
    theirs = [session.run(None, {"frames": clip.astype(kind)})[0] for clip in clips]
    np.testing.assert_allclose(theirs, classifier.predict_proba(clips), atol=2e-3)


def test_an_export_that_disagrees_is_not_written(tmp_path, monkeypatch):
    classifier = GestureClassifier().fit(*sensor(2))
    forward = graphs.OneClip.forward
    monkeypatch.setattr(graphs.OneClip, "forward", lambda self, x: forward(self, x[:7]))
    with pytest.raises(GesturebookError, match="nothing was written"):
        onnx_export.export(classifier, tmp_path / "m.onnx")
    assert not list(tmp_path.iterdir())


def test_too_many_channels_or_classes_are_refused():
    random = np.random.default_rng(0)
    with pytest.raises(ValueError, match="has 10,001 channels, and the limit is 10,000"):
        GestureClassifier().fit(random.normal(size=(2, 30, 10_001)), ["a", "b"])
    with pytest.raises(ValueError, match="4,001 classes; the limit is 4,000"):
        GestureClassifier().fit(random.normal(size=(4001, 12, 2)), np.arange(4001))
