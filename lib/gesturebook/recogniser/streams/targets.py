"""What a spotter should say about a synthetic stream, and the loss if it does not."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from gesturebook.common.spans import Span, iou, shared
from gesturebook.recogniser.streams.spotter import AFTER, Spotter, SpotterConfig
from gesturebook.recogniser.streams.synthetic import SyntheticStreams

_WINDOWS = 384  # a step
_GOING, _BOUNDS = 0.5, 2.0  # the weights of those losses, beside that of the windows' classes
_LEAN = 0.6  # a bound that cuts into its gesture costs 1 + this, and one that lies outside 1 - this


class Drawn(NamedTuple):
    ends: Tensor
    lengths: Tensor
    targets: Tensor  # (window, class and none)
    shifts: Tensor  # (window, 2): to the nearest gesture's start and end, over the window's length


def loss(spotter: Spotter, features: Tensor, spans: list[Span], source: SyntheticStreams) -> Tensor:
    embedded, ticks = spotter.embed(features), len(features) - AFTER
    going = spotter.goes_on(embedded, torch.arange(ticks) + 1)
    errors = functional.cross_entropy(going, _going(ticks, spans, spotter.config), reduction="none")
    drawn = _draw(errors.detach().double().numpy(), spans, spotter.config, source)
    logits, shifts = spotter(embedded, drawn.ends, drawn.lengths)
    short = (drawn.shifts - shifts) * torch.tensor([-1, 1])
    misfit = (1 - drawn.targets[:, -1]) * (short.abs() + _LEAN * short).sum(1)
    classes = functional.cross_entropy(logits, drawn.targets)
    return classes + _GOING * errors.mean() + _BOUNDS * misfit.mean()


def _going(ticks: int, spans: list[Span], config: SpotterConfig) -> Tensor:
    """A gesture's last tick counts as none, so that there is a break between two in a row."""
    codes = torch.full((ticks,), config.n_classes)
    for code, start, end in spans:
        codes[round(start) : max(0, round(end) - 1)] = code
    return codes


def _draw(
    errors: np.ndarray, spans: list[Span], config: SpotterConfig, source: SyntheticStreams
) -> Drawn:
    """Half of the windows lie near a gesture, and hold it from an IoU of 0.5 up.

    The others lie anywhere, but more often where ticks have `errors`: false events are mined.
    """
    codes, first, last = truth = np.array(spans).T
    n, random = _WINDOWS // 2, source.random
    near = random.integers(len(spans), size=n)
    slips = random.normal(size=(2, n)) * (last - first)[near] * random.choice([0.08, 0.3], n)
    chances = errors + errors.mean() + 1e-9
    anywhere = random.choice(len(errors), n, p=chances / chances.sum()) + random.uniform(0, 8, n)
    ends = np.concatenate([last[near] + slips[0], anywhere])
    starts = np.concatenate([first[near] + slips[1], anywhere - random.choice(config.lengths, n)])
    parts = np.flatnonzero(random.random(n) < 0.3)  # these hold any part of their gesture
    shares = np.sort(random.uniform(-0.2, 1.2, (2, len(parts))), axis=0)
    starts[parts], ends[parts] = first[near[parts]] + shares * (last - first)[near[parts]]
    starts = np.minimum(starts, ends - 2)

    windows = None, starts[:, None], ends[:, None]
    # However long a pose is held, a usual gesture's length of it is enough.
    enough = np.maximum((ends - starts)[:, None], np.minimum(last - first, source.typical))
    overlaps = np.where(
        np.isin(codes, source.poses),
        shared(windows, tuple(truth)) / enough,
        iou(windows, tuple(truth)),
    )
    held, nearest = ((overlaps.max(1) - 0.5) / 0.35).clip(0, 1), overlaps.argmax(1)
    targets = np.zeros((_WINDOWS, config.n_classes + 1))
    targets[np.arange(_WINDOWS), codes[nearest].astype(int)] = held
    targets[:, -1] = 1 - held
    shifts = (truth[1:, nearest] - [starts, ends]) / (ends - starts)
    return Drawn(*(torch.from_numpy(x).float() for x in (ends, ends - starts, targets, shifts.T)))
