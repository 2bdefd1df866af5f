"""Made-up streams to train on: the user's pieces, varied and in random order.

As the order is drawn afresh, nothing can be learned from that of the recordings.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gesturebook.common.geometry import euler, interpolate
from gesturebook.common.pieces import Piece, join
from gesturebook.common.spans import Span
from gesturebook.features.normalise import mean_and_scale

_MOST_LEAKS = 32  # channels that leak into the others


@dataclass(frozen=True)
class SyntheticStreams:
    gestures: Sequence[Piece]
    others: Sequence[Piece]  # rest, and movement that is no gesture
    point_dim: int | None
    random: np.random.Generator

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.array([span.end - span.start for _, span in self.gestures if span])

    @cached_property
    def typical(self) -> float:
        return float(np.median(self.lengths))

    @cached_property
    def is_continuous(self) -> bool:
        """Whether the gestures come with the frames around them."""
        return sum(len(piece.frames) for piece in self.gestures) > 1.3 * self.lengths.sum()

    @cached_property
    def _spread(self) -> np.ndarray:
        """By channel: how far gestures move it, or else how far poses lie apart."""
        if self.poses and not self.point_dim:
            return mean_and_scale([frames for frames, _ in [*self.gestures, *self.others]])[1]
        return mean_and_scale([frames - frames[0] for frames, _ in self.gestures])[1]

    @cached_property
    def poses(self) -> list[int]:
        """The classes whose clips hold still, away from where all others begin."""
        if self.is_continuous:  # where the frames around a pose show how it is held
            return []
        pieces = [*self.gestures, *self.others]
        codes = np.array([span.label if span else -1 for _, span in pieces])
        firsts = np.array([frames[0] for frames, _ in pieces])
        if self.point_dim:
            points = firsts.reshape(len(firsts), -1, self.point_dim)
            firsts = (points - points.mean(1, keepdims=True)).reshape(firsts.shape)
        motions, found = np.array([np.linalg.norm(frames.std(0)) for frames, _ in pieces]), []
        for code in range(codes.max() + 1 if len(set(codes)) > 1 else 0):
            if (own := codes == code).any():
                away = np.linalg.norm(firsts - np.median(firsts[own], axis=0), axis=1)
                unsteady = max(3 * np.median(motions[own]), 2 * np.median(away[own]))
                found += [code] * bool(unsteady < np.median(away[~own]))
        return found

    def stream(self, n: int) -> tuple[np.ndarray, list[Span]]:
        """`n` pieces, of which the first is a gesture."""
        others = np.clip(len(self.others) / (len(self.gestures) + len(self.others)), 0.15, 0.5)
        decoys = 0.1 if self.is_continuous else 0.3
        pieces = [self._any(self.gestures)]
        for chance in self.random.random(n - 1):
            if chance < decoys:
                pieces.append(Piece(self._decoy()))
            else:
                use_other = self.others and chance > 1 - others
                pieces.append(self._any(self.others if use_other else self.gestures))
        resting = self.random.random(n) < (0.2 if self.is_continuous else 1)
        pauses = 2 + (1.5 * self.typical * resting * self.random.random(n) ** 2).astype(int)
        # A pause would go on with a pose, though it counts as no gesture.
        held = np.array([bool(span and span.label in self.poses) for _, span in pieces])
        pauses[held | np.roll(held, 1)] = 3
        return join(map(self._varied, pieces), pauses, self.point_dim, self.random)

    def _any(self, pieces: Sequence[Piece]) -> Piece:
        return pieces[int(self.random.integers(len(pieces)))]

    def _varied(self, piece: Piece) -> Piece:
        speed = np.exp(self.random.uniform(-0.45, 0.45))
        if piece.span and piece.span.label in self.poses:
            more = round(len(piece.frames) * 3 * self.random.random() ** 2)  # held for longer
            frames = np.pad(piece.frames, ((0, more), (0, 0)), "symmetric")
            piece = Piece(frames, Span(piece.span.label, 0, len(frames)))
        frames, span = self._warped(piece.stretched(max(2, round(len(piece.frames) * speed))))
        varied = self._other_body(frames) if self.point_dim else self._other_sensor(frames)
        return Piece(varied.astype(np.float32), span)

    def _warped(self, piece: Piece) -> Piece:
        """At a speed that changes about every ten ticks."""
        (frames, span), n = piece, len(piece.frames)
        even, knots = np.arange(n + 1.0), np.arange(0, n + 10, 10)
        speeds = np.exp(np.interp(even[1:], knots, self.random.normal(0, 0.25, len(knots))))
        times = np.append(0, speeds.cumsum()) * n / speeds.sum()
        frames = interpolate(frames, ((times[1:] + times[:-1] - 1) / 2).clip(0, n - 1))
        return Piece(frames, span and Span(span.label, *np.interp(span[1:], times, even)))

    def _other_sensor(self, frames: np.ndarray) -> np.ndarray:
        """With more or less vigour, and worn askew, so that the channels leak into each other."""
        random, channels, spread = self.random, frames.shape[1], self._spread
        gains = np.exp(random.uniform(-0.5, 0.5) + random.normal(0, 0.2, channels))
        # About the first frame, as a sensor's zero may lie far away.
        moves = (frames - frames[0]) / spread
        sources = random.permutation(channels)[:_MOST_LEAKS]
        leaks = random.normal(0, 0.35 / max(len(sources) - 1, 2) ** 0.5, (len(sources), channels))
        moves = (moves + moves[:, sources] @ leaks) * gains + random.normal(0, 0.1, channels)
        return frames[0] + spread * moves

    def _other_body(self, frames: np.ndarray) -> np.ndarray:
        """Of another build and size, with larger or smaller movements, and turned."""
        random, dim, channels = self.random, self.point_dim or 1, frames.shape[1]
        size = frames[0].reshape(-1, dim).std(0).mean()
        reach = np.exp(random.uniform(-1, 1) * (0.3 if channels > dim else 0.5))
        frames = frames[0] + reach * (frames - frames[0]) + random.normal(0, 0.06, channels) * size
        # A skeleton shows which way it faces, so it can turn further than a point or two.
        angles = random.uniform(-1, 1, 3) * [0.2, 0.7 if channels >= 12 else 0.2, 0.2]
        turn = euler("xyz", angles) if dim == 3 else euler("z", angles[2:])[:2, :2]
        points = frames.reshape(-1, dim) @ (turn.T * random.uniform(0.85, 1.15, dim))
        return points.reshape(frames.shape)

    def _decoy(self) -> np.ndarray:
        """Movement that is no gesture: a fragment, noise, or a gesture on the wrong channels."""
        frames, span = self._any(self.gestures)
        assert span
        frames = frames[int(span.start) : int(np.ceil(span.end))]
        n, kind, dim = len(frames), self.random.integers(4), self.point_dim or 1
        if span.label in self.poses:  # a part of it would be the pose itself
            apart = frames[0].reshape(-1, dim).std(0).mean() / 4 if self.point_dim else self._spread
            return frames + 2 * apart * self.random.standard_normal(frames.shape[1])
        if kind == 0:
            return frames[self.random.integers(n) :][: max(2, n // 3)]
        if kind == 1:
            noise = self.random.standard_normal((2 * n, frames.shape[1]), np.float32)
            noise = noise if self.random.random() < 0.6 else noise.cumsum(0) / n**0.5
            strength = np.float32(10 ** self.random.uniform(-2.5, 0.5))
            return frames[self.random.integers(n)] + strength * self._spread * noise
        moves = ((frames - frames[0]) / (1 if self.point_dim else self._spread)).reshape(n, -1, dim)
        if kind == 2 and moves.shape[1] > 3:
            moves = np.roll(moves, self.random.integers(2, moves.shape[1] - 1), 1)
        elif moves[0].size > 3:
            moves = np.roll(moves, self.random.integers(1, max(dim, 2)), 2)
            signs = self.random.choice([-1, 1], self.point_dim or (frames.shape[1], 1))
            moves = moves * signs.astype(np.float32)
        else:  # on so few channels, a flipped gesture is often another one
            moves = np.zeros_like(moves)
        return frames[0] + moves.reshape(n, -1) * (1 if self.point_dim else self._spread)
