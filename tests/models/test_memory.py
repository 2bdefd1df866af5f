"""Input that does not fit into memory is refused by name."""

import numpy as np
import pytest
import torch
from torch import nn

from gesturebook.models.deepgru_classifier import DeepGRUClassifier

X, Y = [np.ones((n, 3), np.float32) for n in (5, 90_000, 5, 5)], ["a", "b", "a", "b"]


def test_a_long_clip_is_refused_before_training(monkeypatch):
    monkeypatch.setattr("gesturebook.models.deepgru_classifier.memory_of", lambda _: 2**30)
    with pytest.raises(ValueError, match="clip 1 has 90,000 steps"):
        DeepGRUClassifier().fit(X, Y)


class Greedy(nn.Linear):
    def forward(self, x, lengths):
        return torch.empty(2**55)


def test_a_failed_allocation_says_what_to_change():
    with pytest.raises(ValueError, match="lower batch_size"):
        DeepGRUClassifier(network=Greedy, device="cpu").fit([x[:5] for x in X], Y)
