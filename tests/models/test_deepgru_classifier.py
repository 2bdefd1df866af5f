import numpy as np
import pytest
import torch
from sklearn.model_selection import cross_val_score
from torch import nn

from gesturebook.datasets import catalog
from gesturebook.models.deepgru_classifier import DeepGRUClassifier
from gesturebook.models.training import Monitor

DATA = catalog.generate("utkinect")


def small(**settings):
    defaults = {"point_dim": 3, "widths": (16,), "epochs": 4, "random_state": 0, "device": "cpu"}
    return DeepGRUClassifier(**defaults | settings)


def weights(model):
    return model.network_.state_dict()


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_it_learns_within_scikit_learn(device):
    model = small(widths=(32,), epochs=40, batch_size=16, device=device)
    assert cross_val_score(model, DATA.X, DATA.y, cv=2).mean() > 0.8


@pytest.mark.parametrize("n", [129, 6])
def test_awkward_sample_counts_train(n):
    X = [np.full((1 + i % 3, 3), i % 2) for i in range(n)]
    model = small(epochs=40, shift=0, learning_rate=0.01).fit(X, np.arange(n) % 2)
    assert model.predict(X[:2]).tolist() == [0, 1]


def test_the_seed_alone_decides_and_the_callers_random_state_is_kept():
    before = torch.get_rng_state()
    first = small().fit(DATA.X, DATA.y)
    assert torch.equal(before, torch.get_rng_state())
    torch.rand(3)
    torch.testing.assert_close(weights(first), weights(small().fit(DATA.X, DATA.y)), rtol=0, atol=0)
    assert (
        first.history_[0]["loss"] != small(random_state=1).fit(DATA.X, DATA.y).history_[0]["loss"]
    )


@pytest.mark.parametrize(("dies_after", "damaged"), [(2, False), (8, False), (5, True)])
def test_a_resumed_training_equals_an_unbroken_one(tmp_path, dies_after, damaged):
    def die(done, _):
        if done == dies_after:
            raise KeyboardInterrupt
        return {}

    def note(done, _):
        resumed_epochs.append(done)
        return {}

    resumed_epochs = []
    model = small(epochs=8, averaged=0.5, falling_rate=True)
    with pytest.raises(KeyboardInterrupt):
        model.fit(DATA.X, DATA.y, Monitor(die, tmp_path / "state", 0))
    if damaged:  # as by a power cut: the size is right, and the second half is zeros
        content = (tmp_path / "state").read_bytes()
        (tmp_path / "state").write_bytes(content[: len(content) // 2].ljust(len(content), b"\0"))
    resumed = weights(model.fit(DATA.X, DATA.y, Monitor(note, tmp_path / "state", 0)))
    assert resumed_epochs == list(range(1 if damaged else dies_after, 9))
    torch.testing.assert_close(resumed, weights(model.fit(DATA.X, DATA.y)), rtol=0, atol=0)


def test_the_returned_weights_are_the_mean_of_the_last_epochs():
    def note(*_):
        seen.append(model.network_.attention.score.weight.detach().clone())
        return {}

    seen, model = [], small(epochs=8)
    model.fit(DATA.X, DATA.y, Monitor(note))
    torch.testing.assert_close(model.network_.attention.score.weight, (seen[6] + seen[7]) / 2)


def test_swapping_the_people_swaps_their_attention_and_nothing_else():
    data = catalog.generate("sbu")
    model = small(n_people=2, epochs=1).fit(data.X, data.y)
    pair = [data.X[0], np.roll(data.X[0], 45, axis=1)]
    first, second = model.attention(pair)
    assert first.shape == (len(data.X[0]), 2)
    np.testing.assert_allclose(first, second[:, ::-1], rtol=1e-5)
    np.testing.assert_allclose(*model.predict_proba(pair), rtol=1e-5)


def test_shifted_clips_of_a_small_hand_reach_the_network_near_unit_scale():
    hands = [0.01 * x for x in DATA.X]
    model = small(epochs=1).fit(hands, DATA.y)
    x, _ = model.augmented_batch(hands, torch.device("cpu"))
    assert ((x - model.mean_) / model.scale_).std() == pytest.approx(1, abs=0.4)


def test_gpsr_can_be_switched_off(monkeypatch):
    monkeypatch.delattr("gesturebook.features.gpsr.gpsr")
    assert len(small(gpsr=None).fit(DATA.X, DATA.y).history_) == 4


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([np.zeros((2, 3)), np.zeros((2, 6))], [0, 1], "clip 1 has 6 channels"),
        ([np.zeros((2, 3)), np.zeros((0, 3))], [0, 1], "clip 1 has shape"),
        ([np.zeros((2, 3)), np.full((2, 3), np.nan)], [0, 1], "clip 1 has a missing"),
        ([np.zeros((2, 4))] * 2, [0, 1], "4 channels do not fit"),
        ([np.zeros((2, 3))] * 2, [0, 0], "two classes"),
        ([np.zeros((2, 3))] * 2, [0, 1, 1], "2 clips but y has 3"),
    ],
)
def test_bad_input_is_named(X, y, message):
    with pytest.raises(ValueError, match=message):
        small().fit(X, y)


