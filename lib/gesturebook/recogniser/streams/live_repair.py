"""Repairing frames as they come, one frame late, in operations that can be exported.

A clip's gap is bridged by a line. A stream cannot wait for that, so it keeps the last values.
"""

import torch
from torch import Tensor, nn

from gesturebook.recogniser.recordings.repair import Repair
from gesturebook.recogniser.recordings.schema import MOST_ABSENT

_HUGE = 1e15  # its square still fits float32


class LiveRepair(nn.Module):
    """Its memory has six rows: two raw frames, what is known of them, and the last good values
    with the frames that they have left."""

    def __init__(self, repair: Repair) -> None:
        super().__init__()
        self.patience, self.zero_frames = repair.patience, repair.zero_frames
        channels = torch.eye(len(repair.jumps))
        self.zero_groups = channels[torch.tensor(repair.zero_groups)].sum(1)  # (group, channel)
        self.offsets = torch.tensor(repair.offsets).to(
            torch.float64 if repair.offsets.any() else torch.float32
        )
        self.jumps, self.means, self.stand_ins = (
            torch.tensor(values).float()
            for values in (
                repair.jumps,
                repair.means - repair.offsets,
                repair.stand_ins - repair.offsets,
            )
        )
        self.constant, self.never_seen, self.often_absent = (
            torch.tensor(flags)
            for flags in (repair.constant, repair.never_seen, repair.often_absent)
        )
        self.points = torch.tensor(repair.points)

    def forward(self, frames: Tensor, memory: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The repaired frames less the offsets, whether too little of each was tracked, the
        numbers of `repair.FLAWS`, and the new memory."""
        lost = self._lost(frames)
        new = torch.where(lost, 0, frames.to(self.offsets.dtype) - self.offsets).float()
        raw = torch.cat([memory[:2], new.clamp(-_HUGE, _HUGE)])
        known = torch.cat([memory[2:4], (~lost).float()])
        spikes = (_spike_heights(raw, known) > self.jumps) & (known[1:-1] > 0)
        good = (known[1:-1] > 0) & ~spikes
        last, life = _last_good(raw[1:-1], good, memory[4:], self.patience)

        following, alive = raw[2:], life > 0
        closes = ~good & (known[2:] > 0) & (~alive | ((following - last).abs() <= 2 * self.jumps))
        x = torch.where(closes, torch.where(alive, (last + following) / 2, following), last)
        absent = ~(alive | closes)
        unexpected = (absent & ~self.often_absent).float().mean(1)
        blind = (absent.float().mean(1) == 1) | (unexpected > MOST_ABSENT)

        partly = known[1:-1].amax(1) > 0
        some = torch.stack([(known[1:-1] == 0) & ~absent, absent, spikes]).float().amax(2) * partly
        flaws = torch.cat([lost.float().amin(1)[None], some]).sum(1)
        memory = torch.cat([raw[-2:], known[-2:], last[-1:], life[-1:].clamp(min=0)])
        return self._filled(x, absent | self.never_seen), blind, flaws, memory

    def _lost(self, frames: Tensor) -> Tensor:
        lost, zero = ~(frames.abs() < torch.inf), frames == 0
        if self.zero_frames:
            lost = lost | ((zero | lost).float().amin(1, keepdim=True) > 0)
        if len(self.zero_groups):
            together = ((~zero).float() @ self.zero_groups.T == 0).float()
            lost = lost | (together @ self.zero_groups > 0)
        return lost

    def _filled(self, x: Tensor, absent: Tensor) -> Tensor:
        """As `Repair.filled`."""
        x = torch.where(absent, self.stand_ins, torch.where(self.constant, self.means, x))
        if len(self.points) < 2:
            return x
        telling = self.often_absent[self.points].float().amax(1, keepdim=True) > 0
        return _placed(x, absent, self.points, self.means[self.points], telling)


def _spike_heights(raw: Tensor, known: Tensor) -> Tensor:
    rise, fall = (raw[1:-1] - raw[:-2]) * known[:-2], (raw[1:-1] - raw[2:]) * known[2:]
    between = rise.minimum(fall).relu() + (-rise.maximum(fall)).relu()
    return torch.where(known[:-2] * known[2:] > 0, between, (rise + fall).abs() / 3)


def _last_good(x: Tensor, good: Tensor, before: Tensor, patience: int) -> tuple[Tensor, Tensor]:
    """At each frame, each channel's last good value, and for how many frames more it may serve."""
    count, time = good.long().cumsum(0), torch.ones_like(x).cumsum(0)
    places = torch.where(good, count, x.shape[0] + 1)  # good values move up, and others to the end

    def latest(first: Tensor, values: Tensor) -> Tensor:
        return torch.cat([first, values, first]).scatter(0, places, values).gather(0, count)

    return latest(before[:1], x), latest(before[1:], time + (patience + 1)) - time


@torch.jit.script_if_tracing
def _placed(x: Tensor, absent: Tensor, points: Tensor, usual: Tensor, telling: Tensor) -> Tensor:
    """A hand that may be absent shrinks to the middle. A lost joint follows its neighbour."""
    if float(absent.float().sum()) > 0:
        poses, gone = x[:, points], absent[:, points].float().amax(2, keepdim=True)
        apart = (usual[:, None] - usual).square().sum(2)
        nearest = (apart + 1e30 * gone.transpose(1, 2)).argmin(2)
        following = usual + (poses - usual).gather(1, nearest[:, :, None].expand_as(poses))
        present = (1 - gone).sum(1, keepdim=True)
        middle = (poses * (1 - gone)).sum(1, keepdim=True) / present.clamp(min=1)
        poses = torch.where(gone * present > 0, torch.where(telling, middle, following), poses)
        x = x.scatter(1, points.view(1, -1).expand_as(x), poses.flatten(1))
    return x
