"""`GestureClassifier`: every method behind one estimator that can be saved."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import InputTags, Tags
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from gesturebook.common.pieces import Piece
from gesturebook.common.spans import Span, check_spans
from gesturebook.models.baselines.jackknife import Jackknife
from gesturebook.models.deepgru_classifier import DeepGRUClassifier
from gesturebook.models.inputs import check_groups, check_labels, draw_seed
from gesturebook.recogniser import model_file, rest
from gesturebook.recogniser.base import Recogniser, tell
from gesturebook.recogniser.ensemble.classifier import EnsembleClassifier
from gesturebook.recogniser.ensemble.model import Layout
from gesturebook.recogniser.graphs import one_clip_proba
from gesturebook.recogniser.recordings import repair
from gesturebook.recogniser.recordings.folder import Folder
from gesturebook.recogniser.recordings.judging import judge
from gesturebook.recogniser.recordings.names import is_rest
from gesturebook.recogniser.recordings.schema import Mended, PointDim, Schema
from gesturebook.recogniser.recordings.table import Table, as_tables
from gesturebook.recogniser.streams.detector import Detector
from gesturebook.recogniser.streams.fitting import Material, fit_spotter
from gesturebook.recogniser.streams.spotter import Spotter

METHODS = ("auto", "kernel", "fast", "jackknife", "deepgru")
_MOST_CLASSES = 4000  # the ridge regressions' memory grows with their square
_LONGEST_FOR_DEEPGRU = 5000  # frames; it pads a whole batch to its longest clip


class GestureClassifier(Recogniser, ClassifierMixin, BaseEstimator):
    """Classifies a list of (time, channels) arrays or DataFrames, of any lengths.

    Clocks, labels and ids among the columns are left out, and lost tracking is repaired. A
    `DataWarning` tells of both, and of input unlike the training data.

    Parameters
    ----------
    method : {"auto", "kernel", "fast", "jackknife", "deepgru"}
        `auto` is an ensemble of unlike experts; `kernel` and `fast` are two of them alone.
        `deepgru` is the paper's network and recipe, and `jackknife` a template matcher.
    point_dim : {2, 3, "auto", "always"}, optional
        A number says that the channels are points, one after another. "auto" reads that from
        the channels' names, and keeps it if it does no worse on the training set. "always"
        takes them for points, and finds their dimension.
    n_people : int
        Skeletons side by side in each frame.
    mirror_pairs : sequence of (int, int), optional
        One person's left and right joints. Mirror images are used only if none resembles
        another class.
    channel_names : sequence of str, optional
        The arrays' columns. DataFrames bring their own, and are matched by name.
    columns, ignore : sequence of str or int, optional
        The only channels, and columns that are none: names, patterns like "acc*", or indices.
    rate : float, optional
        The recordings' rows a second, if they have no clock.
    epochs : int, optional
        Of the method's networks.
    device : str, optional
        Where networks are trained; by default CUDA, if there is one. A loaded model picks anew.
    random_state : int, optional

    Attributes
    ----------
    classes_ : ndarray
    n_features_in_ : int
        The number of channels.
    channel_names_ : list of str or None
    schema_ : Schema
        What each column is, the rate, and how gaps are repaired.
    model_ : estimator
        The fitted method.
    held_out_ : dict
        The `accuracy` and `calibration_error` on so many training `clips`, and the `unit` that
        was held out: "people" or "clips". Empty for `deepgru`, `jackknife` or one clip a class.
    chosen_ : dict
        What training settled, such as whether the channels are points.
    """

    def __init__(
        self,
        method: str = "auto",
        *,
        point_dim: PointDim = None,
        n_people: int = 1,
        mirror_pairs: Sequence[tuple[int, int]] | None = None,
        channel_names: Sequence[str] | None = None,
        columns: Sequence[str | int] | None = None,
        ignore: Sequence[str | int] | None = None,
        rate: float | None = None,
        epochs: int | None = None,
        device: str | None = None,
        random_state: int | None = None,
    ) -> None:
        self.method = method
        self.point_dim = point_dim
        self.n_people = n_people
        self.mirror_pairs = mirror_pairs
        self.channel_names = channel_names
        self.columns = columns
        self.ignore = ignore
        self.rate = rate
        self.epochs = epochs
        self.device = device
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = InputTags(two_d_array=False, three_d_array=True, allow_nan=True)
        return tags

    def fit(self, X: Sequence[Any], y: Any, idle: Sequence[Any] = (), groups: Any = None) -> Self:
        """`idle` has recordings of rest and other movement, for streams to pass over.

        `groups` names each clip's person, so that the confidence holds for a new one.
        """
        tables = as_tables(X, self.channel_names)
        labels = check_labels(y, len(tables))
        spans = [[Span(label, 0, len(t))] for t, label in zip(tables, labels, strict=True)]
        return self._fit(tables, spans, idle, groups)

    def fit_continuous(
        self,
        X: Sequence[Any],
        spans: Sequence[Sequence[Any]],
        idle: Sequence[Any] = (),
        groups: Any = None,
    ) -> Self:
        """Trains on whole recordings and, for each, its gestures as (label, start, end)."""
        tables = as_tables(X, self.channel_names)
        if len(tables) != len(spans):
            raise ValueError(f"X has {len(tables)} recordings but spans has {len(spans)} lists")
        checked = [check_spans(own, len(tables[i]), i) for i, own in enumerate(spans)]
        labels = [span.label for own in checked for span in own if span.label is not None]
        check_labels(labels, len(labels))
        return self._fit(tables, checked, idle, groups)

    @classmethod
    def from_folder(
        cls, folder: Folder, method: str = "auto", idle: Sequence[Any] = (), **settings: Any
    ) -> Self:
        """Trains on what `read_folder` gave, as `gesturebook train` does."""
        self = cls(method, point_dim=folder.point_dim, n_people=folder.options.people, **settings)
        _, spans, people = zip(*folder.recordings, strict=True)
        groups = [person or None for person in people]
        self._train(folder.schema, folder.mended, list(spans), idle, groups)
        return self

    def _fit(
        self, tables: list[Table], spans: list[list[Span]], idle: Sequence[Any], groups: Any
    ) -> Self:
        labels = [tuple(span.label for span in own) for own in spans]
        points = self.point_dim == "always" if isinstance(self.point_dim, str) else self.point_dim
        columns = judge(tables, labels, self.columns, self.ignore or (), points or False)
        schema = Schema.learn(columns, tables, spans, self.point_dim)
        schema = replace(schema, rate=self.rate or schema.rate)
        mended = [schema.mend(table) for table in tables]
        fitted = copy(self)  # a fit that fails leaves the model as it was
        fitted._train(schema, mended, spans, idle, groups)
        self.__dict__.update(fitted.__dict__)
        for note in [*columns.surprises(), *repair.describe([m.done for m in mended])]:
            tell(note)
        return self

    def _train(
        self,
        schema: Schema,
        mended: list[Mended],
        spans: list[list[Span]],
        idle: Sequence[Any],
        groups: Any,
    ) -> None:
        if self.method not in METHODS:
            raise ValueError(f"method must be one of {', '.join(METHODS)}, not {self.method!r}")
        self.settings_, self.schema_ = self.get_params(), schema
        whole = [(m.frames, m.spans(own)) for m, own in zip(mended, spans, strict=True)]
        known = [(x[a:b], label) for x, own in whole for label, a, b in own if label is not None]
        clips, y = [x for x, _ in known], [label for _, label in known]
        if len(set(y)) > _MOST_CLASSES:
            raise ValueError(f"there are {len(set(y)):,} classes; the limit is {_MOST_CLASSES:,}")
        counts = [sum(span.label is not None for span in own) for _, own in whole]
        people = np.repeat(check_groups(groups, len(mended)), counts).tolist()
        whole += [(schema.mend(t).frames, []) for t in as_tables(idle)] if len(idle) else []
        pieces = rest.pieces(whole)
        others = [piece.frames for piece in pieces if not piece.span]
        if len(set(y)) == 1:
            clips, y = rest.as_second_class(clips, y, others)
            people += [None] * (len(clips) - len(people))
        if self.method == "deepgru" and (longest := max(map(len, clips))) > _LONGEST_FOR_DEEPGRU:
            raise ValueError(
                f"clip {[*map(len, clips)].index(longest)} has {longest:,} frames, "
                f"and deepgru takes up to {_LONGEST_FOR_DEEPGRU:,}"
            )
        self.layout_ = self._layout([schema.inputs(x) for x in clips], y)
        model = self._estimator()
        more = {"groups": people} if has_fit_parameter(model, "groups") else {}
        self.model_ = model.fit([self._inputs(x) for x in clips], y, **more)
        self.classes_ = self.model_.classes_
        self.schema_ = schema.with_ranges(clips, others, bool(self.layout_["point_dim"]))
        codes = {label: code for code, label in enumerate(self.classes_)}
        pieces = [Piece(self._inputs(x), s and s._replace(label=codes[s.label])) for x, s in pieces]
        self.spotter_: Material | Spotter = Material(pieces, draw_seed(self.random_state))

    def _detector(self) -> Detector:
        spotter, resting = self._spotter(), list(map(is_rest, self.classes_.tolist()))
        return Detector(spotter, self.schema_, self.layout_["order"], resting).eval()

    def _spotter(self) -> Spotter:
        check_is_fitted(self)
        if isinstance(self.spotter_, Material):
            if isinstance(self.model_, EnsembleClassifier):
                known = self.model_.ensemble_.layout
            else:
                sizes = self.n_features_in_, len(self.classes_), self.layout_["point_dim"]
                people = self.settings_["n_people"]
                known = Layout(*sizes, people, ["standardised"])
            self.spotter_ = fit_spotter(self.spotter_, known)
        return self.spotter_

    def _check_fitted(self) -> None:
        if not hasattr(self, "model_"):  # the check itself is a tenth of a prediction
            check_is_fitted(self, "model_")

    def _probabilities(self, clips: list[np.ndarray], may_compile: bool) -> np.ndarray:
        if may_compile and len(clips) == 1:
            return one_clip_proba(self.model_, self._inputs(clips[0]))
        return self.model_.predict_proba(list(map(self._inputs, clips)))

    def save(self, path: str | PathLike[str]) -> None:
        self._spotter()
        model_file.write(Path(path), self)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        return model_file.read(Path(path), cls)

    @property
    def n_features_in_(self) -> int:
        return len(self.schema_.columns.channels)

    @property
    def channel_names_(self) -> list[str] | None:
        return self.schema_.columns.names

    @property
    def chosen_(self) -> dict[str, Any]:
        return {"point_dim": self.layout_["point_dim"], **getattr(self.model_, "chosen_", {})}

    @property
    def held_out_(self) -> dict[str, Any]:
        return getattr(self.model_, "held_out_", {})

    def _layout(self, clips: list[np.ndarray], y: Any) -> dict[str, Any]:
        """Whether the channels are points, their order as such, and the points' mirror twins."""
        points, pairs = self.schema_.points, self.mirror_pairs
        if not isinstance(self.point_dim, str):
            return {"point_dim": self.point_dim, "order": None, "mirror_pairs": pairs}
        plain = dict.fromkeys(["point_dim", "order", "mirror_pairs"])
        if not points or self.method == "jackknife":
            return plain
        if self.point_dim == "auto":
            as_channels = EnsembleClassifier.named("kernel", random_state=self.random_state)
            as_points = clone(as_channels).set_params(point_dim=points.dim, n_people=self.n_people)
            as_points.fit([x.take(points.order, 1) for x in clips], y)
            loss, other = (
                m.held_out_.get("loss", 0) for m in (as_points, as_channels.fit(clips, y))
            )
            # Held-out clips mostly have a twin from the same spot, which flatters raw coordinates.
            if loss > 1.5 * other + 0.1:
                return plain
        pairs = pairs or (points.mirror_pairs if self.n_people == 1 else None)
        return {"point_dim": points.dim, "order": points.order, "mirror_pairs": pairs}

    def _inputs(self, frames: np.ndarray) -> np.ndarray:
        """From mended frames to the method's."""
        inputs, order = self.schema_.inputs(frames), self.layout_["order"]
        return inputs if order is None else inputs.take(order, 1)

    def _estimator(self) -> Any:
        if self.method == "jackknife":
            return Jackknife()
        shared = {
            "point_dim": self.layout_["point_dim"],
            "n_people": self.n_people,
            "device": self.device,
            "random_state": self.random_state,
        }
        shared |= {} if self.epochs is None else {"epochs": self.epochs}
        if self.method == "deepgru":
            return DeepGRUClassifier(**shared)
        return EnsembleClassifier.named(
            self.method, mirror_pairs=self.layout_["mirror_pairs"], **shared
        )
