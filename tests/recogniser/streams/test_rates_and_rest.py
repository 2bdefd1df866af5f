import sys

import numpy as np
import pandas as pd
import pytest

from gesturebook import ExportedRecogniser, GestureClassifier
from gesturebook.common.errors import DataError, DataWarning, GesturebookError
from gesturebook.common.geometry import interpolate
from gesturebook.common.spans import Span, match
from gesturebook.recogniser import onnx_export
from made_up import call

RANDOM, AXES = np.random.default_rng(0), ["ax", "ay", "az"]


def movement(label, frames=40):
    time = np.linspace(0, np.pi, frames)[:, None]
    shapes = {
        "push": np.sin(time) * [1, 2, 0],
        "shake": np.sin(4 * time) * [0, 1, 2],
        "idle": 0 * time,
    }
    return RANDOM.uniform(0.9, 1.1) * shapes[label] + RANDOM.normal(0, 0.03, (frames, 3))


ORDER = ["idle", "push", "idle", "shake", "idle", "push", "idle"]
LIVE = np.concatenate([movement(label) for label in ORDER])
SPANS = [Span(label, 40 * i, 40 * i + 40) for i, label in enumerate(ORDER) if label != "idle"]


@pytest.fixture(scope="module")
def classifier():
    y = np.repeat(["push", "shake", "idle"], 4)
    X = [movement(label) for label in y]
    return GestureClassifier("kernel", channel_names=AXES, rate=50, random_state=0).fit(X, y)


def test_a_class_named_like_rest_is_predicted_but_gives_no_event(classifier):
    assert classifier.predict([movement("idle"), movement("push")]).tolist() == ["idle", "push"]
    assert match(classifier.stream().events([LIVE]), SPANS).counts.tolist() == [3, 0, 0]


@pytest.mark.parametrize("rate", [20, 120, 200])
@pytest.mark.parametrize("told_by", ["clock", "rate"])
def test_another_rate_is_resampled_and_events_keep_their_rows_and_seconds(
    classifier, rate, told_by
):
    places = np.arange(0, len(LIVE) - 1, 50 / rate)
    table = pd.DataFrame(interpolate(LIVE, places), columns=AXES)
    if told_by == "clock":
        table["time_ms"] = 20 * places
    given = rate if told_by == "rate" else None
    with pytest.warns(DataWarning, match=f"resampled, as there are {rate} rows a second"):
        whole, singly = (
            list(classifier.stream(given).events(chunks))
            for chunks in ([table], table.to_dict("records"))
        )
    assert [event[:3] for event in whole] == [event[:3] for event in singly]
    rows = [Span(label, a * rate / 50, b * rate / 50) for label, a, b in SPANS]
    assert match(whole, rows).counts.tolist() == [3, 0, 0]
    assert [e.start_seconds for e in whole] == pytest.approx(
        [e.start / rate for e in whole], abs=0.03
    )


