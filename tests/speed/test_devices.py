"""What can be checked of the GPU path without one: the `meta` device holds no values, so it
refuses CPU operands and any read by the host."""

import os
import time
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import LeaveOneGroupOut
from torch.overrides import TorchFunctionMode

from gesturebook.datasets import catalog
from gesturebook.evaluation.experiment import Experiment
from gesturebook.evaluation.runs import runner, workers
from gesturebook.evaluation.runs.jobs import plan
from gesturebook.models.baselines.jackknife import Jackknife
from gesturebook.models.deepgru import Encoder
from gesturebook.models.deepgru_classifier import DeepGRUClassifier
from gesturebook.models.hybrid_estimators import HybridMLP
from gesturebook.recogniser.ensemble.classifier import EnsembleClassifier

BODIES, PAIRS = catalog.generate("utkinect"), catalog.generate("sbu")
PEOPLE = Experiment("e", BODIES, LeaveOneGroupOut())


class NoWaiting(TorchFunctionMode):
    """Fails on the copies from the host for which CUDA would wait."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        result = function(*args, **(kwargs or {}))
        if function is torch.Tensor.to and args[0].is_cpu and result.is_meta:
            assert (kwargs or {}).get("non_blocking"), "a blocking copy"
        if function is torch.Tensor.__getitem__ and args[0].is_meta:
            indices = args[1] if isinstance(args[1], tuple) else [args[1]]
            assert not any(torch.is_tensor(i) and i.is_cpu for i in indices), "an index on the host"
        return result


class StepTakenError(Exception):
    pass


def unpacked(encoder, x, _):
    for layer in encoder.layers:
        x = layer(x)[0]
    return x


def one_step(network, optimizer, losses, *_, **__):
    with NoWaiting():
        loss = next(losses(0))
    loss.backward()
    assert all(p.grad.is_meta for p in network.parameters())
    raise StepTakenError


@pytest.mark.parametrize(
    ("model", "data", "more"),
    [
        (DeepGRUClassifier(point_dim=3, rotation=0.5, widths=(8,)), BODIES, {}),
        (DeepGRUClassifier(point_dim=3, n_people=2, widths=(8,)), PAIRS, {}),
        (HybridMLP(hidden=(8, 4)), BODIES, {"unlabelled": BODIES.X[:3]}),
        (EnsembleClassifier(point_dim=3, experts=["joints"]), BODIES, {}),
        (EnsembleClassifier(point_dim=3, experts=["gru"]), BODIES, {}),
    ],
)
def test_a_step_stays_on_its_device_and_never_waits(monkeypatch, model, data, more):
    home = type(model).__module__.replace("ensemble.classifier", "experts.network")
    monkeypatch.setattr(f"{home}.train", one_step)
    # On a GPU, graphs take the place of packing, which reads from the device.
    monkeypatch.setattr(Encoder, "forward", unpacked)
    with pytest.raises(StepTakenError):
        model.set_params(device="meta").fit(data.X[::4], data.y[::4], **more)


@pytest.mark.parametrize(
    ("model", "gigabytes", "small", "expected"),
    [
        (DeepGRUClassifier(), 80, 10**6, (8, 2)),
        (DeepGRUClassifier(), 8, 10**6, (4, 4)),
        (DeepGRUClassifier(), 80, 10, (2, 8)),
        (DeepGRUClassifier(device="cpu"), 80, 10**6, (16, 1)),
        (DeepGRUClassifier(device="cpu"), 80, 10, (8, 2)),
        (Jackknife(), 80, 10**6, (16, 1)),
    ],
)
def test_small_folds_share_two_gpus(monkeypatch, model, gigabytes, small, expected):
    card = SimpleNamespace(total_memory=gigabytes << 30)
    monkeypatch.setattr("torch.cuda.device_count", lambda: 2)
    monkeypatch.setattr("gesturebook.evaluation.runs.workers.has_usable_gpu", lambda: True)
    monkeypatch.setattr("torch.cuda.get_device_properties", lambda _: card)
    monkeypatch.setattr("joblib.cpu_count", lambda: 16)
    monkeypatch.setattr(workers, "_SMALL", small)
    assert workers.share_out(plan(PEOPLE, "m", model, seeds=4, recorded=False), None) == expected


def test_each_worker_gets_one_of_the_visible_gpus(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "5,7")
    monkeypatch.setattr("torch.cuda.device_count", lambda: 2)
    monkeypatch.setattr("gesturebook.evaluation.runs.workers.has_usable_gpu", lambda: True)

    def report(model, X, y):
        (tmp_path / f"{os.getpid()}.pid").touch()
        while len(list(tmp_path.glob("*.pid"))) < 2:  # so that one worker does not take both
            time.sleep(0.05)
        return {"gpu": [os.environ["CUDA_VISIBLE_DEVICES"]]}

    experiment = Experiment("e", BODIES, LeaveOneGroupOut(), details=report)
    run = runner.run([experiment], {"m": DummyClassifier()}, tmp_path, folds=2, workers=2)
    assert sorted(record.details["gpu"] for record in run) == [["5"], ["7"]]


@pytest.mark.gpu
@pytest.mark.parametrize(
    "model",
    [
        DeepGRUClassifier(point_dim=3, widths=(32,), batch_size=16),
        HybridMLP(hidden=(32,)),
        EnsembleClassifier(point_dim=3, experts=["gru", "joints"]),
    ],
)
def test_folds_on_the_gpu_score_like_those_on_the_cpu(tmp_path, model):
    scores = []
    for device in ("cpu", "cuda"):
        run = runner.run([PEOPLE], {"m": model.set_params(device=device, epochs=40)}, tmp_path)
        scores.append(np.mean([record.correct.mean() for record in run]))
    assert all(record.hardware["gpu"] for record in run)
    assert scores[1] == pytest.approx(scores[0], abs=0.1)
