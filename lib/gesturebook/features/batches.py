"""Lists of clips as padded batches."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor


class Clips:
    """Clips stored end to end on a device. Indexing gives a batch and its lengths.

    A batch is padded with each clip's last frame, so padding adds nothing to a path's length.
    """

    def __init__(self, X: Sequence[np.ndarray], device: torch.device | str = "cpu") -> None:
        self.lengths = torch.tensor([len(x) for x in X])
        self.starts = self.lengths.cumsum(0) - self.lengths
        self.frames = torch.from_numpy(np.concatenate(X, dtype=np.float32)).to(device)

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, chosen: Tensor) -> tuple[Tensor, Tensor]:
        lengths = self.lengths[chosen]
        time = torch.arange(int(lengths.max())).minimum(lengths[:, None] - 1)
        rows = (self.starts[chosen, None] + time).to(self.frames.device)
        return self.frames.index_select(0, rows.flatten()).unflatten(0, rows.shape), lengths


def shuffled_batches(n: int, batch_size: int) -> Iterable[Tensor]:
    """All of range(n) in batches of nearly equal size, none of one sample (BatchNorm needs two)."""
    return torch.randperm(n).tensor_split(max(1, min(-(-n // batch_size), n // 2)))


def take_frames(x: Tensor, index: Tensor) -> Tensor:
    """`x[b, index[b, t]]` for a batch `x`; whole rows are copied, which is faster than `gather`."""
    rows = index + x.shape[1] * torch.arange(len(x), device=x.device)[:, None]
    return x.flatten(0, 1).index_select(0, rows.flatten()).unflatten(0, index.shape)


def check_clips(X: Iterable[Any], channels: int | None = None) -> list[np.ndarray]:
    """The clips as float32 arrays, or a ValueError that names the first unusable one."""
    clips = [np.asarray(x, np.float32) for x in X]
    if not clips:
        raise ValueError("X holds no clips")
    for i, clip in enumerate(clips):
        if clip.ndim != 2 or not clip.size:
            raise ValueError(
                f"clip {i} has shape {clip.shape}; X is a list of (time, channels) arrays"
            )
        channels = channels or clip.shape[1]
        if clip.shape[1] != channels:
            raise ValueError(f"clip {i} has {clip.shape[1]} channels; expected {channels}")
        if not np.isfinite(clip).all():
            frame = np.isfinite(clip).all(1).argmin()
            raise ValueError(f"clip {i} has a missing or infinite value in frame {frame}")
    return clips
