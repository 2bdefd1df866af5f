"""Models of each released format must keep opening, and meaning the same. Never regenerate these.

A model is kept as its description and its tensors' shapes; the values come from their names,
unless they are listed.
"""

import json
import zlib
from pathlib import Path

import numpy as np
import pytest
import torch

from gesturebook import GestureClassifier
from gesturebook.common import tensor_file
from gesturebook.recogniser.streams.spotter import pose_pairs

STORED = Path(__file__).parents[1] / "stored"


def made_up(name, shape):
    if name == "codes":
        return torch.arange(shape[0]) % 3
    values = np.random.RandomState(zlib.crc32(name.encode())).normal(0, 0.15, shape)
    positive = name.endswith(("running_var", "scale", "sharpness", "strangest"))
    return torch.tensor(values + 2 * positive, dtype=torch.float32)


def outputs(path, channels):
    classifier = GestureClassifier.load(path)
    frames = made_up("frames", (40, channels))
    spotter = classifier.spotter_
    with torch.no_grad():
        scores = spotter.windows(
            spotter.embed(spotter.features(pose_pairs(frames))), torch.tensor([30])
        ).scores
    return [*classifier.predict_proba([frames.numpy()])[0], *scores[0, 0].tolist()]


def models(version):
    return [(version, m) for m in json.loads((STORED / f"models-{version}.json").read_text())]


@pytest.mark.parametrize(("version", "stored"), models(1) + models(2) + models(3))
def test_models_of_each_format(version, stored, tmp_path, monkeypatch):
    tensors = {name: made_up(name, shape) for name, shape in stored["shapes"].items()}
    tensors |= {name: torch.tensor(values) for name, values in stored.get("values", {}).items()}
    with monkeypatch.context() as then:
        then.setattr(tensor_file, "FORMAT_VERSION", version)
        tensor_file.write(tmp_path / "model", stored["description"], tensors)
    found = outputs(tmp_path / "model", 12)
    np.testing.assert_allclose(found, stored["outputs"], atol=1e-3)
