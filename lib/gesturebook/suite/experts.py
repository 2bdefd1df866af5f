"""What each of the default recogniser's experts adds, by the details of its records."""

import numpy as np
import pandas as pd

from gesturebook.evaluation import statistics
from gesturebook.evaluation.runs import records
from gesturebook.evaluation.runs.records import Record, Run

KINDS = ("kernel", "convolutions", "statistics", "gru", "joints")


def table(all_records: list[Record], experiments: dict[str, str]) -> pd.DataFrame:
    """A row for each experiment (name: title) and each expert that was ever one of several."""
    runs, rows = records.by_run(all_records), []
    for name, title in experiments.items():
        run = runs.get((name, "auto"), [])
        for kind in KINDS:
            if kept := [record for record in run if f"only {kind}" in record.details]:
                together = _accuracy(kept, "")
                rows.append(
                    {
                        "Experiment": title,
                        "Expert": kind,
                        "Joined others in": f"{len(kept)} of {len(run)} fits",
                        "Alone": f"{_accuracy(kept, f'only {kind}'):.1f}",
                        "Together": f"{together:.1f}",
                        "It adds": f"{together - _accuracy(kept, f'without {kind}'):+z.1f}",
                        "Standing": records.standing(run),
                    }
                )
    return pd.DataFrame(rows)


def calibration(all_records: list[Record], experiments: dict[str, str]) -> pd.DataFrame:
    runs = records.by_run(all_records)
    return pd.DataFrame(
        {
            "Experiment": title,
            "Accuracy": f"{_accuracy(run, ''):.1f}",
            "Mean confidence": f"{_accuracy(run, 'confidence'):.1f}",
            "Calibration error": f"{statistics.calibration_error(run):.1f}",
            "Standing": records.standing(run),
        }
        for name, title in experiments.items()
        if (run := runs.get((name, "auto"))) and "confidence" in run[0].details
    )


def _accuracy(run: Run, detail: str) -> float:
    """In percent of all test clips: the mean of that detail, or without one, of being right."""
    values = [record.details[detail] if detail else record.correct for record in run]
    return 100 * float(np.concatenate(values).mean())
