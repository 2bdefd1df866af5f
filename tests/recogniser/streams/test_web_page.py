"""The example page, as a user goes through it: record, train, export, and see events."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from playwright.sync_api import expect

from gesturebook.common.settings import CHECKOUT
from gesturebook.recogniser import commands

EXAMPLE = CHECKOUT / "docs" / "examples"
RANDOM = np.random.default_rng(0)
# Each row comes 20 ms after the last, by the page's clock.
REPLAY = """(rows) => rows.forEach(([x, y, buttons], i) => setTimeout(() => {
  const pad = document.getElementById("pad"), box = pad.getBoundingClientRect();
  const type = buttons > (rows[i - 1]?.[2] ?? 0) ? "pointerdown" : "pointermove";
  const place = { clientX: box.left + x, clientY: box.top + y };
  pad.dispatchEvent(new PointerEvent(type, { ...place, buttons, bubbles: true }));
  const sensors = { accelerationIncludingGravity: { x: x / 30, y: y / 30, z: 9.8 } };
  dispatchEvent(new DeviceMotionEvent("devicemotion", sensors));
}, 20 * i))"""


@pytest.fixture
def page(browser):
    if not (EXAMPLE / "node_modules").is_dir():
        pytest.skip("run `npm install` in docs/examples")
    handler = partial(SimpleHTTPRequestHandler, directory=EXAMPLE)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page = browser.new_page()
        page.clock.install(time=0)
        page.goto(f"http://127.0.0.1:{server.server_port}/")
        page.clock.pause_at(60)
        yield page
        page.close()
        server.shutdown()


def draw(page, shapes):
    """Each shape at some place, size and speed, with a pause and a straight way in between."""
    rows = [np.array([[300.0, 200, 0]])]
    for shape in shapes:
        t = np.linspace(0, 1, RANDOM.integers(30, 45))
        x, y = {
            "circle": (np.sin(2 * np.pi * t), -np.cos(2 * np.pi * t)),
            "zigzag": (3 * t, np.abs(4 * t % 2 - 1)),
            "v": (2 * t, 2 - np.abs(4 * t - 2)),
        }[shape]
        stroke = np.column_stack([x, y]) * RANDOM.uniform(40, 70) + RANDOM.uniform(100, 250, 2)
        way = np.linspace(rows[-1][-1, :2], stroke[0], 20)
        parts = [(way, 0), (stroke[[0] * 8], 0), (stroke, 1), (stroke[[-1] * 15], 0)]
        rows += [np.insert(part, 2, pressed, axis=1) for part, pressed in parts]
    page.evaluate(REPLAY, (replayed := np.concatenate(rows)).tolist())
    page.clock.run_for(20 * len(replayed) + 200)


def saved(page, path):
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(path)
    return path


def test_strokes_are_recorded_and_then_recognised(page, tmp_path):
    page.click("#record")
    for shape in ("circle", "zigzag", "v"):
        page.fill("#label", shape)
        draw(page, [shape] * 4)
    recording, model = saved(page, tmp_path / "recording.csv"), tmp_path / "model.safetensors"
    commands.train(recording, model, "auto", 0, [], {"continuous": True})
    commands.export(model, tmp_path / "model.onnx")

    page.set_input_files("#model", tmp_path / "model.onnx")
    expect(page.locator("#status")).to_contain_text("together")
    page.set_input_files("#model", [tmp_path / "model.stream.onnx", tmp_path / "model.json"])
    expect(page.locator("#status")).to_have_text("Listening for circle, v, zigzag", timeout=60_000)
    draw(page, shapes := ["v", "circle", "circle", "zigzag", "v"])
    expect(page.locator("#events li")).to_have_count(len(shapes), timeout=60_000)
    assert [text.split()[0] for text in page.locator("#events li").all_inner_texts()] == shapes[
        ::-1
    ]


def test_a_phones_motion_is_recorded_and_a_formula_is_no_label(page, tmp_path):
    page.select_option("#sensor", "motion")
    page.fill("#label", "=1+1")
    page.click("#record")
    draw(page, ["v"])
    header, *rows = saved(page, tmp_path / "recording.csv").read_text().splitlines()
    assert header == "time,ax,ay,az,gx,gy,gz,label"
    assert {tuple(row.split(",")[3:]) for row in rows[2:]} == {
        ("9.8", "", "", "", x) for x in ("", "?")
    }
