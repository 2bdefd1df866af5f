"""The `gesturebook` command. Each command imports what it needs, so that `--help` is quick."""

import os
import signal
import sys
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from gesturebook.common import settings
from gesturebook.common.errors import GesturebookError, Interrupted, MissingDataError
from gesturebook.recogniser.cli import app as recogniser_app
from gesturebook.speed import allocator

app = typer.Typer(
    help="Recognise your own gestures, and reproduce DeepGRU and the hybrid MLP.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # whose tables cut long options short
)
app.add_typer(recogniser_app)
data_app = typer.Typer(help="List, add and download datasets.")
app.add_typer(data_app, name="data")


@data_app.callback(invoke_without_command=True)
def data_default(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        data_list()


@data_app.command("list")
def data_list() -> None:
    """Show what is complete, partial or missing, and how to get it."""
    from gesturebook.datasets import catalog

    print(f"Data folder: {settings.data_folder()}")
    for source in catalog.SOURCES.values():
        print(catalog.describe(source))


@data_app.command("add")
def data_add(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...")],
    only: Annotated[
        str | None,
        typer.Option("--as", metavar="NAME", help="Take only this dataset; wii needs it."),
    ] = None,
) -> None:
    """Add datasets from archives, folders of archives, or unpacked folders."""
    _add(paths, only)


@data_app.command("download")
def data_download(
    names: Annotated[list[str] | None, typer.Argument(metavar="[NAME]...")] = None,
) -> None:
    """Download the named datasets, or all that have a public address."""
    from gesturebook.datasets import catalog
    from gesturebook.datasets.store.download import download

    public = [source for source in catalog.SOURCES.values() if source.routes]
    failed = False
    for source in [catalog.source_named(name) for name in names or ()] or public:
        try:
            if catalog.status(source)[0] != "complete":
                download(source)
            print(catalog.describe(source))
        except MissingDataError as error:
            print(f"error: {error}", file=sys.stderr)
            failed = True
    raise typer.Exit(failed)


@app.command()
def run(
    notebooks: Annotated[
        list[str] | None, typer.Argument(help="Names, folders or paths; all by default.")
    ] = None,
    preset: Annotated[str, typer.Option(help="recorded, smoke, quick or full.")] = "recorded",
    refresh: Annotated[
        bool, typer.Option(help="Train from nothing, by default in full. Earlier records stay.")
    ] = False,
    data: Annotated[
        list[Path] | None, typer.Option(help="An archive or folder to add to the data first.")
    ] = None,
    parameter: Annotated[
        list[str] | None,
        typer.Option("--parameter", "-p", metavar="NAME=VALUE", help="A notebook parameter."),
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Train the folds on this Dask cluster.")
    ] = None,
    update_notebooks: Annotated[
        bool, typer.Option(help="Keep the outputs in the notebooks themselves, as `full` does.")
    ] = False,
) -> None:
    """Run notebooks and write their reports. This is what ./run_all.sh calls.

    With no notebook, preset or parameter, it then checks a sample of the records by retraining.
    """
    try:
        import yaml

        from gesturebook.suite import execute
    except ModuleNotFoundError as error:
        raise GesturebookError(
            f'{error}; in the checkout, run: pip install ".[notebooks]"'
        ) from None

    values = {}
    for pair in parameter or ():
        name, equals, text = pair.partition("=")
        if not (equals and text):
            raise GesturebookError(
                f"a parameter is written NAME=VALUE, as in -p epochs=10; got {pair!r}"
            )
        try:
            values[name] = yaml.safe_load(text)
        except yaml.YAMLError:
            values[name] = text
    paths = execute.find_notebooks(notebooks or [])
    if scheduler:
        from gesturebook.evaluation.runs import cluster

        with cluster.connected(scheduler):  # a wrong address fails once, not in every notebook
            os.environ["GESTUREBOOK_SCHEDULER"] = scheduler
    if data:
        _add(data, skip_seen=True)
    if refresh:
        os.environ["GESTUREBOOK_REFRESH"] = datetime.now(UTC).isoformat(timespec="milliseconds")
        preset = "full" if preset == "recorded" else preset
    signal.signal(signal.SIGINT, _stop_at_once)
    outcomes = execute.run_notebooks(paths, preset, values, update_notebooks or preset == "full")
    print(f"\n{execute.closing_table(outcomes)}\n", flush=True)
    passed = not any(outcome.error for outcome in outcomes)
    if preset == "recorded" and not (notebooks or values):
        from gesturebook.suite import checks

        passed &= checks.check_sample()
        print()
    for page in execute.pages_to_open(outcomes):
        print(f"Open {page}")
    raise typer.Exit(not passed)


@app.command()
def verify(
    experiments: Annotated[
        list[str] | None,
        typer.Argument(metavar="[EXPERIMENT]...", help="As in results.csv; by default any."),
    ] = None,
    minutes: Annotated[float, typer.Option(min=0, help="About how long it may train.")] = 5,
    method: Annotated[list[str] | None, typer.Option(help="Repeatable; by default any.")] = None,
    fold: Annotated[list[int] | None, typer.Option(help="Repeatable; by default any.")] = None,
    seed: Annotated[list[int] | None, typer.Option(help="Repeatable; by default any.")] = None,
    confirm: Annotated[
        bool, typer.Option(help="Mark an earlier version's run as current if it comes out equal.")
    ] = False,
) -> None:
    """Retrain recorded folds, picked by chance, and compare. Exits with 1 if any disagrees."""
    from gesturebook.suite import checks

    agree = checks.check_chosen(
        experiments or [], method or [], fold or [], seed or [], minutes, confirm
    )
    raise typer.Exit(not agree)


@app.command()
def golden() -> None:
    """Store the golden fits of new recipes and versions, and name the recipes that have moved."""
    from gesturebook.evaluation.runs import golden, recipes

    for fit in golden.store_missing():
        print(f"Stored {fit}")
    moved = {recipe: fits for recipe in recipes.RECIPES if (fits := golden.moved(recipe))}
    for recipe, fits in moved.items():
        print(f"{recipe} has moved ({', '.join(fits)}): raise its version in {recipes.__file__}")
    raise typer.Exit(bool(moved))


@app.command()
def benchmark(
    parts: Annotated[
        list[str] | None, typer.Argument(help="step, latency, mlp or folds; all by default.")
    ] = None,
    threads: Annotated[int, typer.Option(min=1, help="For step and latency.")] = 2,
    brief: Annotated[bool, typer.Option(help="Tiny sizes, only to see that it runs.")] = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Also save the tables, as JSON.")
    ] = None,
) -> None:
    """Time training and prediction beside plain PyTorch. Run it on an idle machine."""
    from gesturebook.common.names import check_known
    from gesturebook.speed.benchmark import report, saved
    from gesturebook.speed.benchmark.timing import Setup

    check_known(parts or (), report.PARTS, "part")
    print(machine := report.describe(setup := Setup(threads, brief)), flush=True)
    tables = {}
    for part in parts or report.PARTS:
        tables[part] = report.measure(part, setup)
        print(f"\n{report.PARTS[part][0]}\n{tables[part].to_string(index=False)}", flush=True)
    if output:
        saved.write(output, machine, tables)


def _stop_at_once(*_: object) -> None:
    """Every file is written atomically, and unwinding kernels and workers prints pages."""
    import psutil

    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            child.kill()
    print(f"\n{Interrupted()}", file=sys.stderr, flush=True)
    os._exit(130)


def _add(paths: list[Path], only: str | None = None, skip_seen: bool = False) -> None:
    from gesturebook.datasets import catalog
    from gesturebook.datasets.store import install

    for source in install.add(paths, only, skip_seen):
        print(catalog.describe(source))


def main() -> None:
    allocator.claim_process()
    try:
        app(prog_name="gesturebook")
    except (GesturebookError, OSError) as error:
        sys.exit(f"error: {error}")
