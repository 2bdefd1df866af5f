"""The hybrid MLP paper's Figures 3 and 4, and a widget that follows a clip along its 2-D path."""

from collections.abc import Sequence
from functools import lru_cache

import ipywidgets as widgets
import numpy as np
from matplotlib.figure import Figure

from gesturebook.evaluation.embedding import Embeddings
from gesturebook.plots import poses, svg
from gesturebook.plots.coordinates import spread
from gesturebook.plots.player import Player
from gesturebook.plots.style import COLOURS, new_figure


def _shown(embeddings: Embeddings, label: str, n_clips: int) -> np.ndarray:
    return spread(np.flatnonzero(embeddings.held_out & (embeddings.data.y == label)), n_clips)


def embedding_figure(
    embeddings: Embeddings, classes: Sequence[str], n_clips: int, step: int = 6
) -> Figure:
    """Held-out clips, with an arrow for every `step` frames."""
    figure = new_figure(9, 8.4)
    grid = figure.subplots(2, 2).ravel()
    for letter, axes, (name, paths) in zip("abcd", grid, embeddings.paths.items(), strict=True):
        for label, colour in zip(classes, COLOURS, strict=False):
            points = [paths[i][::step] for i in _shown(embeddings, label, n_clips)]
            starts = np.concatenate([path[:-1] for path in points])
            moves = np.concatenate([np.diff(path, axis=0) for path in points])
            axes.quiver(
                *starts.T,
                *moves.T,
                color=colour,
                angles="xy",
                scale_units="xy",
                scale=1,
                width=0.003,
                headwidth=4,
                alpha=0.8,
            )
            axes.update_datalim(starts + moves)
            axes.plot([], [], color=colour, label=label)
        score = f"{embeddings.separation(name, classes):.0f}% of held-out frames"
        axes.set(title=f"({letter}) {name}", xticks=[], yticks=[])
        axes.set_xlabel(f"separation: {score} (chance {100 / len(classes):.0f}%)")
    figure.legend(
        *grid[0].get_legend_handles_labels(), loc="outside upper center", ncols=len(classes)
    )
    return figure


def embedding_player(embeddings: Embeddings, classes: Sequence[str], n_clips: int = 5) -> Player:
    data, skeleton = embeddings.data, embeddings.data.source.skeleton
    assert skeleton is not None
    y, ids = data.y, data.column("id")
    mapping = widgets.Dropdown(options=list(embeddings.paths))
    choices = sorted(set(y[embeddings.held_out].tolist()))
    chosen = widgets.SelectMultiple(options=choices, value=tuple(classes), description="classes")

    @lru_cache(1)
    def scene(
        name: str, labels: tuple[str, ...], clip: int
    ) -> tuple[str, np.ndarray, np.ndarray, str]:
        """What stays while a clip plays: all paths, its own path, its skeletons and its colour."""
        shown = np.concatenate([_shown(embeddings, label, n_clips) for label in labels])
        paths = [embeddings.paths[name][i] for i in shown]
        placed = svg.fit(np.concatenate(paths), (390, 35, 420, 330))
        path_of = dict(
            zip(shown, np.split(placed, np.cumsum([len(p) for p in paths])[:-1]), strict=True)
        )
        colour = {label: COLOURS[i % len(COLOURS)] for i, label in enumerate(labels)}
        parts = [svg.lines([path_of[i][::3]], poses.tint(colour[y[i]], 0.3), 1) for i in shown]
        parts.append(svg.lines([path_of[clip][::2]], colour[y[clip]], 2.5))
        for row, label in enumerate(labels):
            parts += [
                svg.bar((10, 34 + 16 * row, 10, 10), colour[label]),
                svg.text(25, 44 + 16 * row, label),
            ]
        bones = svg.fit(
            poses.bone_lines(data.X[clip][-len(path_of[clip]) :], skeleton)[:, 0],
            (15, 80, 350, 285),
        )
        return "".join(parts), path_of[clip], bones, colour[y[clip]]

    def draw(clip: int, frame: int) -> str:
        background, path, bones, colour = scene(mapping.value, chosen.value, clip)
        title = svg.text(10, 20, f"{ids[clip]} (frame {frame + 1} of {len(path)})")
        moving = [svg.lines(bones[frame], colour, 3), svg.dot(path[frame], "black", 6)]
        return svg.drawing(820, 375, [title, background, *moving])

    player = Player(
        draw,
        lambda clip: len(embeddings.paths[mapping.value][clip]),
        [mapping, chosen],
        milliseconds=33,
        step=4,
    )

    def offer(_: object = None) -> None:
        clips = (i for label in chosen.value for i in _shown(embeddings, label, n_clips))
        player.offer({f"{y[i]}: {ids[i]}": i for i in clips})

    mapping.observe(player.redraw, "value")
    chosen.observe(offer, "value")
    offer()
    return player
