"""Learning from the training clips which zeros are lost tracking, and what counts as a spike."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gesturebook.recogniser.recordings.repair import Repair, spike_heights
from gesturebook.recogniser.recordings.table import LARGEST

_SAMPLE_CELLS = 2**20
# A spike is so many times a channel's largest steps, and its tallest natural peaks.
_OVER_STEPS, _OVER_PEAKS = 1.2, 2.2
_OFTEN = 0.15  # of the clips


def untrained(channels: int, patience: int, zero_frames: bool) -> Repair:
    """Bridges gaps, and knows nothing else."""
    nothing, zeros, none = np.empty((0, 2), int), np.zeros(channels), np.zeros(channels, bool)
    return Repair(
        patience=patience,
        zero_frames=zero_frames,
        zero_padding=False,
        zero_groups=nothing,
        jumps=np.full(channels, LARGEST),
        points=nothing,
        means=zeros,
        stand_ins=zeros,
        often_absent=none,
        never_seen=none,
        constant=none,
        offsets=zeros,
    )


def fit_repair(
    clips: Sequence[np.ndarray], labels: Sequence[Hashable], points: np.ndarray | None
) -> Repair:
    import pandas as pd

    codes = pd.factorize(pd.Series(labels))[0]
    repair = _with_zeros(untrained(clips[0].shape[1], 0, False), clips, points)
    tracked = [np.where(repair.lost(clip), np.nan, clip) for clip in clips]
    seen = [np.flatnonzero(~np.isnan(x).all(1)) for x in tracked]
    usual = np.median([rows[-1] + 1 - rows[0] for rows in seen if len(rows)] or [0])
    jumps = _jumps(tracked, codes, is_skeleton=len(repair.points) > 1)
    repair = replace(repair, patience=max(8, int(usual)), jumps=jumps)
    return _with_stand_ins(repair, [repair.clip(clip)[0] for clip in clips], codes)


def _with_zeros(repair: Repair, clips: Sequence[np.ndarray], points: np.ndarray | None) -> Repair:
    """Without points, any two neighbouring channels may be coordinates of one."""
    step = 1 + sum(clip.size for clip in clips) // _SAMPLE_CELLS
    apart = np.full((1, clips[0].shape[1]), np.nan)  # so that no clip runs into the next
    frames = np.concatenate([part for clip in clips[::step] for part in (clip, apart)])
    frames = frames[: _SAMPLE_CELLS // frames.shape[1]]
    channels = np.arange(frames.shape[1])
    groups = np.column_stack([channels[:-1], channels[1:]]) if points is None else points
    natural = _zeros_are_readings(frames[:, groups], strict=points is None)
    always = ~np.nan_to_num(frames[:, groups]).any((0, 2))
    if points is None and natural.sum() > 0.9 * len(natural):  # the rest only happened not to be 0
        natural[:] = True
    natural |= always & (points is None or always.sum() == 1)  # one such point is the origin
    zero_frames = bool(np.nan_to_num(frames).any())
    return replace(
        repair,
        zero_frames=zero_frames and not _zeros_are_readings(frames[:, None], False)[0],
        zero_padding=len(np.unique(frames[:2000])) > 4,  # for a switch, 0 is half of the signal
        zero_groups=groups[~natural],
        points=repair.points if points is None else points,
    )


def _zeros_are_readings(values: np.ndarray, strict: bool) -> np.ndarray:
    """For each group of `values` (frame, group, member), whether all may really be 0 at once."""
    zero, size = np.nan_to_num(values) == 0, np.abs(np.nan_to_num(values))
    together = (values == 0).all(2, keepdims=True)
    seen = ~together & np.isfinite(values).all(2, keepdims=True)
    edge = seen & (np.roll(together, 1, 0) | np.roll(together, -1, 0))

    def mean(amounts: np.ndarray, where: np.ndarray) -> np.ndarray:
        return (amounts * where).sum(0) / where.sum(0).clip(min=1)

    # They may if each often is alone, if the signal fades into zero, or if they are switches.
    alone = mean(zero, seen)
    by_chance = alone.sum(1) > 0.005 if strict else alone.prod(1) > 1e-3
    steps = np.abs(np.nan_to_num(values - np.roll(values, 1, 0))) * (seen & np.roll(seen, 1, 0))
    beside = np.maximum(steps, np.roll(steps, -1, 0))
    small = np.maximum(0.25 * mean(size, seen), 2.5 * mean(beside, edge))
    fades = edge.any((0, 2)) & (mean(size, edge) <= small).all(1)
    switches = together.any((0, 2)) & seen.any((0, 2)) & (zero | (size == size.max(0))).all((0, 2))
    return by_chance | fades | switches


def _jumps(clips: list[np.ndarray], codes: np.ndarray, is_skeleton: bool) -> np.ndarray:
    """Well above the steps of real movement, and above spikes that tell classes apart: taps."""
    heights = [spike_heights(clip) for clip in clips]
    # Less its heights, a clip is its running median, but for the ends.
    medians = ((x - own)[1:-1] for x, own in zip(clips, heights, strict=True))
    steps = np.array([np.fmax.reduce(np.abs(np.diff(x, axis=0)), initial=0) for x in medians])
    jumps = _OVER_STEPS * np.array([np.quantile(c[c > 0], 0.9) if c.any() else 0 for c in steps.T])
    # A clip's tallest peak may be a fault, but its second tallest is noise or an impact.
    second = [np.sort(np.abs(own), axis=0)[-2:][0] for own in heights]
    jumps = np.maximum(jumps, _OVER_PEAKS * np.quantile(second, 0.9, axis=0))
    if is_skeleton:  # any joint may move as the livelier ones did, and one of many does less harm
        jumps = 2.5 * jumps.clip(min=np.quantile(jumps, 0.75))
    jumps[are_sparse(clips)] = 1.5 * jumps.max()
    if _are_taps(clips, heights, jumps, codes):
        tallest = _by_class([np.abs(own).max(0) for own in heights], codes).median().max()
        jumps = np.maximum(jumps, 3 * tallest.to_numpy())
    return np.where(jumps > 0, jumps, LARGEST)


def _are_taps(
    clips: list[np.ndarray], heights: list[np.ndarray], jumps: np.ndarray, codes: np.ndarray
) -> bool:
    """Whether spikes are most of what some class does, and their numbers tell classes apart."""
    spikes = [own * (np.abs(own) > jumps) for own in heights]
    if not any(own.any() for own in spikes):
        return False
    centred = (np.nan_to_num(x - np.nansum(x, 0) / np.isfinite(x).sum(0).clip(1)) for x in clips)
    whole = np.array([np.square(x).sum(0) for x in centred])
    scale = np.sqrt(whole.mean(0)) + 1e-30  # so that units play no part
    spikes = [own / scale for own in spikes]
    shares = np.array([np.square(own).sum() for own in spikes]) / (whole @ scale**-2 + 1e-30)
    signs = (np.sign(own) * (np.abs(own) > np.abs(own).max() / 3) for own in spikes)
    counts = np.array([[*(own > 0).sum(0), *(own < 0).sum(0)] for own in signs])
    mostly = _by_class(shares, codes).median().to_numpy().max() > 0.7
    return bool(mostly and _differs_by_class(counts, codes).any())


def _by_class(values: Any, codes: np.ndarray) -> Any:
    import pandas as pd

    return pd.DataFrame(values).groupby(codes)


def are_sparse(clips: Sequence[np.ndarray]) -> np.ndarray:
    """The channels that are often 0, like a spectrum's bins. Any may light up as others did."""
    sparse = np.mean([(clip == 0).mean(0) for clip in clips], axis=0) > 0.3
    return sparse | (sparse.mean() > 0.5)


