import shutil

import nbformat
import pandas as pd
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from playwright.sync_api import expect

from gesturebook.common.files import write_text
from gesturebook.common.settings import CHECKOUT
from gesturebook.suite import execute, exports, front_page, pages


def test_the_front_page_answers_first_and_all_fits_a_phone_in_the_dark(browser, tmp_path):
    shutil.copytree(CHECKOUT / "reports", tmp_path / "r", ignore=shutil.ignore_patterns("html"))
    site = tmp_path / "r" / "html"
    for path in execute.find_notebooks([]):
        error = "<b>boom" if path.stem == "table2_ntu" else None
        page = pages.to_html(nbformat.read(path, 4), path, error)
        write_text(site / f"{pages.name_of(path)}.html", page)
    front_page.write(site)

    page = browser.new_page(viewport={"width": 390, "height": 800}, color_scheme="dark")
    for file in sorted(site.iterdir(), key=lambda file: file.stem == "index"):
        page.goto(file.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, file.name
        links = page.evaluate("[...document.links].map((a) => a.getAttribute('href'))")
        local = [link for link in links if not link.startswith(("http", "#"))]
        assert [link for link in local if not (site / link).exists()] == []
        assert "index.html" in local or file.stem == "index"
        expect(page.locator("details[open]")).to_have_count(0)
    assert page.evaluate("getComputedStyle(document.body).color") == "rgb(255, 255, 255)"
    expect(page.get_by_text("do not hold").first).to_be_in_viewport()
    expect(page.locator("li", has_text="NTU")).to_contain_text("failed")
    standing = page.locator("th", has_text="Standing").bounding_box()
    assert standing["x"] + standing["width"] <= 390
    page.locator("img").click()
    assert page.locator("img").bounding_box()["width"] > 800


def test_code_is_folded_and_a_failure_stays_text(tmp_path):
    notebook = new_notebook(cells=[new_markdown_cell("# Title"), new_code_cell("print(1)")])
    page = pages.to_html(notebook, tmp_path / "a.ipynb", "<b>boom")
    assert "<details><summary>Code" in page
    assert "failed: &lt;b&gt;boom" in page


def test_signed_numbers_stay_numbers_and_long_cells_wrap(tmp_path):
    table = pd.DataFrame({"Change": ["word " * 30, "=1+1"], "Points": ["+1.5", "-0.2"]})
    exports.save_table(table, tmp_path, "t")
    assert pd.read_csv(tmp_path / "t.csv").iloc[1].tolist() == ["'=1+1", -0.2]
    assert r"word\\{}word" in (tmp_path / "t.tex").read_text()
