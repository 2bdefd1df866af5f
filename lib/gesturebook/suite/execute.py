"""Running notebooks headless through papermill, whatever each one does."""

import logging
import os
import sys
import tempfile
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import joblib
import nbformat
import papermill
from ipykernel.kernelspec import write_kernel_spec
from tabulate import tabulate

from gesturebook.common import settings
from gesturebook.common.errors import GesturebookError
from gesturebook.common.files import write_text
from gesturebook.common.names import check_known
from gesturebook.evaluation.experiment import EARLIER, STANDINGS
from gesturebook.suite import front_page, pages, parameters
from gesturebook.suite.presets import NO_DATA, PRESETS, RECORDED

# Seconds a cell. A hung cell must not stop the notebooks after it; a full run may take days.
_TIMEOUTS = {"smoke": 900, "quick": 2 * 3600}
_AT_ONCE = 4  # notebooks, while they only read records
_PACKAGE = Path(__file__).resolve().parents[1]  # a wheel brings the notebooks along


@dataclass(frozen=True)
class Outcome:
    notebook: str
    standing: str
    seconds: float
    error: str | None
    page: Path | None


def find_notebooks(names: list[str]) -> list[Path]:
    """The named notebooks (a name, a folder of `notebooks/`, or any path), or all of them."""
    known = sorted(_home().glob("[!.]*/[!.]*.ipynb"), key=_running_order)
    known += sorted(_home().glob("[!.]*.ipynb"))  # the overview, once the others have run
    called = {p: {p.stem, p.parent.name, pages.name_of(p)} for p in known}
    choices, found = set().union(*called.values()), []
    for name in names:
        path = Path(name)
        if path.is_file():
            found.append(path.resolve())
            continue
        name = both if (both := pages.name_of(path)) in choices else path.stem
        check_known([name], choices, "notebook")
        found += [p for p in known if name in called[p]]
    if not (found or known):
        raise GesturebookError(f"no notebooks in {_home()}")
    return list(dict.fromkeys(found)) or known


def _home() -> Path:
    return (settings.CHECKOUT or _PACKAGE) / "notebooks"


def _running_order(path: Path) -> tuple[object, ...]:
    # The papers before what goes beyond them, and tables before the figures that reuse their runs.
    folder, stem = path.parent.name, path.stem
    return folder == "beyond", folder, stem != "walkthrough", "table" not in stem, stem


def run_notebooks(
    paths: list[Path], preset: str, values: dict[str, Any], update: bool
) -> list[Outcome]:
    """Each notebook gets those of `values` that it declares; one that none declares is an error."""
    check_known([preset], PRESETS, "preset")
    declared = {path: _declared_parameters(path) - {"preset"} for path in paths}
    check_known(values, set().union(*declared.values()), "parameter")
    # A notebook that trains uses every core itself.
    at_once = min(joblib.cpu_count(), _AT_ONCE, len(paths)) if preset == RECORDED else 1
    with tempfile.TemporaryDirectory() as jupyter:
        # A kernel of this very interpreter, whatever kernels the user has registered.
        write_kernel_spec(
            Path(jupyter, "kernels", "python3"), extra_arguments=["--log-level=CRITICAL"]
        )
        os.environ.update(
            JUPYTER_PATH=jupyter,
            GESTUREBOOK_PRESET=preset,
            GESTUREBOOK_DATA=str(settings.data_folder()),
            GESTUREBOOK_REPORTS=str(settings.reports_folder()),
        )
        run = joblib.delayed(partial(_run_notebook, dict(os.environ), preset, update))
        tasks = (
            run(path, {k: v for k, v in values.items() if k in declared[path]}, f"{n}/{len(paths)}")
            for n, path in enumerate(paths, 1)
        )
        return joblib.Parallel(1 if values else at_once, batch_size=1)(tasks)


def _declared_parameters(path: Path) -> set[str]:
    try:
        cells = nbformat.read(path, 4).cells
        tagged = [c.source for c in cells if "parameters" in c.metadata.get("tags", ())]
        return parameters.assigned_names("\n".join(tagged))
    except (ValueError, SyntaxError, nbformat.ValidationError):
        return set()  # its run will fail, and say why


def _run_notebook(
    environment: dict[str, str],
    preset: str,
    update: bool,
    path: Path,
    values: dict[str, Any],
    number: str,
) -> Outcome:
    print(f"[{number}] {pages.name_of(path)}", flush=True)
    os.environ.update(environment, GESTUREBOOK_SUITE_RUN=str(int(path.is_relative_to(_home()))))
    started, standings, page = time.monotonic(), [], None
    with tempfile.TemporaryDirectory() as scratch:
        error = _execute(path, executed := Path(scratch, path.name), preset, values)
        if executed.exists():
            notebook = pages.tidy(nbformat.read(executed, 4))
            standings = _standings(notebook)
            trial = bool(values) or any(metadata.get("trial") for metadata in _metadata(notebook))
            folder = (settings.trials_folder if trial else settings.reports_folder)(preset) / "html"
            write_text(
                page := folder / f"{pages.name_of(path)}.html", pages.to_html(notebook, path, error)
            )
            front_page.write(folder)
            keep = not (error or trial or path.is_relative_to(_PACKAGE))
            if update and keep and not _loses_real_outputs(path, standings):
                write_text(path, nbformat.writes(notebook) + "\n")
    return Outcome(
        pages.name_of(path), ", ".join(standings) or "-", time.monotonic() - started, error, page
    )


def _execute(path: Path, executed: Path, preset: str, values: dict[str, Any]) -> str | None:
    """What went wrong, if anything."""
    logging.getLogger("papermill").setLevel(logging.ERROR)
    try:
        papermill.execute_notebook(
            path,
            executed,
            values,
            kernel_name="python3",
            cwd=path.parent,
            progress_bar=False,
            log_output=True,
            stderr_file=sys.stderr,
            request_save_on_cell_execute=False,
            execution_timeout=_TIMEOUTS.get(preset),
        )
    except papermill.PapermillExecutionError as failure:
        return f"{failure.ename}: {failure.evalue}"
    except Exception as failure:  # a dead kernel, a time-out, an unreadable notebook
        return f"{type(failure).__name__}: {failure}"
    return None


def _loses_real_outputs(path: Path, standings: list[str]) -> bool:
    kept, unreal = _standings(nbformat.read(path, 4)), {"generated", NO_DATA}
    return bool(unreal & set(standings) and kept and not unreal & set(kept))


def _metadata(notebook: Any) -> list[dict[str, Any]]:
    return [o.get("metadata", {}) for cell in notebook.cells for o in cell.get("outputs", ())]


def _standings(notebook: Any) -> list[str]:
    found = {s for metadata in _metadata(notebook) for s in metadata.get("standings", ())}
    return [s + mark for s in (*STANDINGS, NO_DATA) for mark in ("", EARLIER) if s + mark in found]


def closing_table(outcomes: list[Outcome]) -> str:
    rows = [
        (o.notebook, o.standing, f"{o.seconds:.0f} s", "FAILED" if o.error else "ok")
        for o in outcomes
    ]
    table = tabulate(rows, ("notebook", "standing", "time", "status"))
    return "\n".join([table, *(f"\n{o.notebook}: {o.error}" for o in outcomes if o.error)])


def pages_to_open(outcomes: list[Outcome]) -> list[Path]:
    """A lone notebook's page, or else the front page of each folder that got one, written anew."""
    written = [outcome.page for outcome in outcomes if outcome.page]
    for folder in {page.parent for page in written}:
        front_page.write(folder)
    return written if len(written) == 1 else sorted({p.with_name("index.html") for p in written})
