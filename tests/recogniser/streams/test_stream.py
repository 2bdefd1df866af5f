import pickle

import numpy as np
import pandas as pd
import pytest
import torch

from gesturebook import GestureClassifier
from gesturebook.common.pieces import Piece, cut, join
from gesturebook.common.spans import Span, contest_counts, f1, from_json, match
from gesturebook.datasets import catalog
from gesturebook.datasets.generated import waves
from gesturebook.datasets.utkinect_streams import uncut
from gesturebook.evaluation.streams import reordered
from gesturebook.recogniser.streams.suppression import Windows, find_events

CLIPS = catalog.generate("utkinect")
KNOWN = np.isin(CLIPS.y, ["push", "pull", "walk", "carry", "clapHands"])
TRAINED = KNOWN & (CLIPS.column("subject") < "s04")


@pytest.fixture(scope="module")
def classifier():
    X = [CLIPS.X[i] for i in np.flatnonzero(TRAINED)]
    return GestureClassifier(point_dim=3, random_state=0).fit(X, CLIPS.y[TRAINED])


def performance(*labels, pause=25):
    """A new person's gestures, with rest before, between and after."""
    clips = [CLIPS.X[list(CLIPS.column("id")).index(f"s05_e01/{label}")] for label in labels]
    pieces = [Piece(x, Span(label, 0, len(x))) for x, label in zip(clips, labels, strict=True)]
    rest = Piece(clips[0][:1].repeat(30, axis=0))
    return join([rest, *pieces, rest], [pause] * 99, 3, np.random.default_rng(0))


def found(classifier, chunks):
    return [event[:3] for event in classifier.stream().events(chunks)]


@pytest.mark.parametrize("size", [1, 2, 7, 10_000])
def test_two_gestures_give_the_same_two_events_in_any_chunks(classifier, size):
    frames, spans = performance("push", "walk")
    events = found(classifier, (frames[i : i + size] for i in range(0, len(frames), size)))
    assert match(events, spans).counts.tolist() == [2, 0, 0]
    assert events == found(classifier, [frames])


def test_an_event_comes_soon_after_its_end_whatever_follows(classifier):
    frames, spans = performance("push", "walk")
    early = classifier.stream().push(frames[: spans[0].end + 12])
    assert [event[:3] for event in early] == found(classifier, [frames])[:1]


def test_a_repeated_gesture_counts_each_time(classifier):
    frames, spans = performance("pull", "pull", "pull", pause=6)
    assert match(found(classifier, [frames]), spans).counts.tolist() == [3, 0, 0]


def test_a_short_gesture_counts_twice_though_others_are_twice_as_long():
    def take(label, number):
        return waves(label, number, 9, frames=16 if label == "a" else 44)

    X, y = [take(label, i) for label in "abc" for i in range(4)], np.repeat(list("abc"), 4)
    classifier = GestureClassifier(random_state=0).fit(X, y)
    pieces = [Piece(x, Span("a", 0, len(x))) for x in (take("a", 8), take("a", 9))]
    frames, spans = join(pieces, [5, 5], None, np.random.default_rng(0))
    assert match(found(classifier, [frames]), spans).counts.tolist() == [2, 0, 0]


def test_flushing_gives_the_gesture_that_the_input_ends_on(classifier):
    frames, spans = performance("carry")
    stream = classifier.stream()
    assert stream.push(frames[: spans[0].end]) == []
    assert [event.label for event in stream.flush()] == ["carry"]
    assert stream.flush() == stream.push([]) == []


@pytest.mark.parametrize("noise", [0, 0.005, 0.05, 1, 1e20])
def test_idle_noise_gives_no_event(classifier, noise):
    idle = CLIPS.X[0][0] + noise * np.random.default_rng(0).normal(size=(1000, 60))
    assert found(classifier, [idle]) == []


def test_gestures_never_trained_mostly_give_no_event(classifier):
    frames, _ = performance("sitDown", "standUp", "pickUp", "throw", "waveHands")
    assert len(found(classifier, [frames])) <= 1


def test_lost_frames_and_values_keep_the_events_and_their_times(classifier):
    frames, spans = performance("push", "walk")
    chance = np.random.default_rng(0).random(frames.shape)
    frames[(chance[:, :1] < 0.2) | (chance > 0.98)] = np.nan
    frames[chance[:, 0] < 0.1] = 0
    gap = spans[1].start - 10
    frames = np.concatenate([frames[:gap], np.full((500, 60), np.nan), frames[gap:]])
    later = Span("walk", spans[1].start + 500, spans[1].end + 500)
    assert match(found(classifier, frames), [spans[0], later]).counts.tolist() == [2, 0, 0]


def test_a_stream_keeps_no_more_as_it_goes_on(classifier):
    frames, _ = performance("push", "walk")
    stream, sizes = classifier.stream(), []
    for rounds in (3, 60):
        assert sum(len(stream.push(frames)) for _ in range(rounds)) == 2 * rounds
        sizes.append(len(pickle.dumps(stream)))
    assert sizes[1] < sizes[0] + 2000


def test_a_saved_model_streams_alike(classifier, tmp_path):
    classifier.save(tmp_path / "model")
    frames, _ = performance("push", "walk")
    loaded = GestureClassifier.load(tmp_path / "model")
    assert loaded.stream().push(frames) == classifier.stream().push(frames)


def test_frames_of_another_width_are_refused(classifier):
    with pytest.raises(ValueError, match="expected 60"):
        classifier.stream().push(np.zeros((5, 59)))


