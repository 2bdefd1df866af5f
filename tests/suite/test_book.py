"""What a notebook may write to the reports, and what it must keep apart."""

from dataclasses import replace

import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier

import made_up
from gesturebook.common import settings
from gesturebook.common.errors import GesturebookError
from gesturebook.datasets import catalog
from gesturebook.evaluation.runs import runner, store
from gesturebook.evaluation.runs.jobs import now
from gesturebook.models import deepgru
from gesturebook.models.deepgru_classifier import DeepGRUClassifier
from gesturebook.plots import poses
from gesturebook.suite import routing
from gesturebook.suite.book import Book
from gesturebook.suite.presets import Size
from made_up import snapshot


def notebook(preset=None, data=None, cell=None, **parameters):
    """Table 5's cells; `cell` changes the model. Gives the run and our rows of the table."""
    book = Book("table5_sbu", preset)
    data = data or book.load("sbu")
    size = book.size("sbu", data, **parameters)
    model = DeepGRUClassifier(point_dim=3, n_people=2, widths=size.widths, epochs=size.epochs)
    run = book.run(
        [book.experiment("sbu", data)], {"deepgru": model.set_params(**cell or {})}, size
    )
    book.paper_table(run)
    book.confusion(run)
    book.figure(poses.examples(data, poses=2), "examples", data)
    table = pd.read_csv(book.folder / "tables/table5_sbu.csv").query("Standing != 'published'")
    return run, table[~table["Method"].str.contains("best")].set_index("Method")


@pytest.fixture
def recorded(small_sbu):
    """The `full` run. At the end of the test, the reports must be as it left them."""
    run, _ = notebook("full")
    before = snapshot(settings.reports_folder())
    assert {"results.csv", "tables/table5_sbu.md", "figures/table5_sbu-examples.pdf"} <= {*before}
    yield run
    assert snapshot(settings.reports_folder()) == before


@pytest.mark.parametrize("with_data", [True, False])
def test_the_default_regenerates_the_same_files_without_training(recorded, monkeypatch, with_data):
    monkeypatch.setattr(runner, "train", None)
    for pattern in ("tables/*", "figures/*confusion*"):
        for file in settings.reports_folder().glob(pattern):
            file.unlink()
    run, _ = notebook(data=None if with_data else catalog.generate("sbu"))
    assert run == recorded


@pytest.mark.parametrize("preset", [None, "full"])
@pytest.mark.parametrize(
    "change", [{"epochs": 1, "folds": 1}, {"seeds": 2}, {"cell": {"epochs": 1}}]
)
def test_a_trial_is_kept_apart_and_shown_beside_the_record(recorded, preset, change):
    run, rows = notebook(preset, **change)
    assert list(rows.index) == ["DeepGRU (ours)", "DeepGRU (this trial)"]
    assert rows["Run"].iloc[0].endswith("1 seed, 3 epochs")
    assert {r.run_key for r in store.load(settings.trials_folder())} == {run[0].run_key}


@pytest.mark.parametrize("preset", [None, "smoke"])
def test_the_table_shows_the_run_that_was_just_made(recorded, preset):
    for folds in (2, 1):
        _, rows = notebook(preset, epochs=1, folds=folds)
        assert rows.loc["DeepGRU (this trial)", "Run"].startswith(f"{folds}/")


def test_generated_or_partial_data_replaces_nothing(recorded, small_sbu):
    run, rows = notebook("full", catalog.generate("sbu"), epochs=1)
    assert (run[0].standing, list(rows.index)) == ("generated", ["DeepGRU (ours)"])
    partial = replace(small_sbu, X=small_sbu.X[1:], clips=small_sbu.clips[1:])
    assert notebook("full", partial)[1].loc["DeepGRU (this trial)", "Standing"] == "subset"
    assert notebook(None, partial)[0] == recorded


def test_an_edited_recipe_is_marked_and_never_joins_the_reports(recorded, monkeypatch):
    monkeypatch.setattr(deepgru.Attention, "join", lambda _, context, last: last.repeat(1, 2))
    assert notebook()[1]["Standing"].tolist() == ["full (earlier version)"]
    monkeypatch.setenv("GESTUREBOOK_SUITE_RUN", "1")
    run, rows = notebook("full")
    assert run[0].curve["loss"] != recorded[0].curve["loss"]
    assert "DeepGRU (this trial)" in rows.index


def test_the_default_does_not_start_a_papers_missing_run(small_sbu):
    run, rows = notebook()
    assert (run, rows["Standing"].tolist()) == ([], ["not-run"])


def test_a_refresh_or_a_changed_notebook_adds_a_run_and_keeps_the_old(small_sbu, monkeypatch):
    first, _ = notebook("full")
    monkeypatch.setenv("GESTUREBOOK_REFRESH", now())
    again, _ = notebook("full")
    assert min(r.finished for r in again) > max(r.finished for r in first)
    assert notebook("full")[0] == again  # a second notebook of the same refresh shares it
    monkeypatch.delenv("GESTUREBOOK_REFRESH")
    monkeypatch.setenv("GESTUREBOOK_SUITE_RUN", "1")
    changed, rows = notebook("full", cell={"shift": 0.1})
    assert store.load(settings.reports_folder()) == changed
    assert first in store.runs(settings.reports_folder())
    assert list(rows.index) == ["DeepGRU (ours)", *["DeepGRU (earlier version)"] * 2]
    assert "shift=1" in rows["Run"].iloc[1]


def test_a_size_of_ones_own_reaches_the_methods(small_sbu):
    book = Book("mine")
    methods = {"network": DeepGRUClassifier(), "guess": DummyClassifier()}
    network, _ = book.run([book.experiment("sbu")], methods, Size(2, folds=1, widths=(4,)))
    assert (len(network.curve["loss"]), network.settings["widths"]) == (2, [4])
    with pytest.raises(GesturebookError, match="epochs, which no method has"):
        book.run([book.experiment("sbu")], {"guess": DummyClassifier()}, Size(epochs=2))


def test_an_empty_folder_gets_the_projects_records_and_keeps_its_own(tmp_path, monkeypatch):
    monkeypatch.setenv("GESTUREBOOK_REPORTS", str(tmp_path))
    run = Book("mine").recorded("sbu", "deepgru")
    store.add(tmp_path, [replace(record, seed=9) for record in run])
    assert len(Book("mine").recorded("sbu", "deepgru")) == 2 * len(run)


def test_other_settings_without_data_are_refused(recorded):
    with pytest.raises(GesturebookError, match="no record with these settings"):
        notebook(data=catalog.generate("sbu"), cell={"shift": 0})


def test_an_earlier_version_is_served_though_it_had_parameters_that_are_gone():
    now = {"class": "Dollar3"}
    earlier, current = (
        made_up.record(1, 1, 1, settings=now | {"gone": 2}, recipe={"Dollar3": version})
        for version in (0, 1)
    )
    assert routing._has_settings(earlier, now)
    assert not routing._has_settings(current, now)
