"""Gestures from live frames: causal, in constant memory, and the same for any size of chunk."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
import torch

from gesturebook.common.runtime import using_threads
from gesturebook.common.spans import Event
from gesturebook.recogniser.recordings.columns import Places, Rows
from gesturebook.recogniser.recordings.names import is_rest
from gesturebook.recogniser.recordings.schema import Schema
from gesturebook.recogniser.recordings.table import as_table, of_frame
from gesturebook.recogniser.streams.live_repair import LiveRepair
from gesturebook.recogniser.streams.pacing import Pacing
from gesturebook.recogniser.streams.spotter import AFTER, BEFORE, SMOOTHED, THREADS, Spotter
from gesturebook.recogniser.streams.suppression import PATIENCE, NonMaximumSuppression
from gesturebook.recogniser.streams.watch import Watch

_FRAMES_AT_ONCE, _TICKS_AT_ONCE = 4096, 256


class Stream:
    """Made by `GestureClassifier.stream()`. Events count the rows from 0, lost ones included.

    Lost tracking is repaired as in clips. After a long gap the stream starts afresh.

    Attributes
    ----------
    frames_seen : int
    repairs : Counter
        How many frames were lost, had a spike, and so on.
    """

    def __init__(
        self,
        spotter: Spotter,
        labels: Sequence[Any],
        schema: Schema,
        to_inputs: Callable[[np.ndarray], np.ndarray],
        tell: Callable[[str], None],
        rate: float | None = None,
        sensitivity: float = 0.5,
    ) -> None:
        if not 0 < sensitivity < 1:
            raise ValueError(f"sensitivity must lie between 0 and 1, not {sensitivity}")
        if rate is not None and not 0 < rate < np.inf:
            raise ValueError(f"rate must be a positive number of rows a second, not {rate}")
        if rate and not schema.rate:
            tell("nothing is resampled, as training's rate is not known; give --rate there too")
        self._spotter, self._labels, self._to_inputs = spotter, labels, to_inputs
        self._columns, self._repair = schema.columns, LiveRepair(schema.repair)
        # The sensitivity's odds divide the threshold's.
        missed = spotter.config.threshold * (1 - sensitivity)
        self._threshold = missed / (missed + (1 - spotter.config.threshold) * sensitivity)
        ticks = int(spotter.config.lengths[-1]) + BEFORE + AFTER + PATIENCE
        self._watch = Watch(schema, ticks * spotter.config.hop, tell)
        self._pacing = Pacing(schema, rate, 2 * self._watch.reach, self._watch.say)
        self._paced = rate is not None
        self._places: tuple[Any, Places] | None = None  # with the columns that they are for
        self._run: _Run | None = None
        self._settled = self.frames_seen = 0

    @property
    def repairs(self) -> Counter[str]:
        return self._repair.done

    def push(self, frames: Any) -> list[Event]:
        """Takes one frame, or any number as (time, channels), and gives the events now certain."""
        if not len(frames):
            return []
        values, times, clock = frames if isinstance(frames, Rows) else self._rows(frames)
        self._paced |= times is not None and not self.frames_seen
        self.frames_seen += len(values)
        events = []
        for start in range(0, len(values), _FRAMES_AT_ONCE):
            part = slice(start, start + _FRAMES_AT_ONCE)
            rows = Rows(values[part], None if times is None else times[part], clock)
            events += self._take(
                self._repair.push(self._pacing.push(rows) if self._paced else rows.values)
            )
        return events

    def flush(self) -> list[Event]:
        """Ends the input, and gives the events still waiting. Frames may follow, as after a gap."""
        events = self._take(self._repair.push(self._pacing.flush())) if self._paced else []
        events += self._take(rest := self._repair.flush())
        events += self._reported(rest[:0], self._finish())
        self._watch.conclude()
        return events

    def events(self, chunks: Iterable[Any]) -> Iterator[Event]:
        """Pushes each chunk, flushes after the last, and yields events as they come."""
        for chunk in chunks:
            yield from self.push(chunk)
        yield from self.flush()

    def _rows(self, frames: Any) -> Rows:
        if isinstance(frames, dict | pd.Series):
            table = of_frame("the frame", frames)
        else:
            table = as_table("the frames", frames if np.ndim(frames) > 1 else [frames])
        if not self._places or self._places[0] != (table.names or table.width):
            self._places = table.names or table.width, self._columns.find(table)
        return self._places[1].rows(table)

    def _take(self, frames: np.ndarray) -> list[Event]:
        events, start = [], 0
        for in_gap, rows in groupby(np.isnan(frames).all(1).tolist()):
            end = start + len(list(rows))
            if in_gap:
                events += self._finish()
            else:
                inputs, origin = self._to_inputs(frames[start:end]), self._settled + start
                self._run = self._run or _Run(
                    self._spotter, self._labels, self._threshold, origin, inputs[0]
                )
                events += self._run.take(inputs)
            start = end
        self._settled += len(frames)
        return self._reported(frames, events)

    def _reported(self, frames: np.ndarray, events: list[Event]) -> list[Event]:
        events = self._watch.trusted(frames, [e for e in events if not is_rest(e.label)])
        return list(map(self._pacing.placed, events)) if self._paced else events

    def _finish(self) -> list[Event]:
        run, self._run = self._run, None
        return run.finish() if run else []


class _Run:
    """Frames without a gap, from frame `origin` on."""

    def __init__(
        self,
        spotter: Spotter,
        labels: Sequence[Any],
        threshold: float,
        origin: int,
        first: np.ndarray,
    ) -> None:
        self.spotter, self.labels, self.config = spotter, labels, spotter.config
        self.origin = self.end = origin
        self.suppression = NonMaximumSuppression(self.config.lengths, threshold)
        self.frames = np.tile(first, (SMOOTHED[0] * self.config.hop, 1))  # not yet embedded
        self.embedded = torch.empty(0)  # the latest ticks
        self.ticks = 0

    def take(self, frames: np.ndarray) -> list[Event]:
        self.end += len(frames)
        step = _TICKS_AT_ONCE * self.config.hop
        parts = (frames[i : i + step] for i in range(0, len(frames), step))
        return self._in_frames([event for part in parts for event in self._advance(part)])

    def finish(self) -> list[Event]:
        still = np.tile(self.frames[-1], ((AFTER + SMOOTHED[1] + 1) * self.config.hop - 1, 1))
        return self._in_frames(self._advance(still, least=1) + self.suppression.flush())

    @using_threads(THREADS)
    @torch.inference_mode()
    def _advance(self, frames: np.ndarray, least: int = 2) -> list[Event]:
        """Waits for `least` frames: a call costs nearly the same for one as for ten."""
        hop = self.config.hop
        self.frames = np.concatenate([self.frames, frames], dtype=np.float32)
        whole = len(self.frames) // hop
        if (new := whole - sum(SMOOTHED)) * hop < least:
            return []
        ticks = self.frames[: whole * hop].reshape(whole, hop, -1).mean(1)
        self.frames = self.frames[new * hop :]
        embedded = self.spotter.embed(self.spotter.features(torch.from_numpy(ticks)).nan_to_num())
        reach = BEFORE + int(self.config.lengths[-1]) + 1 + AFTER
        self.embedded = torch.cat([self.embedded[-reach:], embedded])
        self.ticks += new
        if (due := self.ticks - AFTER - self.suppression.now) < 1:
            return []
        ends = torch.arange(1.0 - due, 1) + (len(self.embedded) - AFTER)
        return self.suppression.push(self.spotter.scores(self.embedded, ends).numpy())

    def _in_frames(self, events: list[Event]) -> list[Event]:
        hop = self.config.hop
        return [
            Event(
                self.labels[code],
                self.origin + start * hop,
                min(self.origin + end * hop, self.end),
                round(confidence, 3),
            )
            for code, start, end, confidence in events
        ]
