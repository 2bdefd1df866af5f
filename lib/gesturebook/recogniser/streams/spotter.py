"""A network that says, for any window of a stream, which gesture it holds exactly, if any.

Time runs in ticks: means of so many frames that a usual gesture lasts about 28. Each tick is
embedded once, so that a window of any length costs only a few sums.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from gesturebook.recogniser.experts.views import ChannelView, View, make_view

BEFORE, AFTER = 12, 4  # ticks around a window that are seen with it
SMOOTHED = (2, 1)  # ticks before and after a tick that its features need
THREADS = 1  # more gain nothing on so small a network, and stall it when the machine is busy
_PARTS, _WIDTH = 5, 64


@dataclass(frozen=True)
class SpotterConfig:
    """All that it takes to rebuild a spotter, but for its tensors."""

    channels: int
    n_classes: int
    point_dim: int | None
    n_people: int
    views: list[str]
    hop: int  # frames a tick
    lengths: list[float]  # of the windows to try, in ticks, rising
    threshold: float


class Moment(View):
    """A clip's view, applied to just the poses before and after each tick."""

    def __init__(self, name: str, config: SpotterConfig) -> None:
        point_dim = None if name == "steps" else config.point_dim
        inner = make_view(name, config.channels, point_dim, config.n_people if point_dim else 1)
        super().__init__(len(inner.mean))
        self.inner, self.placed = inner, name != "steps"

    def groups(self, x: Tensor) -> list[Tensor]:
        if isinstance(self.inner, ChannelView):
            x = (x - self.inner.centre) / self.inner.scale
        first, *others = (group.mean(1, keepdim=True) for group in self.inner.groups(x))
        return [first if self.placed else 0 * first, *others]


def pose_pairs(ticks: Tensor) -> Tensor:
    """(time, 2, channels) for all ticks but the SMOOTHED first and last."""
    between = (ticks[1:] + ticks[:-1]) / 2
    return torch.stack([between[:-2], between[2:]], 1)


class Spotter(nn.Module):
    shares: Tensor
    offsets: Tensor
    strangest: Tensor  # the most that a gesture's mean squared features may be

    def __init__(self, config: SpotterConfig) -> None:
        super().__init__()
        self.config = config
        views = [Moment(name, config) for name in config.views]
        self.views = nn.ModuleList(views)
        self.embedding = nn.Sequential(
            nn.Linear(sum(len(view.mean) for view in views), _WIDTH), nn.GELU()
        )
        self.head = nn.Sequential(
            nn.Linear((_PARTS + 3) * _WIDTH + 1, 128),
            nn.GELU(),
            nn.Dropout(0.1),
            nn.Linear(128, config.n_classes + 1),
        )
        # Where a window's parts begin and end: as shares of its length, plus ticks.
        shares = torch.cat([torch.zeros(2), torch.linspace(0, 1, _PARTS + 1), torch.ones(1)])
        self.register_buffer("shares", shares)
        self.register_buffer("offsets", torch.tensor([-BEFORE, -4.0, *[0] * (_PARTS + 1), AFTER]))
        self.register_buffer("strangest", torch.ones(()))

    def features(self, ticks: Tensor) -> Tensor:
        pairs = pose_pairs(ticks)
        seen = (view(pairs)[:, 0] for view in self.views)
        return torch.cat([x * x.shape[1] ** 0.5 for x in seen], 1).clamp(-100, 100)

    def embed(self, features: Tensor) -> Tensor:
        """The last column is how far each tick lies from the training data."""
        return torch.cat([self.embedding(features), features.square().mean(1, keepdim=True)], 1)

    def forward(self, embedded: Tensor, ends: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """Each window's logits, the last for no gesture, and how strange its features are."""
        edges = (ends - lengths)[:, None] + lengths[:, None] * self.shares + self.offsets
        # Beyond either end of `embedded`, its nearest tick goes on.
        tick = edges.long().clamp(0, len(embedded) - 1).flatten()
        sums = embedded.cumsum(0).index_select(0, tick)
        sums = sums + (edges.flatten() - tick - 1)[:, None] * embedded.index_select(0, tick)
        means = sums.view(*edges.shape, -1).diff(dim=1) / edges.diff(dim=1)[..., None]
        duration = (lengths / 28).log()[:, None]
        logits = self.head(torch.cat([means[..., :-1].flatten(1), duration], 1))
        return logits, means[:, 2:-1, -1].mean(1)

    def scores(self, embedded: Tensor, ends: Tensor) -> Tensor:
        """Probabilities (end, length, class) for windows of all the config's lengths."""
        lengths = torch.tensor(self.config.lengths)
        logits, strangeness = self(
            embedded, ends.repeat_interleave(len(lengths)), lengths.repeat(len(ends))
        )
        # Far from all that it has seen, a network is sure of anything.
        scores = logits.softmax(1)[:, :-1] * (strangeness <= self.strangest)[:, None]
        return scores.view(len(ends), len(lengths), -1)
