"""The hybrid MLP paper's Figures 3 and 4, and a widget that follows a clip along its 2-D path."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import ipywidgets as widgets
import numpy as np
from matplotlib.figure import Figure

from gesturebook.datasets.base import Dataset
from gesturebook.evaluation import statistics
from gesturebook.evaluation.embedding import STEP
from gesturebook.evaluation.runs.records import Record
from gesturebook.plots import poses, svg
from gesturebook.plots.coordinates import spread
from gesturebook.plots.player import Player
from gesturebook.plots.style import colours, new_figure

Panels = Mapping[str, Record]  # by title, records of `FrameMap`s on the same held-out clips
_ARROWS: dict[str, Any] = {
    "angles": "xy", "scale_units": "xy", "scale": 1, "width": 0.003, "headwidth": 4, "alpha": 0.8,
}  # fmt: skip


def _shown(labels: Sequence[str], label: str, n_clips: int) -> np.ndarray:
    return spread(np.flatnonzero(np.equal(labels, label)), n_clips)


def embedding_figure(panels: Panels, classes: Sequence[str], n_clips: int) -> Figure:
    """Held-out clips, with an arrow from each recorded point to the next."""
    rows = -(-len(panels) // 2)
    figure = new_figure(9, 4.2 * rows)
    for index, (title, record) in enumerate(panels.items()):
        axes = figure.add_subplot(rows, 2, index + 1)
        for label, colour in zip(classes, colours(len(classes)), strict=True):
            paths = [
                np.array(record.details["path"][i]) for i in _shown(record.true, label, n_clips)
            ]
            starts = np.concatenate([path[:-1] for path in paths])
            moves = np.concatenate([np.diff(path, axis=0) for path in paths])
            axes.quiver(*starts.T, *moves.T, color=colour, **_ARROWS)
            axes.update_datalim(starts + moves)
            axes.plot([], [], color=colour, label=label)
        score = f"{statistics.separation(record):.0%} of held-out frames"
        axes.set(title=f"({chr(ord('a') + index)}) {title}", xticks=[], yticks=[])
        axes.set_xlabel(f"separation: {score} (chance {1 / len(classes):.0%})")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=len(classes))
    return figure


def embedding_player(
    panels: Panels, classes: Sequence[str], data: Dataset, n_clips: int = 5
) -> Player:
    """With the records' `data` it also has the skeletons, and the classes of all other clips."""
    first = next(iter(panels.values()))
    frames = data.by_id(first.data_fingerprint)
    label_of = dict(zip(data.column("id"), data.y, strict=True))
    y = [str(label_of[name]) for name in first.ids] if frames else first.true
    mapping = widgets.Dropdown(options=list(panels))
    chosen = widgets.SelectMultiple(
        options=sorted(set(y)), value=tuple(classes), description="classes"
    )

    @lru_cache(1)
    def scene(title: str, labels: tuple[str, ...], clip: int) -> tuple[str, np.ndarray, str]:
        """What stays while a clip plays: the drawing of all paths, its own path, and its colour."""
        shown = np.concatenate([_shown(y, label, n_clips) for label in labels])
        paths = [panels[title].details["path"][i] for i in shown]
        placed = svg.fit(np.concatenate(paths), (390, 35, 420, 330))
        parted = np.split(placed, np.cumsum([len(path) for path in paths])[:-1])
        path_of = dict(zip(shown, parted, strict=True))
        colour = dict(zip(labels, colours(len(labels)), strict=True))
        parts = [svg.lines([path_of[i]], poses.tint(colour[y[i]], 0.3), 1) for i in shown]
        parts.append(svg.lines([path_of[clip]], colour[y[clip]], 2.5))
        for row, label in enumerate(labels):
            parts.append(svg.bar((10, 34 + 16 * row, 10, 10), colour[label]))
            parts.append(svg.text(25, 44 + 16 * row, label))
        return "".join(parts), path_of[clip], colour[y[clip]]

    @lru_cache(1)
    def skeletons(clip: int) -> np.ndarray:
        assert data.source.skeleton
        mapped = frames[first.ids[clip]][-first.details["frames"][clip] :: STEP]
        return svg.fit(poses.bone_lines(mapped, data.source.skeleton)[:, 0], (15, 80, 350, 285))

    def draw(clip: int, step: int) -> str:
        background, path, colour = scene(mapping.value, chosen.value, clip)
        title = svg.text(10, 20, f"{first.ids[clip]} (frame {step + 1} of {len(path)})")
        body = svg.lines(skeletons(clip)[step], colour, 3) if frames else svg.NO_DATA
        return svg.drawing(820, 375, [title, background, body, svg.dot(path[step], "black", 6)])

    note = f"Held-out clips of {data.source.title}; standing: {first.standing}."
    player = Player(draw, lambda i: len(first.details["path"][i]), note, [mapping, chosen], 50)

    def offer(_: object = None) -> None:
        clips = (i for label in chosen.value for i in _shown(y, label, n_clips))
        player.offer({f"{y[i]}: {first.ids[i]}": i for i in clips})

    mapping.observe(player.redraw, "value")
    chosen.observe(offer, "value")
    offer()
    return player
