"""A stream's one step, from raw frames and a state to events and the next state.

`Stream` runs it in torch, and `export` traces it. The events are the same for any size of chunk.
"""

from math import prod

import numpy as np
import torch
from torch import Tensor, nn

from gesturebook.common.runtime import using_threads
from gesturebook.recogniser.recordings.schema import Schema
from gesturebook.recogniser.streams import rejection
from gesturebook.recogniser.streams.live_repair import LiveRepair
from gesturebook.recogniser.streams.spotter import (
    AFTER,
    BEFORE,
    SMOOTHED,
    THREADS,
    Spotter,
    pose_pairs,
)
from gesturebook.recogniser.streams.suppression import MEMORY, PATIENCE, suppress, ticks_to_spare

_KEPT = sum(SMOOTHED) + 1  # whole ticks; the last is embedded again, so that there always is one
_LATE = 1  # frames, by the repair


class Detector(nn.Module):
    def __init__(
        self, spotter: Spotter, schema: Schema, order: list[int] | None, rest: list[bool]
    ) -> None:
        """`order` puts the channels in the spotter's. The classes that are `rest` give no event."""
        super().__init__()
        self.spotter, self.order, config = spotter, order, spotter.config
        self.repair, self.checks = LiveRepair(schema.repair), rejection.RangeChecks(schema)
        self.gestures, self.lengths = 1 - torch.tensor(rest).float(), torch.tensor(config.lengths)
        reach = BEFORE + int(config.lengths[-1]) + 1 + AFTER
        self.shapes = {
            "count": (1,),
            "suppression": (MEMORY,),
            "repair": (6, config.channels),
            "frames": ((_KEPT + 1) * config.hop - 1, config.channels + self.checks.width),
            "embedded": (config.context, config.width),
            "in context": (reach, config.width),
            "checks": (reach, self.checks.width + 1),
        }
        self.shapes = {name: shape for name, shape in self.shapes.items() if prod(shape)}
        self.state_size = sum(map(prod, self.shapes.values()))
        # So many lost frames bring out the last event.
        self.closing = schema.repair.patience + (_KEPT + AFTER + PATIENCE + 2) * config.hop

    def forward(self, frames: Tensor, state: Tensor, settings: Tensor) -> tuple[Tensor, ...]:
        """`state` starts as zeros. `settings` are the sensitivity, and 1 for whole gestures.

        Returns the events (class, start, end, confidence), the state, the frames that may be
        gathered before the next step, and the numbers of `repair.FLAWS`.
        """
        parts = state.split(list(map(prod, self.shapes.values())))
        kept = {n: part.view(self.shapes[n]) for n, part in zip(self.shapes, parts, strict=True)}
        before, hop = kept["count"][0].long(), self.spotter.config.hop
        count = before + frames.shape[0]

        def after_those_kept(name: str, new: Tensor, again: int = 1) -> Tensor:
            """Before a stream began, all was as in its first moment."""
            if name not in kept:
                return new
            joined = torch.cat([torch.where(before > 0, kept[name].float(), new[:1]), new])
            kept[name] = joined[-self.shapes[name][0] - again : -again or None]
            return joined

        x, blind, flaws, kept["repair"] = self.repair(frames, kept["repair"].float())
        inputs = x if self.order is None else x[:, self.order]
        rows = after_those_kept("frames", torch.cat([inputs, self.checks(x, blind)], 1), again=0)
        first, new = hop - 1 - before % hop, count // hop - before // hop
        ticks = rows[first : first + (_KEPT + new) * hop].view(-1, hop, int(rows.shape[1])).mean(1)

        features, checks = self._features(ticks)
        embedded = after_those_kept("embedded", self.spotter.embedding(features))
        embedded = after_those_kept("in context", self.spotter.in_context(embedded))
        now = count // hop - SMOOTHED[1] - AFTER  # where the latest window ends
        best, going = self._best_windows(embedded, after_those_kept("checks", checks), new, now)

        # The sensitivity's odds divide the threshold's.
        threshold, (sensitivity, whole) = self.spotter.config.threshold, settings.unbind()
        missed = threshold * (1 - sensitivity)
        limits = missed / (missed + (1 - threshold) * sensitivity), self.lengths[-1] + 1e30 * whole
        events, kept["suppression"] = suppress(best, going, kept["suppression"].float(), *limits)
        bounds = (events[:, 1:3] * hop + 0.5).floor().long() + (now * hop - _LATE)
        bounds, events = bounds.clamp(min=0).double(), events.double()
        events = torch.cat([events[:, :1], bounds, events[:, 3:]], 1)
        wait = ticks_to_spare(kept["suppression"], best, limits[0]) * hop - count % hop

        kept["count"] = count[None]
        return events, torch.cat([part.flatten().double() for part in kept.values()]), wait, flaws

    def _features(self, ticks: Tensor) -> tuple[Tensor, Tensor]:
        """Also the columns that `rejection` checks. There is no movement across a gap."""
        ticks, checks = ticks.split([self.spotter.config.channels, self.checks.width], 1)
        at_gap = pose_pairs(checks[:, :1]).sum(1, keepdim=True) > 0
        pairs = torch.where(at_gap, ticks[sum(SMOOTHED) :, None], pose_pairs(ticks))
        features = self.spotter.features(pairs)
        strangeness = features.square().mean(1, keepdim=True) / self.spotter.strangest
        checks = checks[SMOOTHED[0] : -SMOOTHED[1]]
        return features, torch.cat([checks, strangeness.clamp(max=rejection.MOST)], 1)

    def _best_windows(
        self, embedded: Tensor, checks: Tensor, new: Tensor, now: Tensor
    ) -> tuple[Tensor, Tensor]:
        """For the `new` last ticks that have AFTER more behind them."""
        back = torch.arange(new) + (1 - new)  # type: ignore[call-overload]
        ends = embedded.shape[0] - AFTER + back
        windows = self.spotter.windows(embedded, ends)
        code, start, end, score = windows.best(self.lengths).unbind(1)
        familiar = rejection.passes(checks, ends + start.maximum(-self.lengths[-1]), ends)
        begun, tracked = now + back > SMOOTHED[0], checks[:, :1][ends - 1] == 0
        score = score * (familiar & begun) * self.gestures[code.long()]
        return torch.stack([code, start, end.clamp(max=AFTER), score], 1), windows.going * tracked

    @using_threads(THREADS)
    @torch.inference_mode()
    def step(self, frames: np.ndarray, state: np.ndarray, settings: np.ndarray) -> list[np.ndarray]:
        return [part.numpy() for part in self(*map(torch.from_numpy, (frames, state, settings)))]
