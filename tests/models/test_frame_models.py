import copy

import numpy as np
import pytest
import torch
from torch.nn import functional

from gesturebook.models.baselines.frame_models import ExtremeLearningMachine, FrameSVM
from gesturebook.models.few_labels import FewLabels
from gesturebook.models.frames import FrameClassifier
from gesturebook.models.hybrid_estimators import DeepAutoencoder, HybridMLP
from gesturebook.models.hybrid_mlp import HybridNetwork
from gesturebook.models.losses import hybrid_loss
from gesturebook.models.training import Monitor
from gesturebook.speed.adadelta import Adadelta

RANDOM = np.random.default_rng(0)
Y = np.repeat(["a", "b", "c"], 8)
X = [RANDOM.normal(3 * np.eye(4)["abc".index(label)], 1, (30, 4)) for label in Y]


def mlp(**settings):
    return HybridMLP(
        **{"hidden": (32, 16), "epochs": 20, "random_state": 0, "device": "cpu"} | settings
    )


def test_the_loss_is_equation_5_with_a_tied_decoder_and_unlabelled_rows():
    network, x, labels = (
        HybridNetwork([4, 6, 5], 3).double(),
        torch.randn(7, 4).double(),
        torch.tensor([0, 2, 1]),
    )
    for parameter in network.parameters():
        parameter.data.normal_(0, 0.5)
    (first, second), (outer, inner) = network.layers, network.decoder_biases
    code = second(first(x).relu()).relu()
    rebuilt = (code @ second.weight + inner).relu() @ first.weight + outer
    u, y = network.output(code[:3]).sigmoid(), functional.one_hot(labels)
    supervised = -(y * u.log() + (1 - y) * (1 - u).log()).sum(1).mean()
    expected = 0.7 * supervised + 0.3 * (x - rebuilt).square().sum(1).mean() / 2
    torch.testing.assert_close(hybrid_loss(network, x, labels, 0.3), expected)


def test_adadelta_equals_torchs():
    ours = HybridNetwork([4, 6], 3).double()
    theirs, x = copy.deepcopy(ours), torch.randn(9, 4).double()
    for network, optimizer in (
        (ours, Adadelta(ours.parameters(), 0.99, 1e-6)),
        (theirs, torch.optim.Adadelta(theirs.parameters(), rho=0.99)),
    ):
        for _ in range(30):
            optimizer.zero_grad()
            hybrid_loss(network, x, torch.arange(9) % 3, 0.5).backward()
            optimizer.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())


@pytest.mark.parametrize(
    "model",
    [
        mlp(reconstruction=0),
        mlp(reconstruction=0.5, stride=2),
        pytest.param(mlp(device="cuda"), marks=pytest.mark.gpu),
        ExtremeLearningMachine(units=50, random_state=0),
        FrameSVM(max_frames=200, random_state=0),
        FewLabels(mlp(), 0.3, use_rest=True, random_state=0),
    ],
    ids=lambda model: type(model).__name__,
)
def test_each_method_learns_and_labels_every_frame(model):
    clips, frames = model.fit(X[::2], Y[::2]).predict_with_frames(X[1::2])
    assert clips.tolist() == Y[1::2].tolist()
    assert (np.array(frames) == Y[1::2, None]).mean() > 0.85
    assert np.shape(frames) == (12, 30)


def test_log_probabilities_are_summed_where_votes_would_differ():
    class Given(FrameClassifier):
        classes_ = np.array(["a", "b"])

        def frame_scores(self, X):
            return X

    probabilities = np.array([[0.6, 0.4], [0.6, 0.4], [0.01, 0.99]])
    votes = Given()._votes(probabilities.argmax(1))
    assert Given().predict([np.log(probabilities), votes]).tolist() == ["b", "a"]


def test_the_chunked_elm_equals_the_direct_solution(monkeypatch):
    monkeypatch.setattr("gesturebook.models.baselines.frame_models.CHUNK", 50)
    model = ExtremeLearningMachine(units=20, ridges=[0.5], random_state=0).fit(X, Y)
    hidden = model._hidden(model._inputs(X)[0])
    targets = np.where(Y.repeat(30)[:, None] == model.classes_, 1, -1)
    direct = np.linalg.solve(hidden.T @ hidden + 0.5 * np.eye(20), hidden.T @ targets)
    np.testing.assert_allclose(model.output_, direct, atol=1e-8)


def test_the_svm_records_its_subsample_and_copes_with_one_clip_a_class():
    chosen = FrameSVM(max_frames=50, random_state=0).fit(X[::8], Y[::8]).chosen_
    assert (chosen["frames_used"], chosen["frames_offered"]) == (50, 90)


def test_unlabelled_frames_are_learnt_by_the_reconstruction_alone():
    elsewhere = [RANDOM.normal([0, 0, 0, 9], 1, (200, 4))]

    def error(model):
        x = torch.from_numpy(model._inputs(elsewhere)[0])
        return functional.mse_loss(model.network_.decode(model.network_.encode(x)), x).item()

    models = [mlp(random_state=seed) for seed in range(3)]
    with_them = sum(error(model.fit(X, Y, elsewhere)) for model in models)
    assert with_them < sum(error(model.fit(X, Y)) for model in models) / 2
    assert error(mlp(reconstruction=0).fit(X, Y, elsewhere)) == error(
        mlp(reconstruction=0).fit(X, Y)
    )


def test_the_autoencoder_learns_a_linear_code():
    model = DeepAutoencoder(hidden=(32, 2), epochs=30, random_state=0).fit(X)
    assert model.history_[-1]["loss"] < model.history_[0]["loss"] / 2
    codes = np.array(model.transform(X))
    assert codes.shape == (24, 30, 2)
    assert codes.min() < 0


@pytest.mark.parametrize("kind", [HybridMLP, DeepAutoencoder])
def test_a_training_long_enough_to_be_saved_resumes_exactly(tmp_path, kind):
    def die(done, _):
        if done == 3:
            raise KeyboardInterrupt
        return {}

    X, y = list(np.random.default_rng(0).normal(size=(6, 20, 4))), np.arange(6) % 2
    model = kind(hidden=(8, 4), epochs=5, device="cpu", random_state=0)
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, y, monitor=Monitor(die, tmp_path / "state", 0))
    resumed = model.fit(X, y, monitor=Monitor(None, tmp_path / "state", 0)).network_.state_dict()
    torch.testing.assert_close(resumed, model.fit(X, y).network_.state_dict(), rtol=0, atol=0)
