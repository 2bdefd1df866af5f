"""A widget that picks a clip and plays or drags through its frames."""

import html
from collections.abc import Callable, Sequence
from typing import Any

import ipywidgets as widgets

# An unseen slider lies over the last so many pixels of a drawing that is 820 wide.
_SEEKER = """<style>
.seeker { opacity: 0; cursor: pointer; }
.seeker .slider-container, .seeker .noUi-target { height: 100% !important; margin: 0 !important; }
</style>"""


class Player(widgets.VBox):
    """Shows the HTML of `draw(clip, frame)`, frames counting from 0, and a `note` on its source.

    A `timeline` (left, width, height) at the foot of the drawing, in pixels, can be clicked.
    """

    def __init__(
        self,
        draw: Callable[[Any, int], str],
        length: Callable[[Any], int],
        note: str,
        controls: Sequence[widgets.Widget] = (),
        milliseconds: int = 100,
        timeline: tuple[int, int, int] | None = None,
    ) -> None:
        self.draw, self.length, self.interval, self.timeline = draw, length, milliseconds, timeline
        self.clips: list[Any] = []
        self.picker = widgets.Dropdown(description="clip", layout={"width": "32em"})
        self.slider, self.play, self.seeker = (
            widgets.IntSlider(),
            widgets.Play(),
            widgets.IntSlider(),
        )
        self.view, self.bar = widgets.HTML(layout={"margin": "0"}), widgets.HBox()
        self.screen = widgets.VBox(layout={"max_width": "820px", "overflow": "hidden"})
        source = widgets.HTML(f"<i>{html.escape(note)}</i>" + _SEEKER * bool(timeline))
        super().__init__([source, widgets.HBox([self.picker, *controls]), self.bar, self.screen])
        self.picker.observe(self._open, "index")

    def offer(self, clips: dict[str, Any]) -> None:
        """Lists these clips by their titles, and opens the first."""
        self.picker.index = None
        self.clips = list(clips.values())
        self.picker.options = list(clips)
        self.picker.index = 0 if clips else None
        self._open()

    def _open(self, _: object = None) -> None:
        """With new controls, as the old ones' frames may still be on their way from the browser."""
        index, old = self.picker.index, (self.slider, self.play, self.seeker)
        frames = {"min": 1, "max": 1 if index is None else self.length(self.clips[index])}
        playing, self.play.playing = self.play.playing, False
        self.slider = widgets.IntSlider(1, description="frame", layout={"width": "32em"}, **frames)
        self.play = widgets.Play(1, interval=self.interval, playing=playing, **frames)
        self.seeker = widgets.IntSlider(1, readout=False, **frames).add_class("seeker")
        for control in (self.play, self.seeker):
            widgets.jslink((control, "value"), (self.slider, "value"))
        self.slider.observe(self.redraw, "value")
        self.bar.children, self.screen.children = [self.slider, self.play], [self.view]
        if self.timeline:
            left, width, height = self.timeline
            margin = f"-{height}px 0 0 {left / 820:.1%}"
            self.seeker.layout = {
                "margin": margin,
                "width": f"{width / 820:.1%}",
                "height": f"{height}px",
            }
            self.screen.children = [self.view, self.seeker]
        for control in old:
            control.close()
        self.redraw()

    def redraw(self, _: object = None) -> None:
        index = self.picker.index
        self.view.value = (
            "No clips." if index is None else self.draw(self.clips[index], self.slider.value - 1)
        )
