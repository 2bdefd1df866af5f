"""What a notebook shows besides its tables and figures."""

import html
from typing import Any

import pandas as pd
from IPython.display import display

from gesturebook.evaluation.runs import recipes, records
from gesturebook.evaluation.runs.records import Record
from gesturebook.suite import results, tables
from gesturebook.suite.versions import OURS, TRIAL, Labelled


def notice(text: str, standing: str | None = None) -> None:
    """A message that is hard to overlook; backticks mark code."""
    parts = html.escape(text).split("`")
    body = "".join(f"<code>{p}</code>" if i % 2 else p for i, p in enumerate(parts))
    box = "padding:1em;border:3px solid #d55e00;background:#fff3e0;color:#000;font-weight:bold"
    _show(f'<div style="{box}">{body}</div>', text, standings=[standing] if standing else [])


def show_table(table: pd.DataFrame, **metadata: Any) -> None:
    _show(table.to_html(index=False, border=0), table.to_string(index=False), **metadata)


def show_run(run: list[Record], labelled: Labelled) -> None:
    """The figures of `run`. Those of a trial stand under the recorded ones of its experiments."""
    generated = [record for record in run if record.standing == "generated"]
    parts = {"": run}
    if TRIAL in labelled:
        methods = {record.method for record in run}
        ours = [record for record in labelled[OURS] if record.method in methods]
        parts = {"recorded": ours or labelled[OURS], TRIAL.name: labelled[TRIAL] + generated}
    listed = [
        tables.of_runs(results.summarise(p)).assign(Run=name) for name, p in parts.items() if p
    ]
    table = pd.concat(listed).drop(columns=[] if TRIAL in labelled else "Run")
    table = table.loc[:, table.ne("").any()]
    show_table(table, standings=sorted(set(map(records.standing, records.by_run(run).values()))))

    current = {name for r in run for name, v in r.recipe.items() if v == _version(name)}
    if current:
        print("Trained briefly just now, and equal to the golden fit:", ", ".join(sorted(current)))


def _version(name: str) -> int | None:
    return recipes.RECIPES[name].version if name in recipes.RECIPES else None


def _show(markup: str, text: str, **metadata: Any) -> None:
    display({"text/html": markup, "text/plain": text}, raw=True, metadata=metadata)