@pytest.mark.parametrize(("channels", "point_dim", "frames"), [(6, None, 120), (2, 2, 24)])
def test_sensors_with_three_examples_a_gesture(channels, point_dim, frames):
    def take(label, number):
        columns = [f"c{i}" for i in range(channels)]
        return pd.DataFrame(50 + waves(label, number, channels, frames), columns=columns)

    X, y = [take(label, i) for label in "dbc" for i in range(3)], np.repeat([1, 2, 3], 3)
    classifier = GestureClassifier(point_dim=point_dim, random_state=0).fit(X, y)
    parts = [take(label, 9) for label in "cdb"]
    pieces = [
        Piece(x.to_numpy(), Span(n, 0, len(x))) for x, n in zip(parts, (3, 1, 2), strict=True)
    ]
    stream, spans = join(pieces, [frames] * 3, point_dim, np.random.default_rng(0))
    backwards = pd.DataFrame(stream, columns=X[0].columns).iloc[:, ::-1]
    assert match(found(classifier, [backwards]), spans).counts.tolist() == [3, 0, 0]
    assert found(classifier, backwards.to_dict("records")) == found(classifier, [backwards])


def test_what_recordings_leave_unlabelled_is_passed_over_in_any_order():
    data = uncut(CLIPS)
    spans = [[s for s in from_json(text) if s.label in CLIPS.y[KNOWN]] for text in data.y]
    classifier = GestureClassifier("kernel", point_dim=3, random_state=0)
    classifier.fit_continuous(data.X[:8], spans[:8])
    streams = [reordered(data.X[i], spans[i], 3, seed) for i in (8, 9) for seed in (0, 1)]
    assert f1(sum(match(found(classifier, [x]), own).counts for x, own in streams)) > 0.9
    with pytest.raises(ValueError, match="does not lie in the 20 frames of recording 0"):
        classifier.fit_continuous([data.X[0][:20]], spans[:1])


def test_the_networks_for_clips_play_no_part_in_streams(monkeypatch):
    monkeypatch.setattr("gesturebook.recogniser.streams.fitting.STEPS", (3, 3))
    monkeypatch.setattr("gesturebook.recogniser.experts.network._MIN_BATCHES", 1)
    X, y = [waves(label, i, 6) for label in "ab" for i in range(8)], np.repeat(["a", "b"], 8)
    auto, kernel = (GestureClassifier(m, random_state=0).fit(X, y) for m in ("auto", "kernel"))
    assert (auto.chosen_["networks"], kernel.chosen_["networks"]) == (1, 0)
    auto.stream(), kernel.stream()
    assert auto.spotter_.head[0].weight.equal(kernel.spotter_.head[0].weight)


def test_a_hit_needs_the_class_and_the_overlap_and_counts_once():
    spans = [Span("a", 0, 40), Span("b", 50, 90), Span(None, 100, 200)]
    events = [("a", 0, 10), ("a", 10, 40), ("a", 50, 90), ("b", 50, 59), ("b", 120, 140)]
    assert match(events, spans).counts.tolist() == [1, 3, 1]
    assert f1(np.array([155, 56, 44])) == pytest.approx(310 / 410)


def picked(scores, going):
    windows = Windows.of_scores(scores)._replace(going=going)
    return [event[:3] for event in find_events(windows, [5, 12], 0.5)]


def test_of_overlapping_windows_the_best_is_picked():
    scores = torch.zeros(40, 2, 2)
    scores[10, 0, 0], scores[12, 1, 1], scores[18, 1, 0], scores[30, 0, 0] = 0.6, 0.8, 0.9, 0.7
    assert picked(scores, torch.zeros(40, 2)) == [(1, 1, 13), (0, 26, 31)]


@pytest.mark.parametrize(
    ("between", "events"), [(0.9, [(0, 6, 18)]), (0, [(0, 6, 11), (0, 26, 31)])]
)
def test_what_follows_is_new_unless_the_gesture_has_gone_on(between, events):
    scores, going = torch.zeros(40, 2, 1), torch.full((40, 1), float(between))
    scores[[10, 30], 0] = 0.9
    assert picked(scores, going) == events


def test_the_contests_rule_asks_for_more_than_half_of_a_gesture():
    spans = [Span("a", 0, 40), Span("b", 50, 90), Span("a", 100, 110)]
    assert contest_counts([("a", 0, 20), ("b", 0, 999), ("b", 100, 110)], spans) == (1, 2, 3)


def test_cutting_keeps_each_gesture_whole_and_drops_only_the_unknown():
    spans = [Span("a", 30, 40), Span("b", 38, 45), Span(None, 60, 70)]
    pieces = list(cut(np.arange(100)[:, None], spans, margin=4))
    gestures = [x[span.start : span.end, 0].tolist() for x, span in pieces if span]
    assert gestures == [list(range(30, 40)), list(range(38, 45))]
    assert {*np.concatenate([x[:, 0] for x, _ in pieces])} == {*range(56), *range(74, 100)}


def test_uncut_utkinect_holds_its_clips(real):
    clips = real("utkinect")
    data = uncut(clips)
    assert (data.complete, len(data.X), sum(map(len, data.X))) == (True, 20, 15_860 - 542)
    by_id = dict(zip(clips.column("id"), clips.X, strict=True))
    for name, frames, text in zip(data.column("id"), data.X, data.y, strict=True):
        for label, start, end in from_json(text):
            assert label is None or np.array_equal(frames[start:end], by_id.pop(f"{name}/{label}"))
    assert not by_id
