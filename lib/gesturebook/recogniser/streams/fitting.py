"""Training a spotter on synthetic streams, and setting its threshold on further ones."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, count, islice

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from gesturebook.common.pieces import Piece
from gesturebook.common.runtime import seeded, using_threads
from gesturebook.common.spans import Span, iou
from gesturebook.models.training import falling_rate, train
from gesturebook.recogniser.ensemble.model import Layout
from gesturebook.recogniser.experts.views import view_names
from gesturebook.recogniser.streams.spotter import (
    SMOOTHED,
    THREADS,
    Moment,
    Spotter,
    SpotterConfig,
    pose_pairs,
)
from gesturebook.recogniser.streams.suppression import best_threshold
from gesturebook.recogniser.streams.synthetic import SyntheticStreams

STEPS = (450, 1500)  # the least and the most; between them, eight for each gesture
_RATE, _WARM_UP = 1e-2, 0.08
_PIECES, _WINDOWS = 16, 384  # a step
_LONGEST = 20  # times the usual gesture
_KEPT = 50  # streams in memory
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
        threshold=0,
    )
    with seeded(seed):
        spotter = Spotter(config)
    _fit_features(spotter, synthetic)
    gestures = sum(piece.span is not None for piece in material.pieces)
    _train(spotter, synthetic, int(np.clip(8 * gestures, *STEPS)), seed)
    with torch.no_grad():
        scored = [
            (spotter.scores(spotter.embed(x), torch.arange(len(x)) + 1.0).numpy(), spans)
            for x, spans in (_synthesise(spotter, synthetic) for _ in range(8))
        ]
    # New people score lower than those trained on; but clips alone show little that is no gesture.
    quantile = 0.25 if synthetic.is_continuous else 0.75
    threshold = best_threshold(scored, config.lengths, np.linspace(0.3, 0.7, 9), quantile)
    spotter.config = replace(config, threshold=round(threshold, 3))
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
    return view_names(known.joints, known.point_dim) if known.joints > 1 else ["steps"]


def _padded(ticks: np.ndarray) -> Tensor:
    return torch.from_numpy(np.pad(ticks, (SMOOTHED, (0, 0)), "edge"))


def _fit_features(spotter: Spotter, synthetic: SyntheticStreams) -> None:
    ticks, spans = synthetic.stream(12 * _PIECES)
    inside = [np.arange(int(span.start), np.ceil(span.end), dtype=int) for span in spans]
    inside = [rows.clip(max=len(ticks) - 1) for rows in inside]
    pairs = pose_pairs(_padded(ticks))[np.concatenate(inside)]
    for view in spotter.views:
        assert isinstance(view, Moment)
        view.inner.fit_frames([piece.frames for piece in synthetic.gestures])
        view.fit_scales(pairs)
    strangeness = spotter.features(_padded(ticks)).square().mean(1)
    spotter.strangest.fill_(3 * max(float(strangeness[rows].mean()) for rows in inside))


def _synthesise(spotter: Spotter, synthetic: SyntheticStreams) -> Synthesised:
    ticks, spans = synthetic.stream(_PIECES)
    return spotter.features(_padded(ticks)), spans


def _train(spotter: Spotter, synthetic: SyntheticStreams, steps: int, seed: int) -> None:
    optimizer = torch.optim.AdamW(spotter.parameters(), _RATE, weight_decay=0.1, fused=True)
    # Making a stream costs more than a step, so each serves three.
    streams = (_synthesise(spotter, synthetic) for _ in count())
    rounds = (list(islice(streams, min(_KEPT, steps))) * 3 for _ in count())

    def losses(_: int) -> Iterator[Tensor]:
        for features, spans in islice(chain.from_iterable(rounds), steps):
            ends, lengths, targets = _windows(
                len(features), spans, spotter.config, synthetic.random
            )
            logits, _ = spotter(spotter.embed(features), ends, lengths)
            yield functional.cross_entropy(logits, targets)

    train(spotter, optimizer, losses, 1, seed, schedule=falling_rate(optimizer, steps, _WARM_UP))


def _windows(
    ticks: int, spans: list[Span], config: SpotterConfig, random: np.random.Generator
) -> list[Tensor]:
    """Ends, lengths and targets. Half lie near a gesture, and hold it from an IoU of 0.5 up."""
    codes, first, last = truth = np.array(spans).T
    n = _WINDOWS // 2
    near = random.integers(len(spans), size=n)
    slips = random.normal(size=(2, n)) * (last - first)[near] * random.choice([0.08, 0.3], n)
    anywhere = random.uniform(0, ticks, n)
    ends = np.concatenate([last[near] + slips[0], anywhere])
    starts = np.concatenate([first[near] + slips[1], anywhere - random.choice(config.lengths, n)])
    parts = np.flatnonzero(random.random(n) < 0.3)  # these hold any part of their gesture
    shares = np.sort(random.uniform(-0.2, 1.2, (2, len(parts))), axis=0)
    starts[parts], ends[parts] = first[near[parts]] + shares * (last - first)[near[parts]]
    starts = np.minimum(starts, ends - 2)
    overlaps = iou((None, starts[:, None], ends[:, None]), tuple(truth))
    held = ((overlaps.max(1) - 0.5) / 0.35).clip(0, 1)
    targets = np.zeros((_WINDOWS, config.n_classes + 1))
    targets[np.arange(_WINDOWS), codes[overlaps.argmax(1)].astype(int)] = held
    targets[:, -1] = 1 - held
    return [torch.from_numpy(values).float() for values in (ends, ends - starts, targets)]
