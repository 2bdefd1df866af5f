"""Fitting the experts and weighing them, on the training set alone."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import torch

from gesturebook.features.batches import map_padded
from gesturebook.features.normalise import mean_and_scale
from gesturebook.recogniser.ensemble import choices
from gesturebook.recogniser.ensemble.audition import Audition
from gesturebook.recogniser.ensemble.choices import Clips, Trial
from gesturebook.recogniser.ensemble.model import NETWORKS, RIDGES, Ensemble, Layout
from gesturebook.recogniser.ensemble.weighing import HeldOut, Member, weigh, weighted
from gesturebook.recogniser.experts import joints, ridge
from gesturebook.recogniser.experts.base import Examples, at_most
from gesturebook.recogniser.experts.measures import TieBreaker, measure
from gesturebook.recogniser.experts.views import View

NETWORKS_FROM = 8  # clips a class; with fewer, a network adds nothing
_KEENNESS = 3  # an expert's usual share falls with this power of its own loss

Scored = tuple[Member, np.ndarray]  # with its held-out scores


def fit_ensemble(
    layout: Layout, clips: Clips, kinds: Sequence[str] | None, epochs: int, device: torch.device
) -> tuple[Ensemble, HeldOut]:
    used = at_most(ridge.MAX_CLIPS // (2 if layout.mirror else 1), clips.codes)
    few = clips.subset(used)
    layout, trials = choices.choose(layout, few)
    kinds = _usual_kinds(layout, len(clips.X)) if kinds is None else kinds
    views = {trial.name: trial.view for trial in trials}
    seen = {t.name: few.seen_by(t.view, layout) if layout.mirror else t.examples for t in trials}
    if "timed" in layout.views and {"convolutions", "statistics"} & set(kinds):
        views["timed"], seen["timed"] = choices.fitted_view("timed", layout, few)

    # Networks alone still need the kernel's scores, to tell which classes look alike.
    ridges = [kind for kind in kinds if kind in RIDGES]
    scored = [s for kind in ridges or ["kernel"] for s in _fit(kind, trials, views, seen)]
    members, logits = _weigh_ridges(scored, few)
    measures = map_padded(partial(measure, point_dim=layout.point_dim), clips.X)
    tie_breaker = TieBreaker()
    breaks_ties = tie_breaker.fit(measures[used].numpy(), few.codes.numpy(), logits)
    held_out = HeldOut(used.numpy(), logits).subset(few.testable)
    if networks := [kind for kind in kinds if kind in NETWORKS]:
        everything = {t.name: clips.seen_by(t.view, layout) for t in trials}
        audition = Audition(views, everything, epochs, device)
        members, held_out = audition.add_networks(networks, members if ridges else [], held_out)
    if breaks_ties and len(held_out.clips):
        ties = tie_breaker(measures[held_out.clips], torch.from_numpy(held_out.logits).float())
        held_out = replace(held_out, logits=held_out.logits + ties.numpy())

    best = trials[0].name
    names = list(dict.fromkeys([best, *(member.view for member in members)]))
    pairs = [(member.kind, member.view) for member in members]
    ensemble = Ensemble(replace(layout, views=names), pairs, breaks_ties, doubts=True)
    ensemble.views.update({name: views[name] for name in names})
    ensemble.experts = torch.nn.ModuleList(member.expert for member in members)
    ensemble.weights = torch.tensor([member.weight for member in members]).float()
    ensemble.typical = torch.from_numpy(np.stack(mean_and_scale(clips.X)))
    ensemble.tie_breaker = tie_breaker if breaks_ties else None
    assert ensemble.doubt
    ensemble.doubt.fit(views[best], seen[best])
    return ensemble, held_out


def _usual_kinds(layout: Layout, n_clips: int) -> list[str]:
    if n_clips < NETWORKS_FROM * layout.n_classes:
        return list(RIDGES)
    # Beside the joints' network, the convolutions and the GRU would add little but latency.
    return ["kernel", "statistics", "joints"] if has_skeleton(layout) else [*RIDGES, "gru"]


def has_skeleton(layout: Layout) -> bool:
    each = layout.joints in joints.JOINTS and layout.joints * layout.n_people in joints.JOINTS
    return bool(layout.point_dim) and each


def _fit(
    kind: str, trials: list[Trial], views: dict[str, View], seen: dict[str, Examples]
) -> Iterator[Scored]:
    """A ridge regression of this kind on each view that suits it."""
    for trial in trials:
        expert, examples = trial.kernel if kind == "kernel" else RIDGES[kind](), seen[trial.name]
        is_fitted = expert is trial.kernel and examples is trial.examples
        scores = trial.held_out if is_fitted else expert.fit(trial.view, examples.with_copies())
        yield Member(kind, trial.name, expert), scores
    if "timed" in views and kind != "kernel":
        expert = RIDGES[kind]()
        yield Member(kind, "timed", expert), expert.fit(views["timed"], seen["timed"])


def _weigh_ridges(scored: list[Scored], clips: Clips) -> tuple[list[Member], np.ndarray]:
    """Those that earn a weight, and their held-out logits."""
    members, stacked = [member for member, _ in scored], np.stack([s for _, s in scored], 2)
    alike = np.array([sum(m.kind == member.kind for m in members) for member in members])
    usual = (np.array([clips.loss(scores) for _, scores in scored]) + 0.1) ** -_KEENNESS / alike
    unit, testable = choices.USUAL_INVERSE_TEMPERATURE, clips.testable
    codes = clips.codes.numpy()[testable]
    weights = unit * weigh(unit * stacked[testable].astype(float), codes, usual / usual.sum())
    return weighted(members, weights), stacked @ weights
