"""Choosing the views, mirror images and number of bodies, by the kernel's held-out scores."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from gesturebook.features.batches import map_padded
from gesturebook.models.calibration import fit_inverse_temperature
from gesturebook.recogniser.ensemble.model import Layout
from gesturebook.recogniser.experts.base import Examples
from gesturebook.recogniser.experts.kernel import SMOOTHING, FrameKernel
from gesturebook.recogniser.experts.ridge import in_parts
from gesturebook.recogniser.experts.timing import FINE
from gesturebook.recogniser.experts.views import View, view_names

USUAL_INVERSE_TEMPERATURE = 16.0  # of a ridge regression's scores
_MOST_FRAMES, _MOST_POSES, _MOST_VALUES = 1024, 256, 2**15  # of a clip in the timed view


@dataclass(frozen=True)
class Clips:
    X: list[np.ndarray]
    codes: Tensor
    groups: Tensor  # held out together

    def subset(self, chosen: Tensor) -> "Clips":
        return Clips([self.X[i] for i in chosen.tolist()], self.codes[chosen], self.groups[chosen])

    def seen_by(self, view: View, layout: Layout) -> Examples:
        prepared = map_padded(view.prepare, self.X)
        variants = [prepared, layout.mirror_images(prepared)] if layout.mirror else [prepared]
        return Examples(torch.stack(variants), self.codes, self.groups, layout.n_classes)

    def loss(self, held_out: np.ndarray) -> float:
        """Of a ridge regression's scores, at their best temperature."""
        scored = held_out[self.testable], self.codes.numpy()[self.testable]
        return fit_inverse_temperature(*scored, USUAL_INVERSE_TEMPERATURE)[1]

    @cached_property
    def testable(self) -> np.ndarray:
        """The clips whose class is still known once their group is held out."""
        codes = torch.stack([self.codes, self.groups]).unique(dim=1)[0]
        return (codes.bincount()[self.codes] > 1).numpy()


@dataclass(frozen=True)
class Trial:
    """One view with its fitted kernel."""

    name: str
    view: View
    examples: Examples
    kernel: FrameKernel
    held_out: np.ndarray
    loss: float


def choose(layout: Layout, clips: Clips) -> tuple[Layout, list[Trial]]:
    """`layout` has what the user said. The trials are those of the views that are kept."""
    trials = _best_views(layout, clips)
    if pair := _as_two_bodies(layout, clips.X):
        as_pair = _best_views(pair, clips)
        if as_pair[0].loss <= 1.3 * trials[0].loss + 0.1:
            layout, trials = pair, as_pair
    if layout.mirror and not all(_mirror_keeps_classes(trial, layout) for trial in trials):
        layout = replace(layout, mirror=None)
    usual = int(np.median(list(map(len, clips.X))))
    most = min(_MOST_POSES if layout.point_dim else _MOST_FRAMES, _MOST_VALUES // layout.channels)
    frames = max(32, min(usual, most))
    timed = not layout.point_dim or frames > 1.5 * FINE
    views = [trial.name for trial in trials] + ["timed"] * timed
    return replace(layout, views=views, timed_frames=frames), trials


def fitted_view(name: str, layout: Layout, clips: Clips) -> tuple[View, Examples]:
    view = layout.make_view(name)
    view.fit_frames(clips.X)
    examples = clips.seen_by(view, layout)
    rows = examples.rows
    view.fit_scales(rows[:: 1 + len(rows) // 128] if name == "timed" else SMOOTHING @ rows)
    return view, examples


def _best_views(layout: Layout, clips: Clips) -> list[Trial]:
    """The views near the best, best first. Standardising also magnifies noise, so it must win."""
    names, layout = view_names(layout.joints, layout.point_dim), replace(layout, mirror=None)
    trials = sorted((_try_view(name, layout, clips) for name in names), key=lambda t: t.loss)
    best = trials[0].loss
    return [
        t for t in trials if t.loss <= (best if t.name == "standardised" else 1.3 * best + 0.05)
    ]


def _try_view(name: str, layout: Layout, clips: Clips) -> Trial:
    view, examples = fitted_view(name, layout, clips)
    kernel = FrameKernel(share=0.5 if layout.point_dim else 1)  # poses vary in fewer ways
    held_out = kernel.fit(view, examples.with_copies())
    return Trial(name, view, examples, kernel, held_out, clips.loss(held_out))


def _mirror_keeps_classes(trial: Trial, layout: Layout) -> bool:
    """False if one class's mirror images pass for another class nearly as well as its own clips."""
    images = layout.mirror_images(trial.examples.rows)
    scores = in_parts(lambda x: trial.kernel(trial.view, x), images).numpy()
    members = [(trial.examples.codes == code).numpy() for code in range(layout.n_classes)]
    mirror, held_out = (np.stack([s[m].mean(0) for m in members]) for s in (scores, trial.held_out))
    return not (mirror > np.maximum(mirror.diagonal()[:, None], 0.7 * held_out.diagonal())).any()


def _as_two_bodies(layout: Layout, X: list[np.ndarray]) -> Layout | None:
    """If the two halves of the joints are built alike, as two hands or two people are."""
    half = layout.joints // 2
    if not layout.point_dim or layout.n_people > 1 or layout.joints % 2:
        return None
    frames = np.concatenate([x[:: 1 + len(x) // 4] for x in X[:: 1 + len(X) // 100]])
    bodies = torch.from_numpy(frames).view(-1, 2, half, layout.point_dim)[:, :, :32]
    distances = torch.cdist(bodies, bodies, compute_mode="donot_use_mm_for_euclid_dist").flatten(2)
    # Relative to its size, so that a hand which is absent, and so has none, adds nothing.
    builds = (distances / distances.sum(2, keepdim=True).clamp(min=1e-20)).mean(0)
    first, second = torch.nn.functional.normalize(builds, 1)
    if (first - second).abs().sum() > 0.2:
        return None
    twins = layout.mirror and [twin % half for twin in layout.mirror]
    alike = twins and twins[:half] == twins[half:]
    return replace(layout, n_people=2, mirror=twins[:half] if twins and alike else None)
