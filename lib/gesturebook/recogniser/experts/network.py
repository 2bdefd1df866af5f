"""Experts that are networks, and their recipe: 16 warped frames, AdamW and a falling rate."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn
from torch.nn import functional

from gesturebook.common.runtime import send
from gesturebook.features.batches import count_batches, shuffled_batches
from gesturebook.models.training import falling_rate, train
from gesturebook.recogniser.experts.base import Examples, Expert
from gesturebook.recogniser.experts.timing import blur, random_times
from gesturebook.recogniser.experts.views import View

FRAMES, _BLUR = 16, 0.02
_RATE, _WARM_UP, _MIN_BATCHES = 8e-3, 0.08, 7


class NetworkExpert(Expert):
    """Its scores are logits."""

    frames: Tensor
    network: nn.Module

    def fit_inputs(self, view: View, examples: Examples) -> None:
        """Learns what `inputs` needs."""
        self.frames = blur(torch.linspace(0, 1, FRAMES), _BLUR)

    def inputs(self, view: View, frames: Tensor) -> Tensor:
        raise NotImplementedError

    def varied_inputs(self, view: View, frames: Tensor, classmates: Tensor) -> Tensor:
        return self.inputs(view, view.augment(frames, classmates))

    def batch_size(self, n_clips: int) -> int:
        return 32

    def forward(self, view: View, prepared: Tensor) -> Tensor:
        return self.network(self.inputs(view, self.frames @ prepared))

    def fit(
        self, view: View, examples: Examples, epochs: float, device: torch.device, seed: int
    ) -> None:
        """Goes on from the present weights. Clips are varied on the CPU, where the network ends."""
        variants, codes, network = examples.variants, examples.codes, self.network.to(device)
        batches = count_batches(len(codes), size := self.batch_size(len(codes)))
        # A small set needs as many steps as a larger one.
        epochs = max(1, round(epochs * max(1, _MIN_BATCHES / batches)))
        optimizer = torch.optim.AdamW(
            network.parameters(), _RATE, (0.9, 0.99), weight_decay=0.3, fused=True
        )
        by_class, counts = codes.argsort(stable=True), codes.bincount()
        starts = counts.cumsum(0) - counts

        def losses(_: int) -> Iterator[Tensor]:
            for chosen in shuffled_batches(len(codes), size):
                labels, side = codes[chosen], torch.randint(len(variants), chosen.shape)
                places = starts[labels] + torch.randint(2**31, chosen.shape) % counts[labels]
                warp = blur(random_times(len(chosen), FRAMES, crop=0.15, warp=0.5), _BLUR)
                own, classmates = (warp @ variants[side, i] for i in (chosen, by_class[places]))
                logits = network(send(self.varied_inputs(view, own, classmates), device))
                yield functional.cross_entropy(logits, send(labels, device), label_smoothing=0.1)

        with torch.enable_grad():
            schedule = falling_rate(optimizer, epochs * batches, _WARM_UP)
            train(network, optimizer, losses, epochs, seed, schedule=schedule)
        network.cpu()
