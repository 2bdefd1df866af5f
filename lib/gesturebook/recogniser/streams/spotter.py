"""A network that says, for any window of a stream, which gesture it holds exactly, if any.

Time runs in ticks: means of so many frames that a usual gesture lasts about 28. Each tick is
embedded once, with the ticks before it, so that a window of any length costs only a few sums.
"""

from dataclasses import dataclass, field

import torch
from torch import Tensor, nn

from gesturebook.recogniser.experts.views import ChannelView, View, make_view
from gesturebook.recogniser.streams.suppression import Windows

BEFORE, AFTER = 12, 4  # ticks around a window that are seen with it
SMOOTHED = (2, 1)  # ticks before and after a tick that its features need
THREADS = 1  # more gain nothing on so small a network, and stall it when the machine is busy
_PARTS = 5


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
    # The defaults are those of model formats 1 and 2.
    width: int = 64
    dilations: list[int] = field(default_factory=list)  # of the layers that give a tick context
    refines: bool = False  # whether it moves a window's bounds, and tells if a gesture goes on

    @property
    def context(self) -> int:
        """The ticks before a tick that its embedding depends on."""
        return 2 * sum(self.dilations)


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


class Stroke(View):
    """A lone point's step, its direction and its speed's logarithm, whatever its place."""

    usual: Tensor  # step's length

    def __init__(self, channels: int) -> None:
        super().__init__(2 * channels + 1)
        self.register_buffer("usual", torch.ones(()))

    def fit_scales(self, x: Tensor) -> None:
        self.usual = (x[:, 1] - x[:, 0]).norm(dim=1).mean().clamp(min=1e-20)
        super().fit_scales(x)

    def groups(self, x: Tensor) -> list[Tensor]:
        step = (x[:, 1:] - x[:, :1]) / self.usual
        speed = step.square().sum(2, keepdim=True).sqrt() + 0.1
        return [step, step / speed, speed.log()]


def pose_pairs(ticks: Tensor) -> Tensor:
    """(time, 2, channels) for all ticks but the SMOOTHED first and last."""
    between = (ticks[1:] + ticks[:-1]) / 2
    return torch.stack([between[:-2], between[2:]], 1)


class Context(nn.Module):
    """Adds to each tick what it makes of it and two earlier ones. The first ticks have none."""

    def __init__(self, width: int, dilation: int) -> None:
        super().__init__()
        self.dilation, self.norm, self.mix = (
            dilation,
            nn.LayerNorm(width),
            nn.Linear(3 * width, width),
        )

    def forward(self, x: Tensor) -> Tensor:
        step, normed = self.dilation, self.norm(x)
        taps = torch.cat([normed[: -2 * step], normed[step:-step], normed[2 * step :]], 1)
        return x[2 * step :] + self.mix(taps).relu()


class Spotter(nn.Module):
    shares: Tensor
    offsets: Tensor
    strangest: Tensor  # the most that a gesture's mean squared features may be

    def __init__(self, config: SpotterConfig) -> None:
        super().__init__()
        self.config = config
        views = [
            Stroke(config.channels) if n == "stroke" else Moment(n, config) for n in config.views
        ]
        width, classes = config.width, config.n_classes + 1
        self.views = nn.ModuleList(views)
        self.embedding = nn.Sequential(
            nn.Linear(sum(len(view.mean) for view in views), width), nn.GELU()
        )
        self.context = nn.ModuleList(Context(width, step) for step in config.dilations)
        self.head = nn.Sequential(
            nn.Linear((_PARTS + 3) * width + 1, 128),
            nn.GELU(),
            nn.Dropout(0.1),
            nn.Linear(128, classes + 2 * config.refines),
        )
        self.going = nn.Linear(2 * width, classes) if config.refines else None
        # Where a window's parts begin and end: as shares of its length, plus ticks.
        shares = torch.cat([torch.zeros(2), torch.linspace(0, 1, _PARTS + 1), torch.ones(1)])
        self.register_buffer("shares", shares)
        self.register_buffer("offsets", torch.tensor([-BEFORE, -4.0, *[0] * (_PARTS + 1), AFTER]))
        self.register_buffer("strangest", torch.ones(()))

    def features(self, pairs: Tensor) -> Tensor:
        seen = (view(pairs)[:, 0] for view in self.views)
        return (
            torch.cat([x * int(x.shape[1]) ** 0.5 for x in seen], 1).nan_to_num().clamp(-100, 100)
        )

    def in_context(self, x: Tensor) -> Tensor:
        """From embedded ticks, to all but the first `config.context` of them."""
        for layer in self.context:
            x = layer(x)
        return x

    def embed(self, features: Tensor) -> Tensor:
        """Of a whole stream, which stood still before it began."""
        x = self.embedding(features)
        return self.in_context(torch.cat([x[:1].expand(self.config.context, -1), x]))

    def _pooled(self, x: Tensor, ends: Tensor, lengths: Tensor) -> Tensor:
        """The means (window, part, column) of `x`. Beyond its ends, the nearest tick goes on."""
        edges = (ends - lengths)[:, None] + lengths[:, None] * self.shares + self.offsets
        tick = edges.long().clamp(0, x.shape[0] - 1).flatten()
        sums = x.cumsum(0).index_select(0, tick)
        sums = sums + (edges.flatten() - tick - 1)[:, None] * x.index_select(0, tick)
        sums = sums.view(-1, len(self.shares), self.config.width)
        return (sums[:, 1:] - sums[:, :-1]) / (edges[:, 1:] - edges[:, :-1])[..., None]

    def forward(self, embedded: Tensor, ends: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """Each window's logits, the last for no gesture, and its bounds' shifts over its length."""
        parts, duration = self._pooled(embedded, ends, lengths), (lengths / 28).log()[:, None]
        found = self.head(
            torch.cat([parts.view(-1, (_PARTS + 3) * self.config.width), duration], 1)
        )
        classes = self.config.n_classes + 1
        return found[:, :classes], found[:, classes:] if self.config.refines else 0 * found[:, :2]

    def goes_on(self, embedded: Tensor, ends: Tensor) -> Tensor:
        """Logits of the gesture that goes on past each of `ends`; the last is for none."""
        assert self.going
        return self.going(torch.cat([embedded[ends - 1], embedded[ends + (AFTER - 1)]], 1))

    def windows(self, embedded: Tensor, ends: Tensor) -> Windows:
        """Of all the config's lengths, at ticks that have AFTER more behind them."""
        lengths, classes = torch.tensor(self.config.lengths), self.config.n_classes
        grid = ends.float()[:, None] + 0 * lengths, lengths + 0 * ends[:, None]
        logits, shifts = self(embedded, *(values.reshape(-1) for values in grid))
        scores = logits.softmax(1)[:, :-1].reshape(-1, len(lengths), classes)
        if not self.going:
            return Windows.of_scores(scores)
        shifts = shifts.clamp(-0.45, 0.45).reshape(-1, len(lengths), 2) * lengths[:, None]
        going = self.goes_on(embedded, ends).softmax(1)[:, :-1]
        # A gesture is unlikely to have just ended if another one is under way.
        others = going.sum(1, keepdim=True) - going
        return Windows(scores * (1 - others)[:, None], shifts, going)
