"""Whether the code that is loaded still gives each recipe's stored golden fit."""

import json
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any
from unittest import mock

import numpy as np
import torch
from torch import Tensor

from gesturebook.common.errors import DataWarning
from gesturebook.common.files import write_text
from gesturebook.common.runtime import using_threads
from gesturebook.common.spans import from_json
from gesturebook.datasets import catalog
from gesturebook.datasets.utkinect_streams import uncut
from gesturebook.evaluation.runs import recipes
from gesturebook.evaluation.runs.golden_fits import FITS, Fit
from gesturebook.features.mirror import mirrored
from gesturebook.speed.switch import use_bfloat16

STORED = Path(__file__).with_name("golden.json")
TOLERANCE = 5e-3  # relative and absolute; processors and thread counts round differently

Outcome = dict[str, list[float]]


@cache
def examples(name: str) -> tuple[list[np.ndarray], np.ndarray, list[np.ndarray]]:
    """Training clips, their labels and new clips, with noise, so that no method is always sure."""
    if name == "streams":
        data = uncut(catalog.generate("utkinect"))
        return list(data.X[:4]), data.y[:4], list(data.X[4:6])
    if name == "strokes":  # one hand, seen from the front
        X, y, new = examples("streams")
        return [x[:, 21:23] for x in X], y, [x[:, 21:23] for x in new]
    if name == "poses":  # each gesture's middle frame is held
        X, y, _ = examples("streams")
        X = [x[:, 15:24].copy() for x in X]
        for x, text in zip(X, y, strict=True):
            for _, start, end in from_json(text):
                x[start:end] = x[(start + end) // 2] + 0.01 * x[start:end]
        return X[:3], y[:3], X[3:]
    if name == "uneven":  # one channel drowns the others
        X, y, new = examples("inertial")
        gain = np.array([300, 1, 1, 1, 1, 1], np.float32)
        return [gain * x for x in X], y, [gain * x for x in new]
    if name == "flawed":  # a lost frame, a lost joint and a spike
        X, y, new = examples("utkinect")
        X, new = [x.copy() for x in X], [x.copy() for x in new]
        for x in [*X[::2], *new]:
            x[3], x[6:8, 21:24], x[10, 5] = 0, np.nan, 50
        return X, y, new
    if name == "sided":  # each class is another one's mirror image
        X, y, new = examples("inertial")
        images = [mirrored(torch.tensor(x), [1, 0], 3).numpy() for x in X]
        return X + images, np.concatenate([y, np.char.upper(y)]), new
    if name == "sized":  # each class is another one at thrice the size
        X, y, new = examples("inertial")
        X, y = [x for x, label in zip(X, y, strict=True) if label < "g2"], y[y < "g2"]
        return (
            X + [3 * x for x in X],
            np.concatenate([y, np.char.upper(y)]),
            [1.8 * x for x in X[:4]],
        )
    data, random = catalog.generate(name), np.random.RandomState(0)
    X = [x.copy() for x in data.X]
    for x in X:
        moving = x[:, : x.shape[1] // 3 * 3]  # NTU's last channel numbers the people
        moving += random.normal(0, 0.5 * moving.std(0).mean(), moving.shape)
    order = random.permutation(len(X))
    train, others = order[4:64].tolist(), order[:4].tolist()
    return [X[i] for i in train], data.y[train], [X[i] for i in others]


def estimator(recipe: str, fit: Fit) -> Any:
    model = recipes.build({"class": recipe, **fit.settings})
    seeds = [name for name in model.get_params() if name.endswith("random_state")]
    return model.set_params(**dict.fromkeys(seeds, 0))


def outcome(recipe: str, fit: Fit) -> Outcome:
    X, y, new = examples(fit.data)
    constants = [resolve_name(f"gesturebook.{name}") for name in fit.lowered]
    with conditions(fit):
        model = estimator(recipe, fit)
        if recipe != "MiniRocket":
            model.fit(X, y)
        outputs = fit.probe(model, new)
    history = getattr(getattr(model, "model_", model), "history_", [])
    numbers = {
        "losses": [row["loss"] for row in history],
        "outputs": outputs,
        "constants": np.hstack([[], *constants]),
    }
    return {name: np.ravel(v).astype(float).round(5).tolist() for name, v in numbers.items()}


def moved(recipe: str) -> list[str]:
    """Those of the recipe's fits that do not give their stored numbers."""
    stored = _stored()
    return [
        name
        for name, fit in FITS[recipe].items()
        if not _gives(recipe, fit, stored.get(_key(recipe, name)))
    ]


def store_missing() -> list[str]:
    """Stores the fits of new recipes and versions. A stored fit is never replaced."""
    stored = _stored()
    wanted = {_key(r, name): (r, fit) for r, fits in FITS.items() for name, fit in fits.items()}
    lines = [
        f"{json.dumps(key)}: {json.dumps(stored.get(key) or outcome(*what))}"
        for key, what in wanted.items()
    ]
    write_text(STORED, "{\n" + ",\n".join(lines) + "\n}\n")
    return [key for key in wanted if key not in stored]


def _key(recipe: str, fit: str) -> str:
    return f"{recipe} {recipes.RECIPES[recipe].version}, {fit}"


def _stored() -> dict[str, Outcome]:
    return json.loads(STORED.read_text())


def _gives(recipe: str, fit: Fit, stored: Outcome | None) -> bool:
    try:
        ours = outcome(recipe, fit)
    except Exception:  # an edit may well suit its author's data and not ours
        return False
    return stored is not None and all(
        len(ours[name]) == len(values) and np.allclose(ours[name], values, TOLERANCE, TOLERANCE)
        for name, values in stored.items()
    )


@contextmanager
def conditions(fit: Fit) -> Iterator[None]:
    """The fit's lowered constants, and the same masks, signs and steps on every platform."""

    def signed(decompose: Any, *arguments: Any) -> tuple[Tensor, ...]:
        *others, vectors = decompose(*arguments)
        return *others, vectors * (
            torch.arange(len(vectors)).clamp(max=40).to(vectors).exp() @ vectors
        ).sign()

    def dropout(x: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
        return x * (torch.rand(x.shape) >= p) / (1 - p) if training else x

    replaced = {f"gesturebook.{name}": value for name, value in fit.lowered.items()}
    replaced |= {"torch.nn.functional.dropout": dropout}
    for name in ("torch.linalg.eigh", "torch.svd_lowrank"):
        replaced[name] = partial(signed, resolve_name(name))
    # At AdamW's own epsilon, a gradient that is only rounding error takes a full step.
    replaced["torch.optim.AdamW"] = partial(torch.optim.AdamW, eps=1e-2)
    with ExitStack() as stack, using_threads(1), use_bfloat16(False):
        stack.enter_context(warnings.catch_warnings(action="ignore", category=DataWarning))
        for name, value in replaced.items():
            stack.enter_context(mock.patch(name, value))
        yield
