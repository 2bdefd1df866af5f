"""Frames mapped to two dimensions, and how well classes lie apart there."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.neighbors import KNeighborsClassifier

from gesturebook.datasets.base import Dataset

NEIGHBOURS = 15


@dataclass(frozen=True)
class Embeddings:
    data: Dataset
    held_out: np.ndarray  # a mask of the clips that no mapping was fitted on
    paths: dict[str, list[np.ndarray]]  # for each mapping, each clip as (time, 2)

    def separation(self, mapping: str, classes: Sequence[str]) -> float:
        """The percentage of held-out frames that their nearest training frames label rightly.

        Classes weigh the same, so chance is 100 / len(classes).
        """
        paths, y = self.paths[mapping], self.data.y

        def frames(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            chosen = np.flatnonzero(mask & np.isin(y, classes))
            lengths = [len(paths[i]) for i in chosen]
            return np.concatenate([paths[i] for i in chosen]), y[chosen].repeat(lengths)

        judge = KNeighborsClassifier(NEIGHBOURS).fit(*frames(~self.held_out))
        points, labels = frames(self.held_out)
        return 100 * balanced_accuracy_score(labels, judge.predict(points))


def embed(data: Dataset, mappings: Mapping[str, Any]) -> Embeddings:
    """Fits each transformer on half of the clips, without labels, and maps all of them.

    A clip and one derived from it fall into the same half.
    """
    origins = data.column("origin" if "origin" in data.clips else "id")
    splitter = StratifiedGroupKFold(2, shuffle=True, random_state=0)
    train, test = next(splitter.split(origins, data.y, origins))
    paths = {
        name: m.fit([data.X[i] for i in train]).transform(data.X) for name, m in mappings.items()
    }
    return Embeddings(data, np.isin(np.arange(len(data.X)), test), paths)


def with_derived_class(data: Dataset, label: str, new_label: str, derive: Any) -> Dataset:
    """`data` plus `derive(frames)` of each clip of one class. For figures only, never results."""
    clips = data.clips.assign(origin=data.clips["id"])
    chosen = clips[clips["label"] == label]
    derived = chosen.assign(id=chosen["id"] + " (derived)", label=new_label)
    X = [*data.X, *(derive(data.X[i]) for i in chosen.index)]
    return replace(data, X=X, clips=pd.concat([clips, derived], ignore_index=True))
