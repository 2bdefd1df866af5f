"""The papers' tables: accuracies in percent, as published."""

from dataclasses import dataclass

# The rows that this project runs too, and its names for them.
METHODS = {"DeepGRU": "deepgru"}


@dataclass(frozen=True)
class Section:
    title: str
    experiments: tuple[str, ...]  # one for each column
    rows: dict[str, tuple[float | None, ...]]


@dataclass(frozen=True)
class Table:
    columns: tuple[str, ...]
    sections: tuple[Section, ...]
    section_heading: str = ""


def _one_column(title: str, experiment: str, rows: dict[str, float]) -> Section:
    return Section(title, (experiment,), {method: (value,) for method, value in rows.items()})


TABLES = {
    "table1_utkinect": Table(("Accuracy",), (
        _one_column("", "utkinect", {
            "Grassmann Manifold": 88.5, "Histogram of 3D Joints": 90.9,
            "Riemannian Manifold": 91.5, "Key-Pose-Motifs": 93.5, "LARP + mfPCA": 94.8,
            "Action snippets": 96.5, "ST LSTM + Trust Gates": 97.0, "Lie Group": 97.1,
            "Graph-based": 97.4, "ST-NBNN": 98.0, "SCK + DCK": 98.2, "DPRL + GCNN": 98.5,
            "GCA-LSTM (direct)": 98.5, "GCA-LSTM (stepwise)": 99.0, "CNN + LSTM": 99.0,
            "KRPFS": 99.0, "DeepGRU": 100.0,
        }),
    )),
    "table4_shrec_dhg": Table(("14 classes", "28 classes"), (
        Section("Leave one out", ("dhg14", "dhg28"), {
            "Chen et al.": (84.6, 80.3), "De Smedt et al.": (82.5, 68.1),
            "CNN + LSTM": (85.6, 81.1), "DPTC": (85.8, 80.2), "DeepGRU": (92.0, 87.8),
        }),
        Section("SHREC'17", ("shrec14", "shrec28"), {
            "HOG²": (78.5, 74.0), "HIF3D": (90.4, 80.4), "De Smedt et al.": (88.2, 81.9),
            "Devineau et al.": (91.2, 84.3), "DLSTM": (97.6, 91.4), "DeepGRU": (94.5, 91.4),
        }),
    ), "Protocol"),
    "table5_sbu": Table(("Accuracy",), (
        _one_column("Image", "sbu", {"Hands Attention": 72.0, "DSPM": 93.4}),
        _one_column("Pose + image", "sbu", {"Hands Attention": 94.1}),
        _one_column("Pose", "sbu", {
            "HBRNN": 80.4, "Deep LSTM": 86.0, "Ji et al.": 86.8, "Co-occurrence Deep LSTM": 90.4,
            "Hands Attention": 90.5, "STA Model": 91.5, "ST LSTM + Trust Gates": 93.3,
            "SkeletonNet": 93.5, "Clips + CNN + MTLN": 93.5, "GCA-LSTM (direct)": 94.1,
            "GCA-LSTM (stepwise)": 94.9, "LSTM + FA + VF": 95.0, "VA-LSTM": 97.2, "DeepGRU": 95.7,
        }),
    ), "Modality"),
}  # fmt: skip


def figures() -> dict[tuple[str, str, str], float]:
    """The published figure of each (experiment, method, metric) that this project runs."""
    return {
        (experiment, METHODS[method], "accuracy"): value
        for table in TABLES.values()
        for section in table.sections
        for method, values in section.rows.items()
        for experiment, value in zip(section.experiments, values, strict=True)
        if method in METHODS and value is not None
    }
