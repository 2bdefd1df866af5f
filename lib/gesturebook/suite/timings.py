"""DeepGRU's Table 7: minutes to train, from the seconds in the run records."""

from typing import Any

import pandas as pd

from gesturebook.evaluation import statistics
from gesturebook.evaluation.runs import records
from gesturebook.evaluation.runs.records import Record
from gesturebook.suite import published

_EXPERIMENTS = ("acoustic-t4", "wii-t4", "shrec14", "sysu", "ntu-cs", "sbu", "utkinect")


def training_minutes(all_records: list[Record]) -> pd.DataFrame:
    """The published times, and ours for one fold."""
    runs, rows = records.by_run(all_records), []
    for experiment in _EXPERIMENTS:
        lead = {"Dataset": published.EXPERIMENTS[experiment], "Method": "DeepGRU"}
        for hardware, minutes in published.MINUTES.get(experiment, {}).items():
            rows.append(
                lead | {"Hardware": hardware, "Minutes": f"{minutes}", "Standing": "published"}
            )
        if experiment in published.MINUTES and (experiment, "deepgru") not in runs:
            rows.append(lead | {"Method": "DeepGRU (ours)", "Standing": "not-run"})
        for name, method in (
            (experiment, "deepgru"),
            (f"{experiment}-timed", "deepgru"),
            (experiment, "auto"),
        ):
            if run := runs.get((name, method)):
                ours = {"Method": f"{published.method_title(method)} (ours)"}
                rows.append(lead | ours | _our_cells(run))
    columns = ["Dataset", "Method", "Minutes", "Hardware", "Epochs", "Standing"]
    return pd.DataFrame(rows, columns=columns).fillna("")


def _our_cells(run: list[Record]) -> dict[str, str]:
    seconds = statistics.training_seconds(run)
    names = {_machine(record.hardware) for record in run}
    return {
        "Minutes": f"{seconds / 60:.2g}" if seconds < 600 else f"{seconds / 60:.0f}",
        "Hardware": "; ".join(sorted(names)),
        "Epochs": str(len(run[0].curve.get("loss", ())) or ""),
        "Standing": records.standing(run),
    }


def _machine(hardware: dict[str, Any]) -> str:
    mixed = f", {hardware['gru_products']}" if "gru_products" in hardware else ""
    return hardware["gpu"] or f"{hardware['cpu']}, threads: {hardware['threads']}{mixed}"


def time_to_accuracy(race: list[Record]) -> pd.DataFrame:
    """Whether each run reaches the paper's accuracy, and its time as a multiple of the shortest."""
    paper = published.figures()["shrec14", "deepgru", "accuracy"]
    runs = sorted(records.by_run(race).values(), key=statistics.training_seconds)
    rows = []
    for run in runs:
        seconds, accuracy = statistics.training_seconds(run), statistics.figures(run)["accuracy"]
        epochs = f"Plain PyTorch, {run[0].settings['epochs']} epochs"
        rows.append(
            {
                "Method": "auto" if run[0].method == "auto" else epochs,
                "Seconds": f"{seconds:.0f}",
                "Time": f"{seconds / statistics.training_seconds(runs[0]):.1f}×",
                "Accuracy": f"{accuracy.value:.1f}",
                "95% interval": f"{accuracy.low:.1f}–{accuracy.high:.1f}",
                f"Reaches {paper:g}": "yes" if accuracy.value >= paper else "no",
                "Standing": records.standing(run),
            }
        )
    return pd.DataFrame(rows)
