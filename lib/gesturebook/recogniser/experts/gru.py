"""Order: a compact DeepGRU on a view's features."""

from typing import Any

from torch import Tensor, nn

from gesturebook.models.deepgru import DeepGRU
from gesturebook.recogniser.experts.network import NetworkExpert
from gesturebook.recogniser.experts.views import View
from gesturebook.speed.wrapper import tuned


class CompactGRU(DeepGRU):
    """A DeepGRU of two narrow layers, behind an embedding of each frame."""

    def __init__(self, n_features: int, n_classes: int) -> None:
        embedding = nn.Sequential(nn.Linear(n_features, 192), nn.LayerNorm(192), nn.ReLU())
        super().__init__(192, n_classes, widths=(128, 128), dropout=0.2)
        self.embedding = embedding

    def attend(self, x: Tensor, lengths: Any = None) -> tuple[Tensor, Tensor]:
        with tuned():
            embedded = self.embedding(x)
        return super().attend(embedded, lengths)


class GRUExpert(NetworkExpert):
    def __init__(self, view: View, n_classes: int) -> None:
        super().__init__()
        self.network = CompactGRU(len(view.mean), n_classes)

    def inputs(self, view: View, frames: Tensor) -> Tensor:
        """A view's features have a total variance of 1; a network expects about that of each."""
        return view(frames) * len(view.mean) ** 0.5

    def batch_size(self, n_clips: int) -> int:
        return 32 if n_clips < 512 else 64
