"""The pages of the datasets that have no real copy here, from their files to a browser."""

import os
import shutil
from unittest import mock

import nbformat
import pandas as pd
from playwright.sync_api import expect

import formats
import whole_sets
from gesturebook.datasets.store import install
from gesturebook.suite import execute, front_page

SHRINK = """from gesturebook.suite.presets import SIZES, Size
for sizes in SIZES.values():
    widths = (8, 2) if sizes["full"].widths[-1] == 2 else (8,)
    sizes["full"] = Size(1, folds=1, widths=widths, stride=8)"""


def run_at_a_tiny_full_size(names, folder):
    copies = []
    for path in execute.find_notebooks(names):
        notebook = nbformat.read(path, 4)
        notebook.cells.insert(1, nbformat.v4.new_code_cell(SHRINK))
        nbformat.write(notebook, copy := folder / path.name)
        copies.append(copy)
    with mock.patch.dict(os.environ):  # it sets variables for its kernels
        return execute.run_notebooks(copies, "full", {}, update=False)


def test_their_runs_reach_the_pages(browser, reports, data_folder, tmp_path):
    for stand_in in [*reports.glob("records/hdm05-*"), *reports.glob("records/dhg*")]:
        shutil.rmtree(stand_in)
    for files in (whole_sets.ntu, whole_sets.sysu, whole_sets.dhg, whole_sets.hdm05_cuts):
        install.add([formats.write_zip(tmp_path / f"{files.__name__}.zip", files())], None)
    names = ["table2_ntu", "table3_sysu", "table4_shrec_dhg", "table1_hdm05"]
    outcomes = run_at_a_tiny_full_size([*names, "figure3_arm_rotations", "overview"], tmp_path)
    assert [outcome.error for outcome in outcomes] == [None] * 6

    # DHG joins the reports, though SHREC'17, in the same notebook, is generated.
    results = pd.read_csv(reports / "results.csv").query("method in ('deepgru', 'mlp')")
    standings = dict(zip(results["experiment"], results["standing"], strict=True))
    expected = {"ntu-cv": "subset", "sysu": "reduced", "dhg28": "reduced", "hdm05-po-td": "reduced"}
    assert expected.items() <= standings.items()

    page = browser.new_page(viewport={"width": 390, "height": 800})
    shown = ["60 classes", "480 of 480", "DHG-28", "65 classes", "Separation", "HDM05"]
    for outcome, text in zip(outcomes, shown, strict=True):
        page.goto(outcome.page.as_uri())
        expect(page.locator(".output_area", has_text=text).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, outcome.notebook
        assert page.evaluate("[...document.images].every((image) => image.naturalWidth)")
    front_page.write(reports / "html")
    page.goto((reports / "html" / "index.html").as_uri())
    expect(page.locator("tr", has_text="80.3% on SYSU-3D")).to_contain_text("reduced")
    expect(page.locator("tr", has_text="arm rotations")).to_contain_text("against PCA's")
