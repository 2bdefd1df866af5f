"""A paper's table with our rows under its own."""

import math
from collections.abc import Iterator

import pandas as pd

from gesturebook.evaluation.experiment import EARLIER, weakest
from gesturebook.suite import published, results
from gesturebook.suite.versions import OURS, Label, Labelled

_METRIC_NAMES = {"accuracy": "", "best_test_epoch_accuracy": ", best test epoch"}


def beside_paper(name: str, labelled: Labelled) -> pd.DataFrame:
    """The published table `name` with a row for each of these runs and metrics, all as text."""
    table = published.TABLES[name]
    summaries = {label: results.summarise(run) for label, run in labelled.items()}
    closing = {tuple(section.experiments): section for section in table.sections}
    rows = []
    for section in table.sections:
        lead = {table.section_heading: section.title} if table.section_heading else {}
        for method, values in section.rows.items():
            known = zip(table.columns, values, strict=True)
            cells = {column: f"{value:.1f}" for column, value in known if not math.isnan(value)}
            rows.append(lead | {"Method": method, **cells, "Standing": "published"})
        if closing[tuple(section.experiments)] is section:
            for label, summary in summaries.items():
                rows += [lead | row for row in _our_rows(table, section, label, summary)]
    figures = [name for column in table.columns for name in (column, _interval_of(column))]
    columns = [*lead, "Method", *figures, "Standing", "Run"]
    return pd.DataFrame([dict.fromkeys(columns, "") | row for row in rows])


def _interval_of(column: str) -> str:
    return "95% interval" if column == "Accuracy" else f"95% interval, {column}"


def _our_rows(
    table: published.Table, section: published.Section, label: Label, summary: pd.DataFrame
) -> Iterator[dict[str, str]]:
    summary = summary[summary["experiment"].isin(section.experiments)]
    column_of = dict(zip(section.experiments, table.columns, strict=True))
    papers = [published.METHODS[name] for name in section.rows if name in published.METHODS]
    for method in dict.fromkeys([*papers, *summary["method"]]):
        title, ours = published.method_title(method), summary[summary["method"] == method]
        if ours.empty and label == OURS:
            yield {"Method": f"{title} (ours)", "Standing": "not-run"}
        for metric, cells in ours[ours["metric"].isin(_METRIC_NAMES)].groupby("metric"):
            row = {
                "Method": f"{title} ({label.name}{_METRIC_NAMES[metric]})",
                "Standing": weakest(*cells["standing"]),
            }
            runs = []
            for cell in cells.itertuples():
                column = column_of[cell.experiment]
                row[column] = f"{cell.value:.1f}"
                row[_interval_of(column)] = f"{cell.low:.1f}–{cell.high:.1f}"
                seeds = "1 seed" if cell.seeds == 1 else f"{cell.seeds} seeds"
                epochs = (
                    f", {cell.epochs:.0f} epoch{'s' * (cell.epochs > 1)}"
                    if pd.notna(cell.epochs)
                    else ""
                )
                runs.append(f"{cell.folds_done}/{cell.folds_total} folds, {seeds}{epochs}")
            yield row | {"Run": "; ".join(filter(None, dict.fromkeys([*runs, label.note])))}


def by_method(
    summary: pd.DataFrame, experiments: dict[str, str], methods: list[str]
) -> pd.DataFrame:
    """Accuracies, a row for each experiment (name: title), after the published DeepGRU's."""
    cells = {
        (row.experiment, row.method): f"{row.value:.1f}"
        + f" ({row.standing.replace(EARLIER, ', earlier version')})" * (row.standing != "full")
        for row in summary[summary["metric"] == "accuracy"].itertuples()
    }
    paper = published.figures()
    return pd.DataFrame(
        {
            "Experiment": title,
            "DeepGRU, published": str(paper.get((name, "deepgru", "accuracy"), "")),
        }
        | {published.method_title(method): cells.get((name, method), "") for method in methods}
        for name, title in experiments.items()
    )


def by_metric(summary: pd.DataFrame) -> pd.DataFrame:
    """One experiment's figures with their intervals, a column for each method."""
    columns = {
        f"{published.method_title(str(method))} ({rows['standing'].iloc[0]})": {
            published.METRICS[row.metric]: "{} ({}–{})".format(
                *(published.written(row.metric, v) for v in (row.value, row.low, row.high))
            )
            for row in rows.itertuples()
        }
        for method, rows in summary.groupby("method")
    }
    return pd.DataFrame(columns).fillna("").reset_index(names="Metric")


def of_runs(summary: pd.DataFrame) -> pd.DataFrame:
    """The rows of `results.summarise`, in words."""
    rows = []
    for row in summary.itertuples():
        value, low, high = (
            published.written(row.metric, v) for v in (row.value, row.low, row.high)
        )
        has_paper = pd.notna(row.paper) and row.standing != "generated"
        rows.append(
            {
                "Experiment": published.experiment_title(row.experiment),
                "Method": published.method_title(row.method),
                "Metric": published.METRICS[row.metric],
                "Ours": value,
                "95% interval": f"{low}–{high}",
                "Published": published.written(row.metric, row.paper) if has_paper else "",
                "Standing": row.standing,
                "Folds": f"{row.folds_done}/{row.folds_total}",
                "Seeds": row.seeds,
            }
        )
    return pd.DataFrame(rows)
