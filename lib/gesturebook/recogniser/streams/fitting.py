"""Training a spotter on synthetic streams."""

from collections.abc import Iterator, Sequence
from itertools import chain, count, islice
from multiprocessing import parent_process

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from tqdm import tqdm

from gesturebook.common.pieces import Piece
from gesturebook.common.runtime import seeded, using_threads
from gesturebook.common.spans import Span
from gesturebook.models.training import falling_rate, train
from gesturebook.recogniser.ensemble.model import Layout
from gesturebook.recogniser.experts.views import View, view_names
from gesturebook.recogniser.streams import targets
from gesturebook.recogniser.streams.spotter import (
    SMOOTHED,
    THREADS,
    Moment,
    Spotter,
    SpotterConfig,
    pose_pairs,
)
from gesturebook.recogniser.streams.synthetic import SyntheticStreams

STEPS = (700, 3000)  # the least and the most; between them, they grow with the data
_RATE, _WARM_UP = 1e-2, 0.08
_PIECES = 16  # a step
_LONGEST = 20  # times the usual gesture
_KEPT = 50  # streams in memory
_WIDTH, _DILATIONS, _DROPPED = 64, [1, 2, 4], 0.2  # the last is a share of the features
TICKS = 28  # that a usual gesture should last

Synthesised = tuple[Tensor, list[Span]]  # a stream's features and gestures


class Material:
    """What a spotter will be trained on, kept small until it is needed. Labels are codes."""

    def __init__(self, pieces: Sequence[Piece], seed: int) -> None:
        self.seed = seed
        typical = np.median([span.end - span.start for _, span in pieces if span])
        self.hop = max(1, round(typical / TICKS))
        self.pieces = [piece.pooled(self.hop) for piece in pieces]
        most = round(_LONGEST * typical / self.hop)  # as every stream that has it grows with it
        self.pieces = [p.stretched(most) if len(p.frames) > most else p for p in self.pieces]


@using_threads(THREADS)
def fit_spotter(material: Material, known: Layout) -> Spotter:
    """`known` is what the classifier of clips has settled about the channels."""
    pieces, seed = material.pieces, material.seed
    if known.mirror:
        images = (known.mirror_images(torch.from_numpy(frames)) for frames, _ in pieces)
        pieces = pieces + [Piece(x.numpy(), p.span) for x, p in zip(images, pieces, strict=True)]
    synthetic = SyntheticStreams(
        [piece for piece in pieces if piece.span],
        [piece for piece in pieces if not piece.span],
        known.point_dim,
        np.random.default_rng(seed),
    )
    config = SpotterConfig(
        known.channels,
        known.n_classes,
        known.point_dim,
        known.n_people,
        _views(known),
        material.hop,
        window_lengths(synthetic.lengths, 1.2),
        _threshold(synthetic),
        _WIDTH,
        list(_DILATIONS),
        refines=True,
    )
    with seeded(seed):
        spotter = Spotter(config)
    _fit_features(spotter, synthetic)
    gestures = sum(piece.span is not None for piece in material.pieces)
    ticks = sum(len(piece.frames) for piece in material.pieces)
    _train(spotter, synthetic, int(np.clip(max(8 * gestures, ticks / 8), *STEPS)), seed)
    return spotter


def window_lengths(gestures: np.ndarray, ratio: float) -> list[float]:
    """From a little under the shortest gesture to a little over the longest, within reason."""
    shortest = max(3, 0.8 * gestures.min())
    longest = max(shortest, 1.2 * min(gestures.max(), _LONGEST * np.median(gestures)))
    n = 2 + int(np.log(longest / shortest) / np.log(ratio))
    return np.geomspace(shortest, longest, n).round(2).tolist()


def _views(known: Layout) -> list[str]:
    if not known.point_dim:
        return known.views[:1]
    # A lone point has no size, and scaling by its path would blow a tremor up into a gesture.
    return view_names(known.joints, known.point_dim) if known.joints > 1 else ["stroke"]


def _pairs(ticks: np.ndarray) -> Tensor:
    return pose_pairs(torch.from_numpy(np.pad(ticks, (SMOOTHED, (0, 0)), "edge")))


def _fit_features(spotter: Spotter, synthetic: SyntheticStreams) -> None:
    ticks, spans = synthetic.stream(12 * _PIECES)
    inside = [np.arange(int(span.start), np.ceil(span.end), dtype=int) for span in spans]
    inside = [rows.clip(max=len(ticks) - 1) for rows in inside]
    pairs = _pairs(ticks)[np.concatenate(inside)]
    for view in spotter.views:
        assert isinstance(view, View)
        if isinstance(view, Moment):
            view.inner.fit_frames([piece.frames for piece in synthetic.gestures])
        view.fit_scales(pairs)
    strangeness = spotter.features(_pairs(ticks)).square().mean(1)
    spotter.strangest.fill_(3 * max(float(strangeness[rows].mean()) for rows in inside))


def _synthesise(spotter: Spotter, synthetic: SyntheticStreams) -> Synthesised:
    ticks, spans = synthetic.stream(_PIECES)
    return spotter.features(_pairs(ticks)), spans


def _threshold(synthetic: SyntheticStreams) -> float:
    """The more of a recording is no gesture, the more chances there are of a false event."""
    if not synthetic.is_continuous:
        return 0.5
    ticks = sum(len(piece.frames) for piece in [*synthetic.gestures, *synthetic.others])
    return round(float(np.clip(0.9 - synthetic.lengths.sum() / ticks, 0.3, 0.6)), 3)


def _train(spotter: Spotter, synthetic: SyntheticStreams, steps: int, seed: int) -> None:
    optimizer = torch.optim.AdamW(spotter.parameters(), _RATE, weight_decay=0.2, fused=True)
    # Making a stream costs as much as a step, so each serves three.
    streams = (_synthesise(spotter, synthetic) for _ in count())
    rounds = (list(islice(streams, min(_KEPT, steps))) * 3 for _ in count())

    def losses(_: int) -> Iterator[Tensor]:
        each = islice(chain.from_iterable(rounds), steps)
        hidden = True if parent_process() else None  # None shows it in a terminal only
        for features, spans in tqdm(
            each, "Training for streams", steps, leave=False, disable=hidden
        ):
            dropped = functional.dropout(features, _DROPPED)
            yield targets.loss(spotter, dropped, spans, synthetic)

    train(spotter, optimizer, losses, 1, seed, schedule=falling_rate(optimizer, steps, _WARM_UP))
