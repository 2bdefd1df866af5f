"""Doubt about clips that no class explains: those that stand still, or run backwards."""

import torch
from torch import Tensor

from gesturebook.recogniser.experts.base import Examples, Fitted
from gesturebook.recogniser.experts.kernel import FrameKernel
from gesturebook.recogniser.experts.views import View

_CLIPS = 600
_SLOPE = 1.6  # of the trust against a backward class's lead
_LEAST_TRUST = 0.02  # so that the best class stays the best


class Doubt(Fitted):
    """A small kernel learns each class twice: forwards, and backwards.

    A clip is doubted as far as it is nearer to a backward class than to any forward one.
    So an even wave never is, nor a push where there is a pull.
    """

    margin: Tensor  # by which a backward class may lead
    least_range: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.kernel = FrameKernel(share=1 / 8)

    def forward(self, view: View, prepared: Tensor, logits: Tensor) -> Tensor:
        """Log probabilities, drawn towards equal ones as far as there is doubt."""
        lead = _backward_lead(self.kernel(view, prepared))
        moves = _range(prepared) >= self.least_range
        trust = ((1 - _SLOPE * (lead - self.margin)) * moves).clamp(_LEAST_TRUST, 1)[:, None]
        return (trust * logits.softmax(1) + (1 - trust) / int(logits.shape[1]) + 1e-12).log()

    def fit(self, view: View, examples: Examples) -> None:
        examples = examples.capped(_CLIPS)
        clips, codes, n_classes = examples.variants, examples.codes, examples.n_classes
        both = Examples(
            torch.cat([clips, clips.flip(2)], 1),
            torch.cat([codes, codes + n_classes]),
            examples.groups.repeat(2),
            2 * n_classes,
        )
        held_out = torch.from_numpy(self.kernel.fit(view, both))[: len(codes)]
        # Nine in ten real clips keep a trust of at least 0.9.
        self.margin = (_backward_lead(held_out).quantile(0.9) - 0.1 / _SLOPE).clamp(min=0).float()

        ranges = _range(clips[0])
        calmest = min(ranges[codes == code].median() for code in codes.unique())
        held_poses = ranges.median() < 0.2 * clips[0].std((0, 1)).mean()
        self.least_range = calmest / 10 * ~held_poses


def _backward_lead(scores: Tensor) -> Tensor:
    best = scores.view(-1, 2, int(scores.shape[1]) // 2).amax(2)
    return best[:, 1] - best[:, 0]


def _range(prepared: Tensor) -> Tensor:
    return (prepared.amax(1) - prepared.amin(1)).mean(1)
