"""`Book`: a notebook's link to its preset, its data, the fold runner and the reports."""

import io
import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from IPython import get_ipython
from IPython.display import Image, display
from matplotlib.figure import Figure

from gesturebook.common import settings
from gesturebook.common.errors import GesturebookError, MissingDataError
from gesturebook.common.names import check_known
from gesturebook.datasets import catalog
from gesturebook.datasets.base import Dataset
from gesturebook.evaluation.experiment import Experiment
from gesturebook.evaluation.runs import records, store
from gesturebook.evaluation.runs.records import Record
from gesturebook.plots import learning, style
from gesturebook.suite import experiments as standard
from gesturebook.suite import (
    exports,
    parameters,
    published,
    results,
    routing,
    shipped,
    tables,
    versions,
)
from gesturebook.suite.display import notice, show_run, show_table
from gesturebook.suite.presets import NO_DATA, PRESETS, RECORDED, SIZES, Size, full_size

_TRIAL = "A trial: it is saved in reports/trials, and the recorded results stay as they are."
_GENERATED = "As some data is generated, the tables and figures are saved in reports/trials."


class Book:
    """Loads data, serves or trains runs, and saves tables and figures.

    Parameters
    ----------
    name : str
        Begins the names of its files.
    preset : {"recorded", "smoke", "quick", "full"}, optional
        By default `GESTUREBOOK_PRESET`, or else "recorded".
    trial : bool
        Says that a parameter was changed which `size` does not see.

    Attributes
    ----------
    trial : bool
        Once true, all that the notebook saves is kept apart from the reports.
    folder : Path
        Where it saves.
    """

    def __init__(self, name: str, preset: str | None = None, trial: bool = False) -> None:
        if shell := get_ipython():
            parameters.check_injected(shell.user_ns["In"])
        self.name = name
        self.preset = preset or os.environ.get("GESTUREBOOK_PRESET") or RECORDED
        check_known([self.preset], PRESETS, "preset")
        if self.preset == RECORDED:
            shipped.add_records(settings.reports_folder())
        self.trial = self._customised = self._off_preset = False
        if trial:
            self._begin_trial()
        style.use()

    @property
    def folder(self) -> Path:
        return (settings.trials_folder if self.trial else settings.reports_folder)(self.preset)

    @property
    def at_full_size(self) -> bool:
        return self.preset in (RECORDED, "full")

    def load(self, name: str) -> Dataset:
        """The real dataset, downloaded if need be; failing that, generated motions."""
        data = self.find(name)
        if data is None:
            source = catalog.source_named(name)
            use = "The same code runs, at a small size, on made-up motions."
            if self.preset == RECORDED:
                use = "Recorded results need no data. Whatever does, gets made-up motions."
            notice(
                f"GENERATED DATA. Missing: {source.title}. {use} Nothing from them is a result. "
                f"For the real data, {source.how_to_get}.",
                NO_DATA if self.preset == RECORDED else "generated",
            )
            return catalog.generate(name)
        if not data.complete:
            notice(
                f"{data}. This is not the paper's whole data, so results stand as `subset`.",
                "subset",
            )
        return data

    def load_or_stand_in(self, name: str, stand_in: str) -> tuple[Dataset, bool]:
        """The dataset `name`, or else other data that takes its place; and whether it is that."""
        if self.find(name) is None and (self.preset == RECORDED or self.find(stand_in)):
            source, other = catalog.source_named(name), catalog.source_named(stand_in)
            notice(
                f"STAND-IN. Missing: {source.title}. Used instead: {other.title}. "
                f"For the paper's data, {source.how_to_get}.",
                "stand-in",
            )
            return self.load(stand_in), True
        return self.load(name), False

    def find(self, name: str) -> Dataset | None:
        """The real dataset, if it is here or can be downloaded."""
        try:
            return catalog.load(name)
        except MissingDataError:
            source = catalog.source_named(name)
        if settings.offline() or not source.routes:
            return None
        from gesturebook.datasets.store.download import download

        try:
            download(source)
        except MissingDataError as error:
            print(error, file=sys.stderr)
            return None
        return catalog.load(name)

    def experiment(self, name: str, data: Dataset | None = None, held_out: int = 1) -> Experiment:
        """One of `suite/experiments.py`, by default on its own dataset."""
        return standard.make(name, data or self.load(standard.design(name).dataset), held_out)

    def size(self, study: str, data: Dataset, **overrides: int | None) -> Size:
        """The preset's size for a study, with those overrides that are not None."""
        changes: dict[str, Any] = {k: v for k, v in overrides.items() if v is not None}
        for name, value in changes.items():
            if type(value) is not int or value < 1:
                raise GesturebookError(f"{name} must be a whole number from 1 up, not {value!r}")
        self._customised |= bool(changes)
        full = full_size(study)
        size = replace(full if self.at_full_size else SIZES[study][self.preset], **changes)
        if data.generated and not (self.preset == RECORDED and size == full):
            size = replace(SIZES[study]["smoke"], **changes)
        if changes and size != full:
            self._begin_trial()
        reduced = replace(size, folds=full.folds, seeds=full.seeds, reduced=False) != full
        return replace(size, reduced=reduced, study=study)

    def run(
        self, experiments: Sequence[Experiment], methods: Mapping[str, Any], size: Size
    ) -> list[Record]:
        """Takes from the records what they have, trains the rest, and shows the outcome."""
        models = size.applied_to(methods)
        tasks = [(e, name, model) for e in experiments for name, model in models.items()]
        outcome = routing.obtain(tasks, size, self.preset, self._off_preset)
        if outcome.trial:  # one missing dataset does not keep another's runs out of the records
            self._begin_trial(off_preset=not all(e.data.generated for e in experiments))
        for note in dict.fromkeys(outcome.notes):
            notice(note)
        run = [record for e, name, _ in tasks for record in outcome.runs.get((e.name, name), [])]
        if run:
            show_run(run, self.beside(run, [experiment.name for experiment in experiments]))
        if (self.trial or self.preset != RECORDED) and not _is_generated(run, all):
            results.write_csv(self.folder)
        if self.trial and outcome.joined:
            results.write_csv(settings.reports_folder())
        return run

    def recorded(self, experiment: str, method: str | None = None) -> list[Record]:
        """The records behind the reports' tables, whatever the preset."""
        found = store.load(settings.reports_folder(), experiment)
        if method:
            if not found:
                raise GesturebookError(f"{settings.reports_folder()} has no run of {experiment!r}")
            check_known([method], {record.method for record in found}, "recorded method")
        return [record for record in found if method in (None, record.method)]

    def beside(self, run: list[Record], experiments: Sequence[str]) -> versions.Labelled:
        return versions.beside(settings.reports_folder(), experiments, run)

    def check_learning(self, run: list[Record]) -> None:
        """Generated motions are easy: a method that does not learn them is broken."""
        for (experiment, method), folds in records.by_run(run).items():
            if folds[0].standing == "generated" and not self._customised:
                correct = pd.concat([pd.Series(record.correct) for record in folds]).mean()
                chance = 1 / len({label for record in folds for label in record.true})
                if correct < chance + (1 - chance) / 4:
                    raise AssertionError(
                        f"{method} got only {correct:.0%} on generated {experiment}"
                    )

    def paper_table(self, run: list[Record], suffix: str = "") -> None:
        """Shows and saves the paper's table with our rows, and those of `run` if it is a trial."""
        name = self._file_name(suffix)
        experiments = [e for s in published.TABLES[name].sections for e in s.experiments]
        self.table(tables.beside_paper(name, self.beside(run, experiments)), suffix)

    def table(self, table: pd.DataFrame, suffix: str = "") -> None:
        exports.save_table(table, self.folder / "tables", self._file_name(suffix))
        show_table(table)

    def learning_curves(self, run: list[Record], suffix: str = "curves") -> None:
        runs = records.by_run(record for record in run if "loss" in record.curve)
        paper = {
            _title(folds): published.figures().get((*key, "accuracy"))
            for key, folds in runs.items()
            if not _is_generated(folds)
        }
        if runs:
            titled = {_title(folds): folds for folds in runs.values()}
            self.figure(learning.learning_curves(titled, paper), suffix, run)

    def confusion(self, run: list[Record], suffix: str = "confusion", **only: str) -> None:
        """Of the records whose fields, such as `experiment`, have the values in `only`."""
        if run := [r for r in run if only.items() <= vars(r).items()]:
            self.figure(learning.confusion(run, _title(run)), suffix, run)

    def figure(
        self,
        figure: Figure,
        suffix: str = "",
        data: Dataset | list[Record] | None = None,
        caption: str = "",
    ) -> None:
        """Shows and saves a figure of this `data`. Only real data's may replace a saved one."""
        folder, name = self.folder / "figures", self._file_name(suffix)
        style.add_caption(figure, f"{caption} {_source(data)}".strip())
        if data.generated if isinstance(data, Dataset) else _is_generated(data or []):
            if self.preset == RECORDED and not self.trial and (folder / f"{name}.png").exists():
                print("Without the data, this is the saved figure.")
                return _show_image((folder / f"{name}.png").read_bytes(), figure, name)
            style.stamp(figure, "GENERATED DATA")
            folder = settings.trials_folder(self.preset) / "figures" / "generated"
        elif isinstance(data, Dataset) and not self._is_reported(data):
            folder = settings.trials_folder(self.preset) / "figures"
        exports.save_figure(figure, folder, name)
        return self.show(figure, name)

    def show(self, figure: Figure, name: str = "figure") -> None:
        """Shows a figure without saving it."""
        figure.savefig(png := io.BytesIO(), format="png", dpi=130, bbox_inches="tight")
        _show_image(png.getvalue(), figure, name)

    def _is_reported(self, data: Dataset) -> bool:
        """Whether the reports are of this data, or are about to be."""
        if data.complete and self.preset == "full":
            return True
        designs = standard.DESIGNS.items()
        names = [name for name, design in designs if design.dataset == data.source.name]
        return any(r.data_fingerprint == data.fingerprint for n in names for r in self.recorded(n))

    def _begin_trial(self, off_preset: bool = True) -> None:
        if self.at_full_size and not self.trial:
            text = _TRIAL if off_preset else _GENERATED
            display({"text/plain": text}, raw=True, metadata={"trial": True})
        self.trial = True
        self._off_preset |= off_preset

    def _file_name(self, suffix: str) -> str:
        return f"{self.name}-{suffix}" if suffix else self.name


def _is_generated(run: list[Record], of: Any = any) -> bool:
    return of(record.standing == "generated" for record in run)


def _source(data: Dataset | list[Record] | None) -> str:
    if isinstance(data, Dataset):
        return f"Data: {data.source.title} ({data.state})."
    runs = records.by_run(data or []).items()
    named = (f"{published.experiment_title(e)} ({records.standing(run)})" for (e, _), run in runs)
    return f"Runs on {'; '.join(dict.fromkeys(named))}." if data else ""


def _title(run: list[Record]) -> str:
    return f"{published.run_title(run[0].experiment, run[0].method)} ({records.standing(run)})"


def _show_image(png: bytes, figure: Figure, name: str) -> None:
    display(Image(png, width=round(110 * figure.get_figwidth()), alt=name))
