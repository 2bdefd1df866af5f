import copy
import os
from functools import partial

import numpy as np
import pytest

from gesturebook import GestureClassifier
from gesturebook.datasets import catalog
from gesturebook.models.deepgru_classifier import DeepGRUClassifier
from gesturebook.recogniser import graphs

PAIRS = catalog.generate("sbu")
X, Y = PAIRS.X[::4], PAIRS.y[::4]


@pytest.fixture(autouse=True)
def _brief_training(monkeypatch):
    small = partial(DeepGRUClassifier, widths=(16, 8), epochs=3)
    monkeypatch.setattr("gesturebook.recogniser.classifier.DeepGRUClassifier", small)
    monkeypatch.setattr("gesturebook.recogniser.experts.network._MIN_BATCHES", 1)


@pytest.mark.parametrize("method", ["kernel", "fast", "deepgru"])
def test_the_compiled_path_equals_torch_at_any_length(method):
    classifier = GestureClassifier(
        method, point_dim=3, n_people=2, device="cpu", random_state=0
    ).fit(X, Y)
    clips = [X[0], X[1][:1], X[2][:2], X[3].repeat(30, axis=0), X[4][::-1], X[5][[0] * 5]]
    alone = [classifier.predict_proba([clip])[0] for clip in clips]
    assert graphs._SESSIONS[classifier.model_] is not None
    np.testing.assert_allclose(alone, classifier.predict_proba(clips), atol=2e-4)


def test_a_compiled_classifier_can_be_copied_and_fitted_again():
    classifier = GestureClassifier("kernel", random_state=0).fit(X, Y)
    assert classifier.predict(X[:1]) == copy.deepcopy(classifier).predict(X[:1]) == Y[0]
    other = np.where(Y[0] == Y, "zz", Y)
    assert classifier.fit(X, other).predict(X[:1]) == "zz"


def test_a_graph_that_disagrees_is_not_used(monkeypatch):
    classifier = GestureClassifier("kernel", random_state=0).fit(X, Y)
    forward = graphs.OneClip.forward
    monkeypatch.setattr(graphs.OneClip, "forward", lambda self, x: forward(self, x).roll(1))
    with pytest.warns(UserWarning, match="stay on torch"):
        assert classifier.predict(X[:1]) == Y[0]


def test_the_runtimes_telemetry_is_off_unless_asked_for(monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    GestureClassifier("kernel").fit(X, Y).predict(X[:1])
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