def _differs_by_class(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """For each column, an analysis of variance. With one clip a class, any difference counts."""
    means = _by_class(values, codes).mean().to_numpy()[codes]
    between, within = np.square(means - values.mean(0)).sum(0), np.square(values - means).sum(0)
    classes, freedom = max(1, codes.max()), max(1, len(codes) - codes.max() - 1)
    from scipy.special import fdtrc

    chance = fdtrc(classes, freedom, between / classes / (within / freedom + 1e-12))
    return (chance < 1e-3) & (between > within)


def _with_stand_ins(repair: Repair, clips: list[np.ndarray], codes: np.ndarray) -> Repair:
    seen = np.array([np.isfinite(clip).sum(0) for clip in clips])
    means = np.sum([np.nansum(clip, 0) for clip in clips], 0) / seen.sum(0).clip(min=1)
    low, high = (np.nan_to_num(f.reduce([f.reduce(x) for x in clips])) for f in (np.fmin, np.fmax))
    import pandas as pd

    absent = pd.DataFrame(2 * seen < np.array([[len(clip)] for clip in clips]))
    often = ((absent.mean() >= _OFTEN) | (absent.groupby(codes).mean() > 0.5).any()).to_numpy()
    # Zero, as trackers write it, unless that is so far off that it would drown the movement.
    marker = np.clip(0, 2 * low - high, 2 * high - low)
    offsets, span = means.copy(), high - low
    if len(points := repair.points):  # one for each axis, which keeps the shapes
        offsets[points] = means[points].mean(0)
        span[points] = high[points].max(0) - low[points].min(0)
    never_seen = seen.sum(0) == 0
    return replace(
        repair,
        means=np.where(low == high, low, means),
        stand_ins=np.where(often, marker, means),
        often_absent=often,
        never_seen=never_seen,
        constant=(low == high) & ~never_seen & ~often,
        offsets=np.where((np.abs(offsets) > 1000 * span) & (span > 0), offsets, 0),
    )
