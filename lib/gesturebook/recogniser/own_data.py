"""Cross-validating methods on a user's own folder, and the report on it."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold, StratifiedKFold

from gesturebook.common.errors import DataWarning, GesturebookError
from gesturebook.datasets.base import Dataset
from gesturebook.evaluation import statistics
from gesturebook.evaluation.experiment import Experiment
from gesturebook.evaluation.runs import records, runner
from gesturebook.recogniser.classifier import GestureClassifier
from gesturebook.recogniser.recordings.folder import Folder

MAX_FOLDS = 5


@dataclass(frozen=True)
class Evaluation:
    folder: Folder
    protocol: str
    scores: pd.DataFrame  # a row for each method
    clips: pd.DataFrame  # the first method's held-out verdict on each recording
    suspects: pd.DataFrame  # those of its rows that look mislabelled

    def to_html(self) -> str:
        labels = sorted(set(self.clips["label"]))
        counts = pd.crosstab(self.clips["label"], self.clips["predicted"]).reindex(
            columns=labels, fill_value=0
        )
        page = Path(__file__).with_name("own_data.html").read_text(encoding="utf-8")
        return jinja2.Template(page, autoescape=True).render(evaluation=self, counts=counts)


def evaluate(folder: Folder, methods: Sequence[str]) -> Evaluation:
    if folder.options.continuous:
        raise GesturebookError("only cut clips can be evaluated")
    protocol, description = _protocol(folder)
    groups = "subject" if isinstance(protocol, GroupKFold) else None
    # Unrepaired, so that each fold learns from its own training clips how to repair.
    columns = folder.schema.columns
    data = folder.with_frames([columns.frames(r.table)[0] for r in folder.recordings])
    experiment = Experiment("Evaluating", data, protocol, groups, details=_confidence)
    settings: dict[str, Any] = {
        "point_dim": folder.point_dim,
        "n_people": folder.options.people,
        "channel_names": columns.names,
        "columns": list(range(len(columns.channels))),
    }
    run = runner.run([experiment], {m: GestureClassifier(m, **settings) for m in methods}, None)
    verdicts = [
        pd.DataFrame({"file": r.ids, "label": r.true, "predicted": r.predicted, **r.details})
        for r in run
        if r.method == methods[0]
    ]
    scores = pd.DataFrame(
        [
            (
                method,
                *_accuracy(own),
                statistics.calibration_error(own),
                statistics.training_seconds(own),
            )
            for (_, method), own in records.by_run(run).items()
        ],
        columns=["method", "accuracy", "low", "high", "calibration_error", "training_seconds"],
    )
    clips = pd.concat(verdicts, ignore_index=True)
    judge = GestureClassifier(methods[0], random_state=0, **settings)
    return Evaluation(folder, description, scores, clips, _suspects(clips, data, judge))


def _suspects(clips: pd.DataFrame, data: Dataset, judge: GestureClassifier) -> pd.DataFrame:
    """Recordings that a model which never saw them takes for another class, with confidence."""
    doubted = clips[(clips["confidence"] > 0.6) & (clips["own"] < 0.1)].sort_values("own")
    rows = pd.Index(data.column("id")).get_indexer(doubted["file"]).tolist()
    others = np.delete(np.arange(len(data.y)), rows).tolist()
    if len(rows) < 2 or len(set(data.y[others])) < 2:
        return doubted
    # One wrong label casts doubt on its neighbours, so a model without any of them is asked too.
    with warnings.catch_warnings(action="ignore", category=DataWarning):
        judge.fit([data.X[i] for i in others], data.y[others])
        return doubted[judge.predict([data.X[i] for i in rows]) != data.y[rows]]


def _accuracy(run: records.Run) -> statistics.Estimate:
    """Each recording counts once, as in the confusion matrix."""
    correct = np.concatenate([record.correct for record in run])
    return statistics.wilson(float(correct.mean()), len(correct))


def _protocol(folder: Folder) -> tuple[Any, str]:
    clips = folder.data.clips
    if clips["label"].nunique() < 2:
        raise GesturebookError("evaluating needs two classes; one of them may be `rest`")
    people, sizes = clips["subject"].nunique(), clips["label"].value_counts()
    if people > 1 and clips.groupby("label")["subject"].nunique().min() > 1:
        folds = min(people, MAX_FOLDS)
        return GroupKFold(folds), f"{people} people held out, in {folds} folds"
    if sizes.min() < 2:
        raise GesturebookError(
            f"the class {sizes.idxmin()!r} has one recording; evaluating needs two"
        )
    folds = min(int(sizes.min()), MAX_FOLDS)
    why = " (some class has only one person)" * (people > 1)
    description = (
        f"recordings held out in {folds} folds, not people{why}: expect less from a new person"
    )
    return StratifiedKFold(folds, shuffle=True, random_state=0), description


def _confidence(model: Any, X: list[np.ndarray], y: np.ndarray) -> dict[str, list[Any]]:
    probabilities = model.predict_proba(X)
    own = (probabilities * (model.classes_ == y[:, None])).sum(1)
    return {"confidence": probabilities.max(1).tolist(), "own": own.tolist()}
