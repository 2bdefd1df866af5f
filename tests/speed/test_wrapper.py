"""The tuned paths give the numbers of the stock modules that they wrap."""

from contextlib import nullcontext

import pytest
import torch
from sklearn.model_selection import GroupKFold
from torch import nn
from torch.nn.utils.rnn import pack_sequence, pad_packed_sequence

from gesturebook import DeepGRU
from gesturebook.datasets import catalog
from gesturebook.evaluation.experiment import Experiment
from gesturebook.evaluation.runs.jobs import plan
from gesturebook.models.baselines.plain import PlainClassifier
from gesturebook.models.deepgru import Encoder
from gesturebook.models.deepgru_classifier import DeepGRUClassifier
from gesturebook.models.hybrid_estimators import HybridMLP
from gesturebook.speed import allocator, products, wrapper
from gesturebook.speed.switch import mixed_precision, use_bfloat16, use_tuned
from gesturebook.speed.wrapper import tuned
from small_runs import run

DATA = catalog.generate("utkinect")


@pytest.fixture
def tuned_layers(monkeypatch):
    """Grows with each GRU layer that takes the tuned path."""
    calls, run_gru = [], wrapper.run_gru
    monkeypatch.setattr(wrapper, "run_gru", lambda *given: calls.append(1) or run_gru(*given))
    torch.manual_seed(0)
    return calls


def both_ways(function, inputs):
    results = []
    for on in (True, False):
        with use_tuned(on), tuned():
            outputs = function()
        total = sum(output.sin().sum() for output in outputs)
        results.append([*outputs, *torch.autograd.grad(total, inputs)])
    return results


@pytest.mark.parametrize(
    "lengths", [[1], [7, 7, 7], [9, 1, 4, 4, 2], [300, 250, 30], [2] * 67 + [1] * 3]
)
@pytest.mark.parametrize(
    ("dtype", "onednn", "tolerance"),
    [(torch.float64, False, 1e-11), (torch.float32, False, 2e-4), (torch.float32, True, 2e-4)],
)
def test_packed_sequences(monkeypatch, tuned_layers, lengths, dtype, onednn, tolerance):
    if onednn and not torch.backends.mkldnn.is_available():
        pytest.skip("torch was built without oneDNN")
    monkeypatch.setattr(products, "has_onednn", lambda: onednn)
    layer = nn.GRU(5, 24).to(dtype)
    packed = pack_sequence([torch.randn(n, 5, dtype=dtype) for n in lengths], enforce_sorted=False)

    def states():
        every, last = layer(packed)
        return *pad_packed_sequence(every, True, 0.5, 301), last

    ours, stock = both_ways(states, [packed.data.requires_grad_(), *layer.parameters()])
    torch.testing.assert_close(ours, stock, rtol=tolerance, atol=tolerance)
    assert tuned_layers == [1]


@pytest.mark.parametrize(
    ("options", "start", "is_tuned"),
    [
        *(({}, None, True), ({"batch_first": True}, None, True), ({}, torch.ones(1, 3, 4), False)),
        *(({"num_layers": 2}, None, False), ({"bidirectional": True}, None, False)),
        *(({"bias": False}, None, False), ({"bias": False, "num_layers": 2}, None, False)),
    ],
)
def test_any_other_gru_still_gives_its_own_numbers(tuned_layers, options, start, is_tuned):
    layer, x = nn.GRU(2, 4, **options), torch.randn(5, 3, 2)
    torch.testing.assert_close(*both_ways(lambda: layer(x, start), list(layer.parameters())))
    assert bool(tuned_layers) == is_tuned


def test_one_switch_turns_off_what_a_bare_network_has_by_default(tuned_layers, monkeypatch):
    network, x = DeepGRU(3, 2, (4, 4)), torch.randn(2, 5, 3)
    network(x, [5, 2])
    assert len(tuned_layers) == 2
    PlainClassifier(widths=(4,), epochs=1).fit(DATA.X, DATA.y).predict(DATA.X)
    monkeypatch.setenv("GESTUREBOOK_TUNED", "0")
    network(x, [5, 2])
    assert run(None, folds=1)[0].hardware["tuned"] is False
    assert len(tuned_layers) == 2


def test_a_hook_on_a_layer_is_not_bypassed():
    network, seen = DeepGRU(3, 2, (4,)), []
    network.encoder.layers[0].register_forward_hook(lambda *_: seen.append(1))
    network(torch.randn(2, 5, 3), [5, 2])
    assert seen == [1]


@pytest.mark.parametrize("model", [DeepGRUClassifier(widths=(8,)), HybridMLP(hidden=(40, 20))])
def test_training_is_the_same_either_way(monkeypatch, model):
    monkeypatch.setattr(products, "has_onednn", torch.backends.mkldnn.is_available)
    model, losses = model.set_params(epochs=3, random_state=0, device="cpu"), []
    for on in (True, False):
        with use_tuned(on):
            losses.append([row["loss"] for row in model.fit(DATA.X, DATA.y).history_])
    assert losses[0] == pytest.approx(losses[1], rel=1e-3)


def test_the_allocator_of_a_users_process_is_left_alone(monkeypatch):
    monkeypatch.setattr(allocator, "ctypes", None)  # any use of it fails
    assert len(run(None, folds=1)) == 1


@pytest.fixture
def with_bfloat16(monkeypatch):
    """Torch emulates it on processors that have none."""
    monkeypatch.setattr("gesturebook.speed.switch.has_bfloat16", lambda: True)


def test_bfloat16_products_give_nearly_the_same_float32_gradients(with_bfloat16):
    torch.manual_seed(0)
    encoder, x, found = Encoder(6, (256, 16)), torch.randn(5, 20, 6), []
    for precision in (nullcontext(), mixed_precision(encoder)):
        with use_bfloat16(True), precision:
            loss = encoder(x, torch.tensor([20, 3, 9, 20, 1])).square().sum()
        found.append(torch.autograd.grad(loss, list(encoder.parameters())))
    for exact, rounded in zip(*found, strict=True):
        assert rounded.dtype == torch.float32
        assert 0 < (exact - rounded).norm() < 0.03 * exact.norm()


def test_a_record_names_bfloat16_only_if_its_fold_used_it(with_bfloat16, monkeypatch, tmp_path):
    experiment = Experiment("small", DATA, GroupKFold(2))

    def products(widths):
        model = DeepGRUClassifier(widths=widths, epochs=1, device="cpu")
        (job,) = plan(experiment, "deepgru", model, folds=1, recorded=False)
        return job.run(tmp_path).hardware.get("gru_products")

    monkeypatch.delenv("GESTUREBOOK_BFLOAT16", raising=False)
    assert [products((256,)), products((16,))] == ["bfloat16", None]
    monkeypatch.setenv("GESTUREBOOK_BFLOAT16", "0")
    assert products((256,)) is None


def test_batches_of_any_lengths_share_a_few_shapes(monkeypatch):
    monkeypatch.setattr(products, "has_onednn", lambda: True)
    rounded = {rows: products.round_rows(rows) for rows in range(3000, 4000)}
    assert len(set(rounded.values())) < 10
    assert all(rows <= more < 1.07 * rows for rows, more in rounded.items())
