import json

import numpy as np
import pytest
from sklearn.base import clone

from gesturebook.evaluation.runs import golden, recipes
from gesturebook.evaluation.runs.fold import train_and_score
from gesturebook.evaluation.runs.golden_fits import FITS


@pytest.mark.parametrize("recipe", recipes.RECIPES)
def test_each_recipe_gives_its_golden_fits(recipe):
    assert recipes.name_of(recipes.estimator_class(recipe)) == recipe
    assert FITS[recipe]
    assert golden.moved(recipe) == [], "raise its version, then run `gesturebook golden`"


@pytest.mark.parametrize(
    ("recipe", "target", "value"),
    [
        ("DeepGRUClassifier", "models.deepgru.Attention.join", lambda _, c, h: c.repeat(1, 2)),
        ("DeepGRUClassifier", "features.gpsr.draw_counts", lambda n: (n, 0 * n)),
        ("DeepGRUClassifier", "models.deepgru_classifier.refit_batch_norm", lambda *_: None),
        ("HybridMLP", "models.losses.reconstruction_loss", lambda a, b: (a - b).square().sum()),
        ("BlendClassifier", "recogniser.experts.kernel._RIDGE", 0.03),
        ("BlendClassifier", "recogniser.experts.ridge.MAX_CLIPS", 5000),
        ("BlendClassifier", "recogniser.experts.network._RATE", 7e-3),
        ("BlendClassifier", "recogniser.experts.measures._TAILS", 5),
        ("Spotting", "recogniser.streams.targets._WINDOWS", 256),
        ("Jackknife", "models.baselines.jackknife.evenly_spaced", None),
    ],
)
def test_a_change_moves_them(monkeypatch, recipe, target, value):
    monkeypatch.setattr(f"gesturebook.{target}", value)
    assert golden.moved(recipe)


def test_only_a_new_version_gets_new_numbers(tmp_path, monkeypatch):
    stored = json.loads(golden.STORED.read_text())
    stored["Dollar3 1, channels"]["outputs"][0] += 1
    (tmp_path / "golden.json").write_text(json.dumps(stored))
    monkeypatch.setattr(golden, "STORED", tmp_path / "golden.json")
    assert golden.store_missing() == []
    assert golden.moved("Dollar3") == ["channels"]
    monkeypatch.setitem(recipes.RECIPES, "Dollar3", recipes.RECIPES["Dollar3"]._replace(version=2))
    assert golden.store_missing() == ["Dollar3 2, channels"]
    assert golden.moved("Dollar3") == []


TRANSFORMERS = {"PoseFeatures", "DeepAutoencoder", "FramePCA"}  # which run within the others


@pytest.mark.parametrize("recipe", sorted(recipes.RECIPES.keys() - TRANSFORMERS))
def test_neither_test_clips_nor_test_labels_reach_the_model(recipe):
    if recipe == "MiniRocket":
        pytest.importorskip("aeon")
    fit = next(iter(FITS[recipe].values()))
    X, y, new = golden.examples(fit.data)
    outputs = []
    with golden.conditions(fit):
        model = golden.estimator(recipe, fit)
        for test in [(X[:2], y[:2]), (X[:2], y[2:4]), ([3 * x[::-1] for x in new], y[: len(new)])]:
            train_and_score(fitted := clone(model), (X, y), test)
            outputs.append(np.ravel(fit.probe(fitted, new)).tolist())
        alone = np.ravel(fit.probe(model.fit(X, y), new)).tolist()
    assert outputs == [alone] * 3
