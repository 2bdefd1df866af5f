"""Networks audition on clips that they have not seen, and finish only if they earn a weight."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle

import numpy as np
import torch
from torch import Tensor

from gesturebook.recogniser.ensemble.model import NETWORKS
from gesturebook.recogniser.ensemble.weighing import HeldOut, Member, weigh, weighted
from gesturebook.recogniser.experts.base import Examples
from gesturebook.recogniser.experts.network import NetworkExpert
from gesturebook.recogniser.experts.ridge import in_parts
from gesturebook.recogniser.experts.views import View

_AUDITION = 0.35  # of a network's epochs go by without the clips that will judge it
_JUDGES = 0.2  # their share of the clips
# The ridge regressions' usual weight and the network's. Above 1 in all, as they err differently.
_USUAL_WEIGHTS = {"gru": (0.8, 0.3), "joints": (0.6, 0.65)}
_USUAL_ALONE = 1.3
_MANY_JUDGES, _LEAST_SHARE = 200, 0.15


@dataclass(frozen=True)
class Audition:
    views: dict[str, View]
    seen: dict[str, Examples]  # all training clips, by view
    epochs: int
    device: torch.device

    def add_networks(
        self, kinds: list[str], ridges: list[Member], held_out: HeldOut
    ) -> tuple[list[Member], HeldOut]:
        """`held_out` is the ridge regressions'. Only without them is it replaced by the judges'."""
        examples = next(iter(self.seen.values()))
        judges = _judges(examples.codes, examples.groups)
        judged = held_out.subset(judges.numpy()[held_out.clips])
        turns = {kind: cycle(self.seen) for kind in kinds}  # those of a kind take views in turn
        networks = [self._begin(kind, next(turns[kind]), ~judges) for kind in kinds]
        scores = [self._logits(network, judged) for network in networks]

        of_ridges, of_networks = np.mean([_USUAL_WEIGHTS[kind] for kind in kinds], axis=0)
        usual = [(of_networks if ridges else _USUAL_ALONE) / len(kinds)] * len(kinds)
        if ridges:  # as one more expert
            scores.append(judged.logits)
            usual.append(of_ridges)
        stacked = np.stack(scores, 2)
        weights = weigh(stacked, examples.codes.numpy()[judged.clips], np.array(usual))

        networks = weighted(networks, weights[: len(kinds)])
        for network in networks:
            self._train(network, self.seen[network.view], 1 - _AUDITION)
        if ridges and len(judged.clips) >= _MANY_JUDGES:
            ridges = _worth_their_latency(ridges, weights[-1] / weights.sum())
        ridges = weighted(ridges, weights[-1] * np.array([ridge.weight for ridge in ridges]))
        return ridges + networks, held_out if ridges else replace(judged, logits=stacked @ weights)

    def _begin(self, kind: str, view: str, clips: Tensor) -> Member:
        expert = NETWORKS[kind](self.views[view], self.seen[view].n_classes)
        expert.fit_inputs(self.views[view], self.seen[view])
        self._train(member := Member(kind, view, expert), self.seen[view].subset(clips), _AUDITION)
        return member

    def _train(self, member: Member, examples: Examples, share: float) -> None:
        assert isinstance(member.expert, NetworkExpert)
        seed = int(torch.randint(2**31, ()))
        member.expert.fit(self.views[member.view], examples, share * self.epochs, self.device, seed)

    def _logits(self, member: Member, judged: HeldOut) -> np.ndarray:
        if not len(judged.clips):
            return judged.logits
        score = partial(member.expert, self.views[member.view])
        sides = [in_parts(score, x[judged.clips]) for x in self.seen[member.view].variants]
        return torch.stack(sides).mean(0).numpy()


def _worth_their_latency(ridges: list[Member], share: float) -> list[Member]:
    """Together they have this `share`. Kinds that count for little give way to the others."""
    weights = np.array([ridge.weight for ridge in ridges])
    by_kind = np.array([weights[[r.kind == ridge.kind for r in ridges]].sum() for ridge in ridges])
    kept = weights * (
        by_kind >= min(_LEAST_SHARE * weights.sum() / max(share, 1e-9), by_kind.max())
    )
    return weighted(ridges, kept * weights.sum() / kept.sum())


def _judges(codes: Tensor, groups: Tensor) -> Tensor:
    """Whole groups that leave at least half of each class to train on; failing that, clips."""
    judges, spare = torch.zeros(len(codes), dtype=torch.bool), codes.bincount() // 2
    names = groups.unique()
    for group in names[torch.randperm(len(names))]:
        counts = codes[groups == group].bincount(minlength=len(spare))
        if (counts <= spare).all():
            judges[groups == group], spare = True, spare - counts
        if judges.sum() >= _JUDGES * len(codes):
            break
    if judges.sum() < _JUDGES / 2 * len(codes) and len(names) < len(codes):
        return _judges(codes, torch.arange(len(codes)))
    return judges
