import numpy as np
import pytest
import torch

from gesturebook import GestureClassifier
from gesturebook.datasets import catalog
from gesturebook.datasets.generated import waves
from gesturebook.models.calibration import calibration_error
from gesturebook.recogniser import onnx_export
from gesturebook.recogniser.ensemble.classifier import EnsembleClassifier
from gesturebook.recogniser.ensemble.weighing import weigh
from gesturebook.recogniser.experts import ridge
from gesturebook.recogniser.experts.base import Examples

pytestmark = pytest.mark.filterwarnings("ignore::gesturebook.common.errors.DataWarning")


@pytest.fixture(autouse=True)
def _brief_training(monkeypatch):
    monkeypatch.setattr("gesturebook.recogniser.experts.network._MIN_BATCHES", 1)
    monkeypatch.setattr("gesturebook.recogniser.streams.fitting.STEPS", (2, 2))


def takes(make, labels, numbers):
    pairs = [(label, i) for label in labels for i in numbers]
    return [make(*pair) for pair in pairs], np.array([label for label, _ in pairs])


def test_held_out_scores_are_those_of_a_fit_without_the_group():
    torch.manual_seed(0)
    z, codes, groups = torch.randn(24, 5), torch.arange(12) % 3, torch.arange(12) // 5
    examples = Examples(torch.zeros(2, 12, 1, 1), codes, groups, 3)
    _, held_out = ridge.solve(z @ z.T, examples, 0.1)
    for group in range(3):
        kept = (groups != group).repeat(2)
        dual, _ = ridge.solve(z[kept] @ z[kept].T, examples.subset(groups != group), 0.1)
        scores = (z[~kept] @ z[kept].T + 1) @ dual
        np.testing.assert_allclose(
            held_out[groups == group], scores.view(2, -1, 3).mean(0), 0, 1e-3
        )


def test_an_expert_that_only_guesses_is_dropped():
    random, codes = np.random.default_rng(0), np.arange(300) % 3
    scores = random.normal(size=(300, 3, 3))
    scores[np.arange(300), codes, :2] += 1
    weights = weigh(scores, codes, np.ones(3))
    assert weights[2] == 0
    np.testing.assert_allclose(weights[:2], 1, atol=0.25)


def test_a_rhythm_at_any_phase_is_learned_from_three_examples():
    def tremor(hertz, take):
        random = np.random.default_rng([hertz, take])
        phases = 2 * np.pi * (hertz * np.arange(300)[:, None] / 100 + random.random(3))
        return np.sin(phases) + random.normal(0, 0.3, (300, 3)).cumsum(0)

    train, test = takes(tremor, [9, 12, 16], range(3)), takes(tremor, [9, 12, 16], range(3, 23))
    assert GestureClassifier(random_state=0).fit(*train).score(*test) > 0.8
    assert (
        EnsembleClassifier(experts=["convolutions"], random_state=0).fit(*train).score(*test) > 0.7
    )


@pytest.mark.parametrize("difference", ["speed", "size", "place"])
def test_two_of_many_classes_differ_only_in(difference, tmp_path):
    def make(label, take):
        if label not in ("a", "b"):  # for the others, all three are noise
            size, place, speed = np.random.default_rng(take).uniform([1, -4, 30], [3, 4, 120])
            return size * waves(label, take, 6, int(speed)) + place
        kind = label == "b" and difference
        x = waves("same", (label, take), 6, 120 if kind == "speed" else 30)
        return x * (3 if kind == "size" else 1) + 4 * (kind == "place")

    others = [f"other{i}" for i in range(12)]
    classifier = GestureClassifier(point_dim=3, random_state=0)
    classifier.fit(*takes(make, ["a", "b", *others], range(5)))
    assert classifier.score(*takes(make, "ab", range(5, 25))) > 0.9
    assert classifier.score(*takes(make, others, range(5, 10))) > 0.9
    assert onnx_export.export(classifier, tmp_path / "m.onnx") < 2e-3


@pytest.mark.parametrize("told", [{"point_dim": 3}, {"n_people": 2}])
def test_two_people_may_swap_places(told):
    pairs = catalog.generate("sbu")
    classifier = GestureClassifier(random_state=0, **told).fit(pairs.X[:32], pairs.y[:32])
    swapped = [np.roll(x, 45, 1) for x in pairs.X[32:]]
    assert classifier.predict(swapped).tolist() == classifier.predict(pairs.X[32:]).tolist()


def test_a_constant_or_reversed_clip_gets_no_confident_answer():
    bodies = catalog.generate("utkinect")
    classifier = GestureClassifier(point_dim=3, random_state=0).fit(bodies.X[:50], bodies.y[:50])
    new = bodies.X[50:]
    assert np.median(classifier.predict_proba(new).max(1)) > 0.9
    for odd in ([x[::-1] for x in new], [x[[len(x) // 2] * len(x)] for x in new]):
        assert classifier.predict_proba(odd).max() < 0.9


def test_confidence_holds_for_new_people_if_people_are_named():
    def people(names):
        rows = [(p, label, i) for p in names for label in "abcd" for i in range(3)]
        X = [waves(g, 0, 4, 30)[:24] + 1.5 * waves(p + g, i, 4, 30)[:24] for p, g, i in rows]
        return X, np.array([g for _, g, _ in rows]), [p for p, _, _ in rows]

    (X, y, groups), (new, truth, _) = people("ABCDEFGH"), people("IJKLMNOPQRSTUVWXYZ")
    gaps = {}
    for given in (groups, None):
        classifier = GestureClassifier("kernel", random_state=0).fit(X, y, groups=given)
        confidence = classifier.predict_proba(new).max(1).mean()
        gaps[classifier.held_out_["unit"]] = abs(confidence - classifier.score(new, truth))
    assert gaps["people"] < 0.1 < gaps["clips"]


def test_the_calibration_error_is_taken_within_ranges_of_confidence():
    assert calibration_error([0.95, 0.95, 0.55, 0.55], [0, 1, 1, 1]) == pytest.approx(0.45)


@pytest.mark.parametrize("expert", ["kernel", "convolutions", "statistics", "gru", "joints"])
def test_each_expert_learns_alone(expert):
    bodies = catalog.generate("utkinect")
    model = EnsembleClassifier(point_dim=3, experts=[expert], epochs=30, random_state=0)
    assert model.fit(bodies.X[:50], bodies.y[:50]).score(bodies.X[50:], bodies.y[50:]) > 0.8
    assert list(model.opinions(bodies.X[:2])) == [expert]


def test_networks_are_judged_on_clips_if_no_person_can_be_spared():
    X, y = takes(lambda label, i: waves(label, i, 3), "ab", range(10))
    groups = [*"pppppppqqq", *"pppqqqqqqq"]
    model = EnsembleClassifier(experts=["gru"], epochs=2, random_state=0).fit(X, y, groups)
    assert model.held_out_["clips"] == 4


def test_networks_see_the_clips_that_are_too_many_for_the_ridge_regressions(monkeypatch):
    monkeypatch.setattr(ridge, "MAX_CLIPS", 20)
    X, y = takes(lambda label, i: waves(label, i, 3), "ab", range(30))
    model = EnsembleClassifier(epochs=5, random_state=0).fit(X, y)
    assert (model.held_out_["clips"], model.score(X, y)) == (20, 1)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"experts": []}, "at least one"),
        ({"experts": ["joints"]}, "needs point_dim"),
        ({"experts": ["lstm"]}, "lstm"),
    ],
)
def test_unfit_experts_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        EnsembleClassifier(**settings).fit(*takes(lambda *key: waves(*key, 3), "ab", range(2)))
