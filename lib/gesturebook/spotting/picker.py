"""From scored windows to events, as the windows come in."""

from collections.abc import Sequence

import numpy as np

from gesturebook.features.spans import Event, Span, f1, match

PATIENCE = 3  # ticks that a window waits for a better one


class Picker:
    """Of windows that overlap, the best becomes an event. Labels are codes, and times ticks."""

    def __init__(self, lengths: Sequence[float], threshold: float) -> None:
        self.lengths, self.threshold = lengths, threshold
        self.now = 0
        self.waiting: list[Event] = []
        self.recent: list[Event] = []

    def push(self, scores: np.ndarray) -> list[Event]:
        """Takes scores (end, length, class) of the windows that end at the next ticks."""
        events, best = [], scores.max(2)
        for tick, size in np.argwhere(best > self.threshold).tolist():
            end = self.now + tick + 1
            events += self._release(end - 1 - PATIENCE)
            start = max(0, end - round(self.lengths[size]))
            window = Event(int(scores[tick, size].argmax()), start, end, float(best[tick, size]))
            rivals = [other for other in self.waiting if _overlap(window, other)]
            beaten = any(other.confidence >= window.confidence for other in rivals)
            if not (beaten or any(_overlap(window, other) for other in self.recent)):
                self.waiting = [*(other for other in self.waiting if other not in rivals), window]
        self.now += len(scores)
        return events + self._release(self.now - PATIENCE)

    def flush(self) -> list[Event]:
        return self._release(self.now)

    def _release(self, ended_by: int) -> list[Event]:
        ripe = [event for event in self.waiting if event.end <= ended_by]
        if ripe:
            del self.waiting[: len(ripe)]
            self.recent = [e for e in self.recent if e.end > ended_by - self.lengths[-1]] + ripe
        return ripe


def _overlap(a: Event, b: Event) -> bool:
    return min(a.end, b.end) - max(a.start, b.start) > 0.4 * min(a.end - a.start, b.end - b.start)


def pick(scores: np.ndarray, lengths: Sequence[float], threshold: float) -> list[Event]:
    picker = Picker(lengths, threshold)
    return picker.push(scores) + picker.flush()


def best_threshold(
    streams: Sequence[tuple[np.ndarray, Sequence[Span]]],
    lengths: Sequence[float],
    candidates: np.ndarray,
    quantile: float,
) -> float:
    """That quantile of the candidates that do about best on these scores and true spans."""
    counts = [
        [match(pick(scores, lengths, threshold), spans).counts for scores, spans in streams]
        for threshold in candidates
    ]
    quality = f1(np.sum(counts, axis=1))
    return float(np.quantile(candidates[quality >= quality.max() - 0.02], quantile))