def test_a_clock_that_comes_in_bursts_changes_no_event(classifier):
    table = pd.DataFrame(LIVE, columns=AXES).assign(time=np.arange(len(LIVE)) // 5 / 10)
    assert list(classifier.stream().events([table])) == list(classifier.stream().events([LIVE]))


def test_sensitivity_trades_misses_for_false_events(classifier):
    doubtful = [
        np.concatenate([movement("idle"), k * movement("push") + (1 - k) * movement("shake")])
        for k in np.linspace(0, 1, 21)
    ]
    counts = [len([*classifier.stream(sensitivity=s).events(doubtful)]) for s in (1e-4, 0.5, 0.99)]
    assert counts[0] < counts[1] <= counts[2]
    with pytest.raises(ValueError, match="between 0 and 1"):
        classifier.stream(sensitivity=1)


@pytest.mark.parametrize(("label", "rest"), [("push", "rest"), (1, 0)])
def test_one_gesture_against_rest_is_a_model(label, rest):
    X, classifier = (
        [movement("push") for _ in range(4)],
        GestureClassifier("kernel", random_state=0),
    )
    with pytest.raises(ValueError, match="or one and a recording of rest"):
        classifier.fit(X, [label] * 4)
    classifier.fit(X, [label] * 4, idle=[movement("idle", 200), movement("shake")])
    assert classifier.predict([movement("idle"), movement("push")]).tolist() == [rest, label]
    pushes = [span._replace(label=label) for span in SPANS if span.label == "push"]
    assert match(classifier.stream().events([LIVE]), pushes).counts.tolist() == [2, 0, 0]


@pytest.mark.parametrize("frames", [150, 900])
def test_a_wave_that_goes_on_is_one_event_and_its_extent_can_be_had(classifier, frames):
    shaking = np.concatenate([movement("shake") for _ in range(frames // 40)])
    live = np.concatenate([movement("idle"), shaking, movement("idle", 80)])
    stream = classifier.stream()
    assert [event.label for event in stream.push(live[:140])] == ["shake"]
    assert stream.push(live[140:]) + stream.flush() == []
    (whole,) = classifier.stream(rate=50, whole=True).events(live)
    assert whole[1:3] == pytest.approx((40, 40 + len(shaking)), abs=15)
    assert whole.start_seconds == pytest.approx(whole.start / 50)


def test_a_held_pose_is_one_event():
    def held(label, frames):
        return np.eye(3)[label] + RANDOM.normal(0, 0.03, (frames, 3))

    X, y = [held(label, 30) for label in [1, 2] * 4], [1, 2] * 4
    classifier = GestureClassifier("kernel", random_state=0).fit(X, y, idle=[held(0, 200)])
    order = [(0, 50), (1, 300), (0, 50), (2, 40), (0, 50), (1, 600), (2, 100), (0, 50)]
    live = np.concatenate([held(*part) for part in order])
    assert [event.label for event in classifier.stream().events([live])] == [1, 2, 1, 2]


def test_an_exported_model_predicts_and_streams_alike_without_torch(classifier, tmp_path):
    onnx_export.export(classifier, tmp_path / "m.onnx")
    exported, live = ExportedRecogniser(tmp_path / "m.onnx"), np.tile(LIVE, (2, 1))
    live[50:55], live[130, 1], live[250:330] = np.nan, 500, np.nan
    ours = [event[:3] for event in classifier.stream().events([live])]
    assert len(ours) == 5
    for size in (1, 13, 999):
        chunks = (live[i : i + size] for i in range(0, len(live), size))
        assert [event[:3] for event in exported.stream().events(chunks)] == ours
    clips = [movement("push"), movement("shake", 90)]
    np.testing.assert_allclose(
        exported.predict_proba(clips), classifier.predict_proba(clips), 0, 1e-3
    )

    pd.DataFrame(LIVE, columns=AXES).to_csv(tmp_path / "live.csv", index=False)
    blocked = "sys.modules.update(torch=None, pandas=None, scipy=None, sklearn=None)"
    script = f"import sys; {blocked}; from gesturebook import cli; cli.main()"
    for command, lines in (("stream", 3), ("predict", 2)):
        done = call(sys.executable, "-c", script, command, "m.onnx", "live.csv", cwd=tmp_path)
        assert (done.returncode, len(done.stdout.splitlines())) == (0, lines), done.stderr

    (tmp_path / "m.stream.onnx").write_bytes((tmp_path / "m.onnx").read_bytes())
    with pytest.raises(DataError, match=r"m\.stream\.onnx: is damaged, or was not exported with"):
        ExportedRecogniser(tmp_path / "m.onnx").stream()
    (tmp_path / "m.json").write_text("[]")
    with pytest.raises(DataError, match="not from `gesturebook export`"):
        ExportedRecogniser(tmp_path / "m.onnx")


def test_a_stream_graph_that_disagrees_is_not_written(classifier, tmp_path, monkeypatch):
    forward = onnx_export._Stream.forward
    monkeypatch.setattr(
        onnx_export._Stream, "forward", lambda m, x, *more: forward(m, 1.1 * x, *more)
    )
    with pytest.raises(GesturebookError, match="nothing was written"):
        onnx_export.export(classifier, tmp_path / "m.onnx")
    assert not list(tmp_path.iterdir())