@pytest.mark.parametrize("each", [False, True])
def test_channels_that_are_not_points_are_scaled_and_never_shifted(each):
    model = DeepGRUClassifier(gpsr=None, augmented=1, scale_channels=each)
    x, _ = model.augmented_batch([np.float32([[0, 1, 1]] * 2)] * 9, torch.device("cpu"))
    assert not x[..., 0].any()
    assert (x[..., 1] != x[..., 2]).all() == each


def test_ones_own_network_gets_the_recipe_and_fresh_batch_statistics():
    class Mean(nn.Module):
        def __init__(self, n_features, n_classes):
            super().__init__()
            self.norm, self.out = nn.BatchNorm1d(n_features), nn.Linear(n_features, n_classes)

        def forward(self, x, lengths):
            return self.out(self.norm(x[torch.arange(len(x)), lengths // 2]))

    model = small(network=Mean, epochs=60, learning_rate=0.03).fit(DATA.X, DATA.y)
    assert model.score(DATA.X, DATA.y) > 0.9
    middles = np.mean([model.network_input(x)[len(x) // 2] for x in DATA.X], axis=0)
    np.testing.assert_allclose(model.network_.norm.running_mean, middles, atol=1e-4)
    with pytest.raises(ValueError, match=r"network=Mean, not Mean\(\)"):
        small(network=Mean(60, 10)).fit(DATA.X, DATA.y)


def test_people_who_take_turns_get_their_attention_by_frame():
    clip = np.float32([[1, 2, 3, 0], [1, 2, 3, 1], [2, 2, 3, 0]])  # the second person leaves
    model = small(person_channel=True, epochs=1).fit([clip, -clip * [1, 1, 1, -1]], [0, 1])
    (weights,) = model.attention([clip])
    assert (weights > 0).tolist() == [[True, True], [True, False]]
    assert weights.sum() == pytest.approx(1)


def test_a_clip_too_long_for_the_memory_is_named(monkeypatch):
    monkeypatch.setattr("gesturebook.models.deepgru_classifier.memory_of", lambda _: 2**26)
    X, long = [np.full((5, 2), i) for i in range(4)], np.ones((10**6, 2))
    model = DeepGRUClassifier(widths=(8,), epochs=1)
    with pytest.raises(ValueError, match="clip 4 has 1,000,000 steps, so a batch of 5 needs"):
        model.fit([*X, long], [0, 1, 0, 1, 0])
    with pytest.raises(ValueError, match="clip 1 has 1,000,000 steps"):
        model.fit(X, [0, 1, 0, 1]).predict([X[0], long])
