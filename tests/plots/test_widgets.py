import os
import re
import socket
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

from gesturebook.common.settings import CHECKOUT
from gesturebook.plots import signals
from gesturebook.plots.attention import AttendedClip, attention_figure
from gesturebook.plots.scrubber import Scene, attention_page, attention_scrubber


def clip(name, frames, predicted):
    lines = np.random.default_rng(0).random((frames, 2, 14, 2, 2))
    return AttendedClip(
        name, "a", predicted, np.ones((frames, 2)), {"a": 0.3, predicted: 0.7}, lines
    )


def test_a_clip_without_a_skeleton_is_drawn_as_traces_and_one_without_data_says_so():
    bare = replace(clip("c", 9, "a"), lines=None)
    traced = replace(bare, traces=signals.liveliest(np.arange(90.0).reshape(9, 10) ** 2))
    assert "needs its dataset" in Scene(bare).draw(0)
    assert Scene(traced).draw(3).count("<circle") == 6 + 2
    assert len(attention_figure([traced]).axes[0].lines) == 6


def test_the_scrubber_follows_its_controls_and_escapes_labels():
    player = attention_scrubber([clip("long", 9, "a"), clip("short", 1, "<b>")])
    player.slider.value = 9
    assert "long: a (frame 9 of 9)" in player.view.value
    player.children[1].children[1].value = True
    assert player.picker.options == ("short: a, taken for <b>",)
    assert "taken for &lt;b&gt; (frame 1 of 1)" in player.view.value


def test_the_page_grows_in_proportion_to_a_clips_length():
    short, long = (len(attention_page([clip("c", n, "a")], "")) for n in (50, 500))
    assert long < 10.5 * short


def test_the_scrubber_with_no_mistakes_to_show():
    player = attention_scrubber([clip("right", 3, "a")])
    player.children[1].children[1].value = True
    assert player.view.value == "No clips."


def test_the_attention_page_plays_offline(browser, tmp_path):
    clips = [clip("long", 9, "a"), clip("short", 2, "</script><b>")]
    (path := tmp_path / "player.html").write_text(attention_page(clips, "<i>note"))
    page = browser.new_page(offline=True)
    page.goto(path.as_uri())
    view = page.locator("svg")
    page.locator("input").fill("8")
    expect(view).to_contain_text("long: a (frame 9 of 9)")
    page.locator("select").select_option(index=1)
    expect(view).to_contain_text("taken for </script><b> (frame 1 of 2)")
    page.get_by_text("Play").click()
    expect(view).to_contain_text("(frame 2 of 2)")
    expect(page.locator("b, i")).to_have_count(0)
    page.goto("about:blank")
    page.go_back()
    expect(view).to_contain_text(f"{page.locator('select').input_value()} (frame 1 of")


@pytest.fixture(scope="module")
def open_in_lab(browser, tmp_path_factory):
    """Opens a copy of a notebook in JupyterLab in Chromium, runs it, and gives the page."""
    home = tmp_path_factory.mktemp("lab")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    options = [
        *(
            "--no-browser",
            "--allow-root",
            "--ip=127.0.0.1",
            f"--port={port}",
            "--expose-app-in-browser",
        ),
        *(
            "--IdentityProvider.token=test",
            "--LabApp.news_url=None",
            "--LabApp.extension_manager=readonly",
        ),
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    private = {
        f"JUPYTER_{kind}_DIR": str(home / f".{kind}") for kind in ("CONFIG", "DATA", "RUNTIME")
    }
    server = subprocess.Popen(
        [sys.executable, "-m", "jupyterlab", *options], cwd=home, env=os.environ | private
    )
    try:
        while not list(home.glob(".RUNTIME/jpserver-*.html")):
            assert server.poll() is None
            time.sleep(0.2)

        def open_notebook(name, preset=None):
            text = (source := CHECKOUT / "notebooks" / f"{name}.ipynb").read_text()
            (home / source.name).write_text(text.replace("preset = None", f"preset = {preset!r}"))
            page = browser.new_page(viewport={"width": 1300, "height": 900})
            page.set_default_timeout(120_000)
            stem = name.rpartition("/")[2]
            page.goto(f"http://127.0.0.1:{port}/lab/workspaces/{stem}/tree/{stem}.ipynb?token=test")
            session = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session"
            page.wait_for_function(f"{session}?.kernel?.status == 'idle'")
            page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
            page.locator(".widget-html-content svg").scroll_into_view_if_needed()
            return page

        yield open_notebook
    finally:
        server.terminate()
        server.wait()


def test_the_embedding_player_in_jupyterlab(open_in_lab):
    page = open_in_lab("hybrid_mlp/figure4_jog_circles")
    view = page.locator(".widget-html-content svg")
    start = view.locator("circle").get_attribute("cx")
    page.locator(".noUi-handle").first.drag_to(page.locator(".widget-readout"))
    expect(view.locator("circle")).not_to_have_attribute("cx", start)
    page.locator(".widget-select-multiple select").select_option(label="other")
    expect(view).to_contain_text("other")
    expect(view).not_to_contain_text("jogLeftCircle")


def test_the_stream_replay_in_jupyterlab(open_in_lab):
    page = open_in_lab("beyond/streaming")
    view = page.locator(".widget-html-content svg")
    expect(view).to_contain_text("(frame 1 of")
    expect(view).not_to_contain_text("event:")
    page.locator(".noUi-handle").first.drag_to(page.locator(".widget-readout").first)
    expect(view).to_contain_text("event:")
    expect(view).to_contain_text("○ missed, × false")
    view.scroll_into_view_if_needed()
    box, last = view.bounding_box(), int(re.search(r"of (\d+)\)", view.text_content())[1])
    page.mouse.click(
        box["x"] + box["width"] * (70 + 730 / 4) / 820, box["y"] + box["height"] * 0.87
    )
    near = "|".join(str(last // 4 + i) for i in range(-last // 40, last // 40))
    expect(view).to_contain_text(re.compile(rf"\(frame ({near}) of"))


def test_the_scrubber_in_jupyterlab(open_in_lab):
    page = open_in_lab("deepgru/figure2_attention", preset="smoke")
    view = page.locator(".widget-html-content svg")
    expect(view).to_contain_text("(frame 1 of")
    pose = view.locator("g path").first.get_attribute("d")

    page.locator(".noUi-handle").first.drag_to(page.locator(".widget-readout"))
    expect(view).not_to_contain_text("(frame 1 of")
    assert view.locator("g path").first.get_attribute("d") != pose

    picker = page.locator(".widget-dropdown select")
    picker.select_option(index=5)
    expect(view).to_contain_text(f"{picker.input_value()} (frame 1 of")
    page.locator(".widget-play button").first.click()
    expect(view).not_to_contain_text("(frame 1 of")
    page.locator(".noUi-handle").drag_to(page.locator(".widget-readout"))
    page.evaluate("""() => {
        window.drawn = [];
        const note = () => drawn.push(document.querySelector(".widget-html svg g").textContent);
        new MutationObserver(note).observe(document.body, { childList: true, subtree: true });
    }""")
    picker.select_option(index=1)
    expect(view).to_contain_text(title := picker.input_value())
    assert "(frame 1 of" in next(text for text in page.evaluate("drawn") if title in text)
    expect(page.locator(".jp-RenderedText[data-mime-type$=stderr]")).to_have_count(0)
    expect(page.get_by_text("gone, ")).to_have_count(0)
    expect(page.get_by_text("Traceback")).to_have_count(0)
