"""The papers' figures, from `published.toml`, and the titles of what this project runs."""

import math
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

_PAPERS = tomllib.loads(Path(__file__).with_name("published.toml").read_text("utf-8"))

# The rows that this project runs too, and its names for them.
METHODS = {
    "DeepGRU": "deepgru",
    "Jackknife": "jackknife",
    "$3": "dollar3",
    "Protractor3D": "protractor3d",
}
METHOD_TITLES = {method: title for title, method in METHODS.items()}
HYBRID_METHODS = {
    "elm": "ELM", "svm": "SVM", "mlp": "MLP",
    "hybrid-0.1": "λ = 0.1", "hybrid-0.5": "λ = 0.5", "hybrid-0.9": "λ = 0.9",
}  # fmt: skip
EXPERIMENTS = {
    "utkinect": "UT-Kinect", "ntu-cs": "NTU, cross-subject", "ntu-cv": "NTU, cross-view",
    "sysu": "SYSU-3D", "dhg14": "DHG-14", "dhg28": "DHG-28", "shrec14": "SHREC'17, 14",
    "shrec28": "SHREC'17, 28", "sbu": "SBU", "acoustic-t2": "Acoustic, T = 2",
    "acoustic-t4": "Acoustic, T = 4", "wii-t2": "Wii Remote, T = 2", "wii-t4": "Wii Remote, T = 4",
    "hdm05-po-td": "HDM05, PO+TD", "hdm05-po-td-nt": "HDM05, PO+TD+NT",
    "hdm05-actors": "HDM05, new actor", "inertial-t1": "Inertial, T = 1",
    "inertial-t2": "Inertial, T = 2", "shrec28-development": "SHREC'17, 28, development",
}  # fmt: skip
_OTHER_EXPERIMENTS = {
    "acoustic-t1": "Acoustic, T = 1", "acoustic-t4-timed": "Acoustic, T = 4, timed",
    "shrec14-timed": "SHREC'17, 14, timed", "shrec14-ablations": "SHREC'17, 14, development",
    "hdm05-ablations": "HDM05, new actor", "hdm05-labels": "HDM05, few labels",
    "hdm05-arm-rotations": "HDM05, arm rotations", "hdm05-jog-circles": "HDM05, jogging circles",
    "utkinect-people": "UT-Kinect, new people", "shrec21": "SHREC'21",
    "utkinect-stream": "UT-Kinect, uncut", "utkinect-stream-unknown": "UT-Kinect, uncut, in halves",
}  # fmt: skip
_OTHER_METHODS = {
    "jackknife-ip": "Jackknife, inner product", "minirocket": "MiniRocket",
    "deepgru-narrow": "DeepGRU, narrow", "deepgru-plain": "DeepGRU, plain PyTorch",
    "deepgru-plain-short": "DeepGRU, plain PyTorch, half as long", "auto-clips": "auto, from clips",
    "autoencoder-po-td": "Autoencoder, PO+TD", "autoencoder-po-td-nt": "Autoencoder, PO+TD+NT",
    "pca-po-td": "PCA, PO+TD", "pca-po-td-nt": "PCA, PO+TD+NT",
    "reference": "DeepGRU, narrow", "last-state": "The last state alone",
    "no-auxiliary": "Attention without the auxiliary GRU", "unmasked": "Padding not masked",
    "even-widths": "Even widths", "lstm": "LSTMs of the same widths", "no-scale": "No scaling",
    "no-gpsr": "No GPSR", "no-shift": "No shifting", "joints-6": "6 joints: palm and fingertips",
    "joints-1": "1 joint: the palm", "origin": "No shifting, measured from the start",
    "changes": "No shifting, changes between frames", "no-trajectory": "No trajectory",
}  # fmt: skip
_METHOD_PATTERNS = {
    r"hybrid-(.*)-alone-(\d+)": r"λ = \1, \2% labelled",
    r"hybrid-(.*)-rest-(\d+)": r"λ = \1, \2% labelled, with the rest",
    r"auto-without-(.*)": r"auto, without \1",
    r"plain-(short|long)": r"Z-scored by the originals, \1",
    r"augmented-(short|long)": r"Z-scored by the augmented clips, \1",
}
HOLDS, FAILS, UNTESTED = "holds", "does not hold", "could not be tested here"
METRICS = {
    "accuracy": "Accuracy (%)",
    "frame_accuracy": "Accuracy on frames (%)",
    "best_test_epoch_accuracy": "Accuracy at the best test epoch (%)",
    "separation": "Separation (%)",
    "event_f1": "Event F1",
    "event_f1_reordered": "Event F1, gestures reordered",
    "contest_detected": "Detected by the contest's rule (%)",
    "contest_false": "False by the contest's rule (% of gestures)",
    "missed_plus_false": "Missed plus false events",
    "false_a_minute": "False events a minute",
    "median_delay": "Median delay (frames)",
    "unknown_rejected": "Unknown gestures passed over (%)",
}


@dataclass(frozen=True)
class Section:
    title: str
    experiments: list[str]  # one for each column
    rows: dict[str, list[float]]


@dataclass(frozen=True)
class Table:
    columns: list[str]
    sections: list[Section]
    section_heading: str = ""


TABLES = {
    name: Table(**table | {"sections": [Section(**section) for section in table["sections"]]})
    for name, table in _PAPERS["tables"].items()
}
MINUTES: dict[str, dict[str, float]] = _PAPERS["minutes"]
MICROSECONDS: dict[str, float] = _PAPERS["microseconds"]
# By experiment and metric, each method's mean and standard deviation.
HYBRID: dict[tuple[str, str], dict[str, list[float]]] = {
    (experiment, metric): cells
    for metric in ("frame_accuracy", "accuracy")
    for experiment, by_metric in _PAPERS["hybrid"].items()
    for cells in [by_metric[metric]]
}


def method_title(method: str) -> str:
    for pattern, title in _METHOD_PATTERNS.items():
        if found := re.fullmatch(pattern, method):
            return found.expand(title)
    return (METHOD_TITLES | HYBRID_METHODS | _OTHER_METHODS).get(method, method)


def experiment_title(experiment: str) -> str:
    return (EXPERIMENTS | _OTHER_EXPERIMENTS).get(experiment, experiment)


def run_title(experiment: str, method: str) -> str:
    return f"{experiment_title(experiment)}: {method_title(method)}"


def written(metric: str, value: float) -> str:
    """A figure with the decimals that all of its metric have."""
    return f"{value:.{2 if metric.startswith(('event_f1', 'false_a')) else 1}f}"


def notebook_of(experiment: str) -> str:
    """The one that has a published experiment's table."""
    homes = {e: name for name, t in TABLES.items() for s in t.sections for e in s.experiments}
    return homes.get(experiment, "table1_hdm05")


def figures() -> dict[tuple[str, str, str], float]:
    """The published figure of each (experiment, method, metric) that this project runs."""
    hybrid = {
        (experiment, method, metric): mean
        for (experiment, metric), cells in HYBRID.items()
        for method, (mean, _) in cells.items()
    }
    return hybrid | {
        (experiment, METHODS[method], "accuracy"): value
        for table in TABLES.values()
        for section in table.sections
        for method, values in section.rows.items()
        for experiment, value in zip(section.experiments, values, strict=True)
        if method in METHODS and not math.isnan(value)
    }
