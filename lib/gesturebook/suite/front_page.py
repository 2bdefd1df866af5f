"""The site's `index.html`: what reproduces, from the tables that lie beside it."""

import csv
import html
import re
from collections.abc import Iterator
from pathlib import Path

import jinja2

from gesturebook.common.files import write_text
from gesturebook.suite import pages, published
from gesturebook.suite.published import FAILS, HOLDS, UNTESTED

Row = dict[str, str]


def write(folder: Path) -> None:
    """`folder` has the other pages. Those of trials and small presets are only listed."""
    reports, headings, failed = folder.parent, {}, set()
    for page in sorted(set(folder.glob("*.html")) - {folder / "index.html"}):
        heading = re.search("<h1[^>]*>(.*?)</h1>", text := page.read_text("utf-8"), re.S)
        headings[page.name] = (
            html.unescape(re.sub("<.*?>", "", heading[1])) if heading else page.stem
        )
        failed |= {page.name} if pages.FAILED in text else set()
    is_apart = reports.name in ("smoke", "quick", "trials")
    title = f"gesturebook reports: {reports.name}" if is_apart else "gesturebook: what reproduces"
    checked = _rows(reports / "checked.csv")
    template = Path(__file__).with_name("front_page.html").read_text("utf-8")
    body = jinja2.Template(template, autoescape=True).render(
        title=title,
        claims=[] if is_apart else _rows(reports / "tables" / "overview-claims.csv"),
        verdicts={HOLDS: "hold", FAILS: "do not hold", UNTESTED: UNTESTED},
        figures=list(_figures(_rows(reports / "runs.csv"))),
        checked=checked,
        disagreeing=sum(row["verdict"].startswith("DISAGREES") for row in checked),
        run_title=published.run_title,
        headings=dict(sorted(headings.items(), key=_reading_order)),
        failed=failed,
    )
    write_text(folder / "index.html", pages.page(title, body))


def _rows(path: Path) -> list[Row]:
    return list(csv.DictReader(path.read_text("utf-8").splitlines())) if path.exists() else []


def _reading_order(page: tuple[str, str]) -> tuple[object, ...]:
    name, heading = page
    return name != "overview.html", not heading.startswith(("DeepGRU", "Hybrid")), heading


def _figures(runs: list[Row]) -> Iterator[Row]:
    shown = {(r["experiment"], r["method"], r["metric"]): r for r in runs if r["shown"] == "True"}
    in_order = sorted(published.figures().items(), key=lambda item: item[0][0].startswith("hdm05"))
    for (experiment, method, metric), paper in in_order:
        if row := shown.get((experiment, method, metric)):
            yield row | {
                "title": published.experiment_title(experiment)
                + ", frames" * (metric != "accuracy"),
                "method": published.method_title(method),
                "paper": f"{paper:.1f}",
                "ours": f"{float(row['value']):.1f}",
                "page": published.notebook_of(experiment),
            }
