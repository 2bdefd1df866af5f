import numpy as np
import pandas as pd
import pytest

from gesturebook import GestureClassifier
from gesturebook.common.errors import DataWarning
from gesturebook.common.geometry import interpolate
from gesturebook.common.spans import Span, match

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
