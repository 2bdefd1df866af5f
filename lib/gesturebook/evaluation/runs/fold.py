"""Training and scoring one fold. Test labels reach only the score, never the estimator."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import has_fit_parameter

from gesturebook.models.deepgru import DeepGRU
from gesturebook.models.training import Monitor

Labelled = tuple[list[np.ndarray], np.ndarray]


def train_and_score(
    model: Any,
    train: Labelled,
    test: Labelled,
    details: Callable[..., dict[str, list[Any]]] | None = None,
    test_curve: bool = True,
    checkpoint: Path | None = None,
    report_progress: Callable[[float], None] = lambda share: None,
    people: np.ndarray | None = None,
) -> dict[str, Any]:
    """The fields of a run record that training decides. `people` are the training clips'."""

    scoring_seconds = 0.0

    def observe(done: int, epochs: int) -> dict[str, float]:
        nonlocal scoring_seconds
        report_progress(done / epochs)
        if not test_curve:
            return {}
        began = time.monotonic()
        correct = int((model.predict(test[0]) == test[1]).sum())
        scoring_seconds += time.monotonic() - began
        return {"test_correct": correct}

    started = time.monotonic()
    offered = {"monitor": Monitor(observe, checkpoint), "groups": people}
    model.fit(*train, **{k: v for k, v in offered.items() if has_fit_parameter(model, k)})
    curve = _curve(model)
    # Epochs before a resumption count too.
    seconds = max(time.monotonic() - started - scoring_seconds, sum(curve.get("seconds", ())))
    by_clip = details(model, *test) if details else {}
    if hasattr(model, "opinions"):
        by_clip |= _expert_details(model, *test)
    if hasattr(model, "predict_with_frames"):
        predicted, frames = model.predict_with_frames(test[0])
        by_clip["frames"] = [len(clip) for clip in frames]
        by_clip["frames_correct"] = [
            int((f == y).sum()) for f, y in zip(frames, test[1], strict=True)
        ]
    else:
        predicted = model.predict(test[0])
    return {
        "predicted": np.asarray(predicted).tolist(),
        "curve": curve,
        "details": by_clip,
        "training_seconds": round(seconds, 2),
        "chosen": getattr(model, "chosen_", {}),
    }


def _curve(model: Any) -> dict[str, list[float]]:
    """The numbers in `history_`, be it rows by epoch, columns by name, or just the losses."""
    try:
        table = pd.DataFrame(getattr(model, "history_", None)).rename(columns={0: "loss"})
    except (ValueError, TypeError):
        return {}
    columns = table.select_dtypes("number").to_dict("list")
    return {str(name): [round(value, 4) for value in values] for name, values in columns.items()}


def _expert_details(model: Any, X: list[np.ndarray], y: np.ndarray) -> dict[str, list[Any]]:
    """Each clip's confidence, and whether it is right by each expert alone, and without it."""
    details = {"confidence": model.predict_proba(X).max(1).round(2).tolist()}
    if len(opinions := model.opinions(X)) > 1:
        total = sum(opinions.values())
        for expert, own in opinions.items():
            for how, logits in (("only", own), ("without", total - own)):
                right = model.classes_[logits.argmax(1)] == y
                details[f"{how} {expert}"] = right.astype(int).tolist()
    return details


def attention_details(model: Any, X: list[np.ndarray], y: np.ndarray) -> dict[str, list[Any]]:
    """Each clip's attention weights and class probabilities, for the attention figure."""
    if not hasattr(getattr(model, "network_", DeepGRU), "attend"):  # a user's own, without any
        return {}
    classes = model.classes_.tolist()
    return {
        "attention": [weights.astype(float).round(4).tolist() for weights in model.attention(X)],
        "probabilities": [
            dict(zip(classes, row, strict=True)) for row in model.predict_proba(X).round(3).tolist()
        ],
    }
