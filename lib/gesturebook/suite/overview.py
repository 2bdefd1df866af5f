"""Every published figure that this project runs, beside ours."""

import pandas as pd

from gesturebook.evaluation.runs.records import Record
from gesturebook.suite import published, results


def figures(all_records: list[Record]) -> pd.DataFrame:
    """A row for each published figure: ours with its interval, our best test epoch, and `auto`."""
    ours = {
        (row["experiment"], row["method"], row["metric"]): row
        for row in results.summarise(all_records).to_dict("records")
    }
    rows = []
    for (experiment, method, metric), paper in published.figures().items():
        level = ", frames" if metric == "frame_accuracy" else ""
        best = ours.get((experiment, method, "best_test_epoch_accuracy"), {})
        auto = ours.get((experiment, "auto", metric), {}) if method == "deepgru" else {}
        rows.append(
            {"standing": "not-run"}
            | ours.get((experiment, method, metric), {})
            | {
                "source": "Hybrid MLP" if method in published.HYBRID_METHODS else "DeepGRU",
                "title": published.EXPERIMENTS[experiment] + level,
                "method": published.method_title(method),
                "paper": paper,
                "best": best.get("value"),
                "auto": auto.get("value"),
                "auto_standing": auto.get("standing"),
            }
        )
    numbers = ["paper", "value", "low", "high", "best", "auto", "folds_done", "folds_total"]
    words = ["source", "title", "method", "standing", "auto_standing"]
    table = pd.DataFrame(rows, columns=words + numbers).astype(dict.fromkeys(numbers, float))
    return table.sort_values("source", kind="stable", ignore_index=True)


def table(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows of `figures`, as text."""

    def shown(template: str, *values: object) -> str:
        return template.format(*values) if pd.notna(values[0]) else ""

    return pd.DataFrame(
        {
            "Experiment": row.title,
            "Method": row.method,
            "Published": str(row.paper),
            "Ours": shown("{:.1f}", row.value),
            "95% interval": shown("{:.1f}–{:.1f}", row.low, row.high),
            "Best test epoch": shown("{:.1f}", row.best),
            "Standing": row.standing,
            "Folds": shown("{:.0f}/{:.0f}", row.folds_done, row.folds_total),
            "auto": shown("{:.1f} ({})", row.auto, row.auto_standing),
        }
        for row in rows.itertuples()
    )
