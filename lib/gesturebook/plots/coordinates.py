"""The hybrid MLP paper's Figures 1 and 2: original against normalised coordinates."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from gesturebook.datasets.base import Dataset
from gesturebook.features.pose import PoseFeatures
from gesturebook.plots.poses import tint
from gesturebook.plots.style import COLOURS, new_figure


def pose_figure(data: Dataset, label: str, features: PoseFeatures, n_poses: int = 4) -> Figure:
    """A class's first clip in the room and as PO sees it, darkening with time."""
    assert data.source.skeleton is not None
    clip = data.X[list(data.y).index(label)]
    times = np.linspace(0, len(clip) - 1, n_poses).astype(int)
    panels = {
        f"(a) {label}, original coordinates (m)": clip.reshape(len(clip), -1, 3),
        "(b) root coordinates (bone lengths)": features.normalised_pose(clip),
    }
    figure = new_figure(9, 5)
    grid = figure.subplots(1, 2, subplot_kw={"projection": "3d"})
    for axes, (title, joints) in zip(grid, panels.items(), strict=True):
        joints = joints[times][..., [2, 0, 1]]  # matplotlib's third axis is the upright one
        for pose, strength in zip(joints, np.linspace(0.2, 1, n_poses), strict=True):
            for bone in data.source.skeleton.bones:
                axes.plot(*pose[bone].T, color=tint(COLOURS[0], strength), lw=1.5)
            axes.plot(*pose[list(features.joints)].T, "o", ms=3.5, color=tint(COLOURS[1], strength))
        axes.set(title=title, xlabel="z", ylabel="x", zlabel="y")
        axes.view_init(14, -40)
        axes.set_box_aspect((1, 1, 1), zoom=0.85)  # or the next panel covers the upright label
        low, high = joints.min((0, 1)), joints.max((0, 1))
        x, y, z = ((low + high)[:, None] + (high - low).max() * np.array([-1, 1])) / 2
        axes.set(xlim=x, ylim=y, zlim=z)
        axes.locator_params(nbins=4)
    return figure


def trajectory_figure(
    data: Dataset, classes: Sequence[str], features: PoseFeatures, n_clips: int = 8
) -> Figure:
    """The root's path from above, in the room and as NT; a dot marks each start."""
    figure = new_figure(9, 4.7)
    room, normalised = figure.subplots(1, 2)
    for label, colour in zip(classes, COLOURS, strict=False):
        clips = [data.X[i] for i in spread(np.flatnonzero(data.y == label), n_clips)]
        for number, (clip, featured) in enumerate(
            zip(clips, features.transform(clips), strict=True)
        ):
            for axes, path in ((room, clip[:, :3]), (normalised, featured[:, -3:])):
                axes.plot(
                    path[:, 0],
                    path[:, 2],
                    "-o",
                    markevery=[0],
                    ms=4,
                    lw=1.2,
                    color=colour,
                    label=label * (not number),
                )
    room.set(title="(a) original coordinates", xlabel="x (m)", ylabel="z (m)")
    normalised.set(
        title="(b) normalised trajectory (NT)",
        xlabel="to the left, at the start",
        ylabel="ahead, at the start",
    )
    for axes in (room, normalised):
        axes.set_aspect("equal", adjustable="datalim")
        axes.invert_xaxis()  # with y up and z ahead, x points to the left
    figure.legend(*room.get_legend_handles_labels(), loc="outside upper center", ncols=len(classes))
    return figure


def spread(indices: np.ndarray, n: int) -> np.ndarray:
    """At most n of them, evenly spaced, and so from several actors."""
    return indices[np.unique(np.linspace(0, len(indices) - 1, n).round().astype(int))]
