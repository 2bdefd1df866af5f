"""The default recogniser as a scikit-learn estimator."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
import torch
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted
from torch import Tensor

from gesturebook.common.runtime import pick_device, seeded
from gesturebook.features.batches import check_clips, map_padded
from gesturebook.features.mirror import twins_of
from gesturebook.models.inputs import (
    check_choice,
    check_layout,
    draw_seed,
    encode_groups,
    encode_labels,
)
from gesturebook.recogniser.ensemble.choices import Clips
from gesturebook.recogniser.ensemble.fitting import fit_ensemble, has_skeleton
from gesturebook.recogniser.ensemble.model import NETWORKS, RIDGES, Ensemble, Layout
from gesturebook.recogniser.ensemble.upgrade import upgraded

EXPERTS = {"auto": None, "kernel": ("kernel",), "fast": ("gru", "gru")}  # by method


@dataclass(kw_only=True, repr=False, eq=False)
class EnsembleClassifier(ClassifierMixin, BaseEstimator):
    """Unlike experts, each weighted by its scores on training clips that it has not seen.

    Parameters
    ----------
    point_dim : {2, 3}, optional
        Says that the channels are points, one after another.
    n_people : int
        Skeletons side by side in each frame. Two that are built alike are also found unaided.
    mirror_pairs : sequence of (int, int), optional
        One person's left and right joints. Mirror images are used only if none resembles
        another class.
    experts : sequence of {"kernel", "convolutions", "statistics", "gru", "joints"}, optional
        Those to try. By default all that suit the channels, but networks only from eight clips
        a class.
    epochs : int
        Of each network.
    device : str, optional
        Where networks are trained; by default CUDA, if there is one. Predictions use the CPU.
    random_state : int, optional

    Attributes
    ----------
    classes_ : ndarray
    ensemble_ : Ensemble
        From raw frames to logits.
    held_out_ : dict
        The `loss`, `accuracy` and `calibration_error` on so many training `clips`, and the
        `unit` that was held out: "people" or "clips". Networks count only if there is no other
        expert. Empty with one clip a class.
    chosen_ : dict
        The kinds of expert that earned a weight, the views, the number of networks and of bodies,
        and whether mirror images are used.
    """

    point_dim: int | None = None
    n_people: int = 1
    mirror_pairs: Sequence[tuple[int, int]] | None = None
    experts: Sequence[str] | None = None
    epochs: int = 45
    device: str | None = None
    random_state: int | None = None

    @classmethod
    def named(cls, method: str, **settings: Any) -> Self:
        """`auto`, or a part of it: `kernel` or `fast`."""
        return cls(experts=EXPERTS[method], **settings)

    def fit(self, X: Sequence[Any], y: Any, groups: Any = None) -> Self:
        """`groups` names each clip's person, so that weights and confidence suit a new one."""
        X = check_clips(X)
        self.n_features_in_ = X[0].shape[1]
        self.classes_, codes = encode_labels(y, len(X))
        clips = Clips(X, torch.from_numpy(codes), torch.from_numpy(encode_groups(groups, len(X))))
        by_person = len(clips.groups.unique()) < len(X) and clips.testable.mean() > 0.5
        if not by_person:
            clips = Clips(X, clips.codes, torch.arange(len(X)))
        with seeded(draw_seed(self.random_state)), torch.no_grad():
            ensemble, held_out = fit_ensemble(
                self._layout(), clips, self.experts, self.epochs, pick_device(self.device)
            )
        self.ensemble_, self.held_out_ = ensemble.eval(), dict[str, Any]()
        if len(held_out.clips):
            unit = "people" if by_person else "clips"
            self.held_out_ = {"unit": unit, **held_out.figures(codes)}
        return self

    def _layout(self) -> Layout:
        check_layout(self.n_features_in_, self.point_dim, self.n_people)
        sizes = self.n_features_in_, len(self.classes_), self.point_dim, self.n_people
        layout = Layout(*sizes, views=[])
        if self.experts is not None and not len(self.experts):
            raise ValueError("a recogniser needs at least one expert")
        for kind in self.experts or ():
            check_choice("each expert", kind, [*RIDGES, *NETWORKS])
            if kind == "joints" and not has_skeleton(layout):
                raise ValueError("the expert 'joints' needs point_dim, and 4 to 80 joints")
        if self.mirror_pairs is None:
            return layout
        listed = [joint for pair in self.mirror_pairs for joint in pair]
        if not self.point_dim or len(set(listed) & set(range(layout.joints))) < len(listed):
            raise ValueError(
                f"mirror_pairs needs point_dim, and distinct joints from 0 to {layout.joints - 1}"
            )
        return Layout(*sizes, views=[], mirror=twins_of(self.mirror_pairs, layout.joints))

    @property
    def chosen_(self) -> dict[str, Any]:
        ensemble, layout = self.ensemble_, self.ensemble_.layout
        kinds = [kind for kind, _ in ensemble.members]
        return {
            "experts": [*dict.fromkeys(kinds), *["measures"] * bool(ensemble.tie_breaker)],
            "views": layout.views,
            "networks": sum(kind in NETWORKS for kind in kinds),
            "bodies": layout.n_people,
            "mirror": layout.mirror is not None,
        }

    @torch.no_grad()
    def predict_proba(self, X: Sequence[Any]) -> np.ndarray:
        check_is_fitted(self)
        logits = map_padded(self.ensemble_, check_clips(X, self.n_features_in_))
        return logits.double().softmax(1).numpy()

    def predict(self, X: Sequence[Any]) -> np.ndarray:
        best = self.predict_proba(X).argmax(1)
        return self.classes_[best]

    @torch.no_grad()
    def opinions(self, X: Sequence[Any]) -> dict[str, np.ndarray]:
        """What each kind of expert adds to the logits (clip, class)."""
        check_is_fitted(self)
        terms = map_padded(self.ensemble_.opinions, check_clips(X, self.n_features_in_)).numpy()
        kinds = np.array([*(kind for kind, _ in self.ensemble_.members), "measures"])
        return {kind: terms[..., kinds == kind].sum(2) for kind in self.chosen_["experts"]}

    def state(self) -> tuple[dict[str, Any], dict[str, Tensor]]:
        ensemble = self.ensemble_
        plan = {
            "layout": asdict(ensemble.layout),
            "members": ensemble.members,
            "breaks_ties": bool(ensemble.tie_breaker),
            "doubts": bool(ensemble.doubt),
            "held_out": self.held_out_,
        }
        return plan, ensemble.state_dict()

    def restore(self, plan: dict[str, Any], tensors: dict[str, Tensor]) -> None:
        plan, tensors = (plan, tensors) if "members" in plan else upgraded(plan, tensors)
        parts = Layout(**plan["layout"]), plan["members"], plan["breaks_ties"], plan["doubts"]
        with seeded(0):
            self.ensemble_ = Ensemble(*parts).eval()
        self.ensemble_.load_state_dict(tensors)
        self.held_out_ = plan.get("held_out", {})
