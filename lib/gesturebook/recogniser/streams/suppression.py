"""From scored windows to events, as the windows come in.

`_suppress` keeps to the Python that TorchScript knows, so that its loop can be exported.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from gesturebook.common.spans import Event, Span, f1, match

PATIENCE = 3  # ticks that a window waits for a better one
_RISE = 5
MEMORY = 8  # numbers that `suppress` carries from call to call; they start at zero


class Windows(NamedTuple):
    """What a detector makes of the windows that end at each tick."""

    scores: Tensor  # (tick, length, class)
    shifts: Tensor  # (tick, length, 2): from a window's start and end to the gesture's, in ticks
    going: Tensor  # (tick, class): the probability that such a gesture goes on past the tick

    @classmethod
    def of_scores(cls, scores: Tensor) -> "Windows":
        return cls(scores, 0 * torch.cat([scores[..., :1]] * 2, 2), 0 * scores[:, 0])

    def best(self, lengths: Tensor) -> Tensor:
        """Each tick's best window: its class, its start and end from that tick, and its score."""
        by_length, codes = self.scores.max(2, keepdim=True)
        score, size = by_length.max(1, keepdim=True)
        code, shift = codes.gather(1, size), self.shifts.gather(1, torch.cat([size, size], 2))
        bounds = shift + torch.cat([-lengths[size], 0 * score], 2)
        return torch.cat([code.float(), bounds, score], 2)[:, 0]


def suppress(
    best: Tensor, going: Tensor, memory: Tensor, threshold: Tensor, longest: Tensor
) -> tuple[Tensor, Tensor]:
    """Of windows that overlap, the best becomes an event: a row of class, start, end and score.

    It waits while its gesture goes on, until that is `longest`. What goes on after that, as a
    wave or a held pose may, gives no further event. `best` has each tick's `Windows.best`.
    Events and memory count ticks back from the last, so that no number grows with the stream.
    """
    return _suppress(best, going, memory, torch.stack([threshold, longest]), PATIENCE + 0 * longest)


def ticks_to_spare(memory: Tensor, best: Tensor, threshold: Tensor) -> Tensor:
    """The ticks before an event is to be expected. A score takes a few to rise from nothing."""
    due, waits = memory[4], memory[5] > 0
    quiet = torch.cat([torch.ones(1), best[:, 3]])[-1] < threshold / 10
    return torch.where(waits, due.long().clamp(min=1), PATIENCE + 1 + _RISE * quiet.long())


@torch.jit.script_if_tracing
def _suppress(
    best: Tensor, going: Tensor, memory: Tensor, limits: Tensor, patience: Tensor
) -> tuple[Tensor, Tensor]:
    # The latest gesture, when it is due, whether it is yet to be reported, whether it goes on,
    # and the end of the one before.
    code, start, end, score, due = memory[0], memory[1], memory[2], memory[3], memory[4]
    waits, lasts, floor = memory[5] > 0, memory[6] > 0, memory[7]
    events, above, now = best[:0], best[:, 3] > limits[0], 0 * patience
    for i in range(best.size(0)):
        now = now + 1
        if bool(above[i] | lasts | waits):
            if bool(lasts):
                lasts = going[i][code.long()] > 0.3 + 0.2 * waits.float()
                end = torch.where(lasts, end.maximum(now), end)
            if bool(above[i]):
                row = best[i]
                label, first, last, sure = row[0], now + row[1], now + row[2], row[3]
                goes_on, shared = lasts & (label == code), end.minimum(last) - start.maximum(first)
                apart = shared <= 0.4 * (end - start).minimum(last - first)
                anew = apart & ~waits & ~goes_on
                # Within rounding, the earlier one stays.
                better = waits & (sure > 1.0002 * score) & (floor - first < 0.4 * (last - first))
                if bool(anew | better):
                    floor = torch.where(anew, end, floor)
                    start = torch.where(goes_on, start.minimum(first), first)
                    code, end, score, due = label, last, sure, now + patience
                    waits, lasts = above[i], going[i][code.long()] > 0.5
            if bool(waits & (now >= due) & (~lasts | (now - start >= limits[1]))):
                events = torch.cat([events, torch.stack([code, start, end, score]).unsqueeze(0)])
                waits = ~waits
    kept = [
        code,
        start - now,
        end - now,
        score,
        due - now,
        waits.float(),
        lasts.float(),
        floor - now,
    ]
    return torch.cat([events[:, :1], events[:, 1:3] - now, events[:, 3:]], 1), torch.stack(kept)


def find_events(windows: Windows, lengths: Sequence[float], threshold: float) -> list[Event]:
    """In a whole stream. Labels are codes, and times ticks."""
    quiet = (0, 0, 0, 0, 0, PATIENCE + 1)  # so that the last event is given too
    pad = torch.nn.functional.pad
    windows = Windows(pad(windows[0], quiet), pad(windows[1], quiet), pad(windows[2], quiet[2:]))
    best, limits = (
        windows.best(torch.tensor(lengths).float()),
        torch.tensor([threshold, lengths[-1]]).float(),
    )
    events, n = suppress(best, windows.going, torch.zeros(MEMORY), *limits)[0].tolist(), len(best)
    return [Event(int(code), max(0, round(n + a)), round(n + b), p) for code, a, b, p in events]


def best_threshold(
    streams: Sequence[tuple[Windows, Sequence[Span]]],
    lengths: Sequence[float],
    candidates: np.ndarray,
) -> float:
    """The median of the candidates that do about best on these windows and true spans."""
    counts = [
        [match(find_events(found, lengths, threshold), spans).counts for found, spans in streams]
        for threshold in candidates
    ]
    quality = f1(np.sum(counts, axis=1))
    return float(np.median(candidates[quality >= quality.max() - 0.02]))
