"""The fast recipe: a compact DeepGRU on a view of 16 frames, with AdamW and a falling rate."""

from collections.abc import Iterator

import torch
from torch import Tensor
from torch.nn import functional

from gesturebook.features.batches import shuffled_batches
from gesturebook.features.timing import blur, random_times
from gesturebook.features.views import View
from gesturebook.models.deepgru import DeepGRU
from gesturebook.models.training import train

FRAMES, BLUR = 16, 0.02
_RATE, _WARM_UP, _MIN_BATCHES = 8e-3, 0.08, 7


def compact_network(n_features: int, n_classes: int) -> DeepGRU:
    return DeepGRU(n_features, n_classes, widths=(128, 128), dropout=0.2, embedding=192)


def network_input(view: View, frames: Tensor) -> Tensor:
    """A view's features have a total variance of 1; a network expects about that of each."""
    return view(frames) * len(view.mean) ** 0.5


def train_compact(
    network: DeepGRU, view: View, variants: Tensor, codes: Tensor, epochs: int, seed: int
) -> None:
    """`variants` (1 or 2, clips, time, channels) has the prepared clips and any mirror images."""
    n = len(codes)
    batch_size = 32 if n < 512 else 64
    batches = len(shuffled_batches(n, batch_size))
    epochs = -(-epochs * max(batches, _MIN_BATCHES) // batches)  # a small set needs as many steps
    optimizer = torch.optim.AdamW(
        network.parameters(), _RATE, (0.9, 0.99), weight_decay=0.3, fused=True
    )
    by_class, counts = codes.argsort(stable=True), codes.bincount()
    starts = counts.cumsum(0) - counts

    def losses(epoch: int) -> Iterator[Tensor]:
        for step, chosen in enumerate(shuffled_batches(n, batch_size), epoch * batches):
            done = (step + 0.5) / (epochs * batches)
            optimizer.param_groups[0]["lr"] = _RATE * min(
                done / _WARM_UP, (1 - done) / (1 - _WARM_UP)
            )
            labels, side = codes[chosen], torch.randint(len(variants), chosen.shape)
            classmates = by_class[
                starts[labels] + torch.randint(2**31, chosen.shape) % counts[labels]
            ]
            warp = blur(random_times(len(chosen), FRAMES, crop=0.15, warp=0.5), BLUR)
            x = view.augment(warp @ variants[side, chosen], warp @ variants[side, classmates])
            yield functional.cross_entropy(
                network(network_input(view, x)), labels, label_smoothing=0.1
            )

    train(network, optimizer, losses, epochs, seed)
