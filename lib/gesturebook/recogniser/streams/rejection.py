"""No event where the input is unlike the training data: a network is sure of anything there."""

import numpy as np
import torch
from torch import Tensor, nn

from gesturebook.recogniser.recordings.schema import Schema

MOST = 100  # so that one wild frame does not spoil the running sums of later ones
_BLIND = 10  # a tenth of a window may be untracked


class RangeChecks(nn.Module):
    """What `Ranges.excess` asks, as columns whose means over a gesture must be at most 1."""

    def __init__(self, schema: Schema) -> None:
        super().__init__()
        # A lone point has no size in one frame; the spotter's strangeness stands in for that.
        ranges = schema.ranges if schema.ranges and len(schema.ranges.points) != 1 else None
        self.ranges, self.width = ranges, 1
        if ranges:
            first = np.unique(ranges.sensors, return_index=True)[1]
            sensors = np.eye(len(first))[ranges.sensors]
            self.offsets, self.centre, self.axes, self.sensors = (
                torch.tensor(values).float()
                for values in (
                    schema.repair.offsets,
                    ranges.centre,
                    ranges.axes,
                    sensors / sensors.sum(0),
                )
            )
            self.furthest, self.largest, self.smallest = (
                torch.tensor(bounds).square().clamp(1e-30, 1e38).float()
                for bounds in (ranges.furthest, ranges.largest[first], ranges.smallest[first])
            )
            self.width += 1 + len(first)

    def forward(self, x: Tensor, blind: Tensor) -> Tensor:
        columns = [_BLIND * blind.float()[:, None]]
        if self.ranges:
            x = x + self.offsets
            if points := len(self.ranges.points):
                squares = departures = (x - x @ self.axes @ self.axes.T / points).square()
            else:
                squares, departures = x.square(), (x - self.centre).square()
            sizes = squares @ self.sensors
            high = torch.cat([departures / self.furthest, sizes / self.largest], 1)
            columns += [high.amax(1, keepdim=True), 2 - (sizes + 1e-30) / self.smallest]
        return torch.cat(columns, 1).clamp(-MOST, MOST)


def passes(checks: Tensor, starts: Tensor, ends: Tensor) -> Tensor:
    """Whether each window of these ticks has means of at most 1 in all columns."""
    sums = checks.cumsum(0)
    first, last = (edge.long().clamp(1, checks.shape[0]) - 1 for edge in (starts, ends))
    return (sums[last] - sums[first]).amax(1) <= last - first
