"""`evaluation.html`, in a browser."""

import numpy as np
from playwright.sync_api import expect

from gesturebook import read_folder
from gesturebook.datasets.generated import waves
from gesturebook.recogniser import own_data

LABELS = ("手を左右に大きく振ってから止める", "swipe_" * 14 + "left", "<b>tap", "円")


def test_long_and_japanese_names_stay_upright_and_within_a_phone(browser, tmp_path):
    for number, label in enumerate(LABELS):
        (folder := tmp_path / "recordings" / label).mkdir(parents=True)
        for take in range(5):
            gesture = LABELS[number - 1] if number < 2 and not take else label  # two are misfiled
            np.save(folder / f"{take}.npy", waves(gesture, (label, take), 3, frames=40))
    evaluation = own_data.evaluate(read_folder(tmp_path / "recordings"), ["jackknife"])
    (file := tmp_path / "evaluation.html").write_text(evaluation.to_html(), "utf-8")

    page = browser.new_page(viewport={"width": 390, "height": 800})
    page.goto(file.as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    for label in LABELS:
        name = page.locator(".matrix th", has_text=label)
        expect(name).to_have_css("writing-mode", "horizontal-tb")
        assert 100 < name.bounding_box()["width"] < 390
    assert page.get_by_text("Confidence", exact=True).last.bounding_box()["width"] > 60
    wrong = evaluation.clips.query("label != predicted")["file"]
    assert len(wrong) >= 2
    for name in wrong:
        expect(page.locator("table").last).to_contain_text(name)
