"""Executed notebooks made fit to keep: without leftovers of the run, and as offline HTML."""

import html
import re
from pathlib import Path
from typing import Any

import nbformat
from latex2mathml.converter import convert
from nbconvert import HTMLExporter
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from pygments.formatters import HtmlFormatter

_WIDGET = "application/vnd.jupyter.widget-view+json"
_WIDGET_NOTE = "Interactive view: open this notebook with `./run_all.sh lab` and run it."
BACK = '<nav><a href="index.html">← All reports</a></nav>'
FAILED = '<p class="failed">This notebook failed: '
_FOLDED = """{% extends "index.html.j2" %}
{% block input_group %}<details><summary>Code</summary>{{ super() }}</details>{% endblock %}"""


def tidy(notebook: Any) -> Any:
    """Drops timings, paths, progress bars, and widget state, which holds frames of the dataset."""
    for key in ("papermill", "widgets"):
        notebook.metadata.pop(key, None)
    notebook.metadata.language_info = {"name": "python", "pygments_lexer": "ipython3"}
    for cell in notebook.cells:
        tags = cell.metadata.get("tags")
        cell.metadata = {"tags": tags} if tags else {}
        if cell.cell_type == "code":
            cell.outputs = [o for o in cell.outputs if o.get("name") != "stderr"]
            for output in cell.outputs:
                if _WIDGET in output.get("data", {}):
                    output.data = nbformat.from_dict({"text/plain": _WIDGET_NOTE})
    return notebook


class _MathMLRenderer(IPythonRenderer):
    """Browsers draw MathML themselves, with no script or font to fetch."""

    def inline_math(self, body: str) -> str:
        return _mathml(body, "inline")

    def block_math(self, body: str) -> str:
        return _mathml(body, "block")


def _mathml(latex: str, display: str) -> str:
    """A norm gets a group of its own, or its bars would stretch to the tallest term beside it."""
    return convert(
        latex.replace(r"\lVert", r"{\lVert").replace(r"\rVert", r"\rVert}"), display=display
    )


def to_html(notebook: Any, path: Path, error: str | None = None) -> str:
    """One page that needs no network and no kernel, with its code folded away."""
    markdown = MarkdownWithMath(renderer=_MathMLRenderer(escape=False, exclude_anchor_links=True))
    exporter = HTMLExporter(
        template_name="basic",
        raw_template=_FOLDED,
        filters={"markdown2html": markdown.render},
        exclude_input_prompt=True,
        exclude_output_prompt=True,
    )
    body, _ = exporter.from_notebook_node(notebook)
    body = re.sub(
        r'href="([\w./-]+\.ipynb)"',
        lambda link: f'href="{name_of(path.parent / link[1])}.html"',
        body,
    )
    failure = f"{FAILED}{html.escape(error)}</p>" if error else ""
    return page(path.stem, BACK + failure + body)


def name_of(notebook: Path) -> str:
    """Two notebooks are called `walkthrough`."""
    return (
        f"{notebook.parent.name}_{notebook.stem}"
        if notebook.stem == "walkthrough"
        else notebook.stem
    )


def page(title: str, body: str) -> str:
    css, script = (Path(__file__).with_name(f"page.{kind}").read_text() for kind in ("css", "js"))
    css = HtmlFormatter().get_style_defs(".highlight") + css
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{html.escape(title)}</title><style>{css}</style></head>"
        f"<body>{body}<script>{script}</script></body></html>\n"
    )
