"""The recogniser's commands and their options. `commands` does the work."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from gesturebook.common.errors import GesturebookError
from gesturebook.speed import allocator

app = typer.Typer()


Recordings = Annotated[
    Path, typer.Argument(metavar="PATH", help="A folder of recordings, or a table of many.")
]
Model = Annotated[Path, typer.Argument(help="A file from `gesturebook train`.")]
Runnable = Annotated[Path, typer.Argument(help="A file from `gesturebook train` or `export`.")]
Columns = Annotated[
    list[str] | None, typer.Option(help="The only channels, as in ax,ay,az or 'acc*' or 2-4.")
]
Ignore = Annotated[
    list[str] | None, typer.Option(help="Columns that are no channels, written likewise.")
]
Points = Annotated[
    bool | None, typer.Option(help="Whether the channels are coordinates of points.")
]
People = Annotated[int, typer.Option(help="Skeletons side by side in each row.", min=1)]
Layout = Annotated[str | None, typer.Option(help="The levels of folders, as in person/label/take.")]
Split = Annotated[bool | None, typer.Option(help="Whether blank or marker rows part recordings.")]
LabelColumn = Annotated[str | None, typer.Option(help="The column that has the labels.")]
RecordingColumn = Annotated[
    str | None, typer.Option(help="The column that tells recordings apart.")
]
Continuous = Annotated[bool, typer.Option(help="The recordings are uncut, with a `label` column.")]
Rest = Annotated[
    list[str] | None, typer.Option(help="With --continuous: a label that means no gesture.")
]
SkipBad = Annotated[bool, typer.Option(help="Set unreadable recordings aside instead of stopping.")]
Rate = Annotated[
    float | None, typer.Option(help="Rows a second, if no clock says.", min=0.01, max=1e6)
]
Source = Annotated[
    Path | None, typer.Argument(help="A file, pipe or serial port; stdin by default.")
]
Baud = Annotated[int, typer.Option(help="Of a serial port.", min=1)]


def _options(context: typer.Context) -> dict[str, Any]:
    """Those of the command's parameters that say how to read."""
    from gesturebook.recogniser.recordings.options import Options

    given = {k: v for k, v in context.params.items() if k in Options.__dataclass_fields__}
    if given.get("rest") and not given["continuous"]:
        raise GesturebookError("--rest needs --continuous")
    for name in ("columns", "ignore"):
        given[name] = [one for listed in given[name] or () for one in re.split(" *, *", listed)]
    return given | {"columns": given["columns"] or None, "rest": given.get("rest") or ()}


@app.command()
def inspect(
    context: typer.Context,
    path: Recordings,
    skip_bad: SkipBad = False,
    columns: Columns = None,
    ignore: Ignore = None,
    points: Points = None,
    people: People = 1,
    layout: Layout = None,
    split: Split = None,
    label_column: LabelColumn = None,
    recording_column: RecordingColumn = None,
    continuous: Continuous = False,
    rest: Rest = None,
    rate: Rate = None,
) -> None:
    """Show how recordings are understood: classes, people, rate and columns."""
    from gesturebook.recogniser import commands

    commands.inspect(path, _options(context))


@app.command()
def train(
    context: typer.Context,
    path: Recordings,
    output: Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")],
    method: Annotated[str, typer.Option(help="auto, kernel, fast, jackknife or deepgru.")] = "auto",
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1)] = 0,
    idle: Annotated[
        list[Path] | None, typer.Option(help="A recording without gestures, to improve `stream`.")
    ] = None,
    skip_bad: SkipBad = False,
    columns: Columns = None,
    ignore: Ignore = None,
    points: Points = None,
    people: People = 1,
    layout: Layout = None,
    split: Split = None,
    label_column: LabelColumn = None,
    recording_column: RecordingColumn = None,
    continuous: Continuous = False,
    rest: Rest = None,
    rate: Rate = None,
) -> None:
    """Train a recogniser on your recordings."""
    from gesturebook.recogniser import commands

    with allocator.reusing_memory():
        commands.train(path, output, method, seed, idle or [], _options(context))


@app.command()
def predict(
    model: Runnable, files: Annotated[list[Path], typer.Argument(metavar="PATH...")]
) -> None:
    """Print file,label,confidence for each recording; a folder stands for all in it."""
    from gesturebook.recogniser import commands

    raise typer.Exit(not commands.predict(model, files))


@app.command()
def stream(
    model: Runnable,
    source: Source = None,
    rate: Rate = None,
    sensitivity: Annotated[
        float, typer.Option(help="Nearer to 1 misses less; nearer to 0 gives fewer false events.")
    ] = 0.5,
    whole: Annotated[
        bool, typer.Option(help="Report a gesture only once it has ended, however long it lasts.")
    ] = False,
    baud: Baud = 115_200,
) -> None:
    """Find gestures in unsegmented rows, and print one JSON line for each."""
    from gesturebook.recogniser import commands

    commands.stream(model, _or_stdin(source), baud, rate=rate, sensitivity=sensitivity, whole=whole)


@app.command()
def record(
    folder: Annotated[Path, typer.Argument(help="The takes go into FOLDER/NAME/.")],
    label: Annotated[str, typer.Option(metavar="NAME", help="The gesture that you will do.")],
    source: Source = None,
    count: Annotated[int | None, typer.Option(min=1, help="Stop after so many takes.")] = None,
    pause: Annotated[
        float, typer.Option(min=0.1, max=10, help="Seconds of stillness that end a take.")
    ] = 0.6,
    rate: Rate = None,
    baud: Baud = 115_200,
) -> None:
    """Cut live rows into takes at the pauses, and save them for `train`."""
    from gesturebook.recogniser import commands

    commands.record(folder, label, _or_stdin(source), baud, count, pause, rate)


def _or_stdin(source: Path | None) -> Path | None:
    return None if source == Path("-") else source


@app.command()
def evaluate(
    context: typer.Context,
    path: Recordings,
    output: Annotated[Path, typer.Option("--output", "-o", help="The report to write.")] = Path(
        "evaluation.html"
    ),
    method: Annotated[
        list[str] | None,
        typer.Option(help="Repeatable. By default auto, kernel, fast and jackknife."),
    ] = None,
    skip_bad: SkipBad = False,
    columns: Columns = None,
    ignore: Ignore = None,
    points: Points = None,
    people: People = 1,
    layout: Layout = None,
    split: Split = None,
    label_column: LabelColumn = None,
    recording_column: RecordingColumn = None,
) -> None:
    """Compare methods on held-out people or recordings, and look for wrong labels."""
    from gesturebook.recogniser import commands

    methods = method or ["auto", "kernel", "fast", "jackknife"]
    commands.evaluate(path, output, methods, _options(context))


@app.command()
def export(
    model: Model,
    output: Annotated[Path, typer.Option("--output", "-o", help="The ONNX file to write.")],
) -> None:
    """Write a model as ONNX, for clips and for streams, and check that it agrees."""
    from gesturebook.recogniser import commands

    commands.export(model, output)
