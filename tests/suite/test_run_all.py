import re
import shutil
import sys

import nbformat
import pandas as pd
import pytest
from nbformat import v4

import formats
from gesturebook.common.errors import GesturebookError
from gesturebook.common.settings import CHECKOUT
from gesturebook.recogniser.recordings.example import write_example_folder
from gesturebook.suite import execute, parameters
from made_up import call, snapshot

NOTEBOOKS = execute.find_notebooks([])


def gesturebook(*arguments):
    return call(sys.executable, "-m", "gesturebook", *arguments)


@pytest.fixture
def run_all(tmp_path, monkeypatch):
    """Calls run_all.sh from a folder with a space in its name."""
    (home := tmp_path / "some where").mkdir()
    monkeypatch.setenv("GESTUREBOOK_REPORTS", "reports")
    script = [CHECKOUT / "run_all.sh", "--python", sys.executable, "--preset", "smoke"]
    return lambda *arguments: (call(*script, *arguments, cwd=home), home / "reports" / "smoke")


def test_help_imports_no_heavy_library():
    imported = call(sys.executable, "-X", "importtime", "-m", "gesturebook", "--help")
    assert "data" in imported.stdout
    assert not re.search(r"\| +(torch|pandas|sklearn)$", imported.stderr, re.M)


def test_jupyters_checkpoints_are_not_run(tmp_path, monkeypatch):
    monkeypatch.setattr(execute.settings, "CHECKOUT", tmp_path)
    for name in ("overview", ".ipynb_checkpoints/overview-checkpoint", "beyond/mine"):
        (path := tmp_path / "notebooks" / f"{name}.ipynb").parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    assert [path.stem for path in execute.find_notebooks([])] == ["mine", "overview"]


def test_the_data_commands(tmp_path, data_folder):
    added = gesturebook("data", "add", formats.write_zip(tmp_path / "x.zip", formats.sbu()))
    assert "4 of 282 clips" in added.stdout
    listing = gesturebook("data").stdout
    assert re.search(r"sbu +partial", listing)
    assert re.search(r"utkinect +missing.*\n.*data download utkinect", listing)
    refused = gesturebook("data", "download", "sbuu")
    assert refused.returncode == 1
    assert refused.stderr.startswith("error: unknown dataset 'sbuu'")


def test_a_failed_notebook_stops_nothing_but_fails_the_run(tmp_path, data_folder, run_all):
    nbformat.write(v4.new_notebook(cells=[v4.new_code_cell("1 / 0")]), tmp_path / "broken.ipynb")
    done, reports = run_all(
        tmp_path / "broken.ipynb", "table5_sbu", "-p", "epochs=2", "-p", "folds=1"
    )
    assert done.returncode == 1
    assert re.search(r"broken +- +\d+ s +FAILED\ntable5_sbu +generated +\d+ s +ok", done.stdout)
    assert "ZeroDivisionError" in done.stdout

    page = (reports / "html" / "table5_sbu.html").read_text()
    assert "GENERATED DATA" in page
    assert "<math" in page
    index = (reports / "html" / "index.html").read_text()
    assert '<a href="table5_sbu.html">DeepGRU, Table 5: SBU Kinect Interaction</a>' in index
    assert not re.search(r"<script |<link|src=\"(?!data:)|url\(", page)
    assert not [
        *reports.rglob("*.jsonl"),
        *reports.glob("results.csv"),
        *reports.glob("figures/*.png"),
    ]
    assert pd.read_csv(reports / "tables" / "table5_sbu.csv")["Standing"].iloc[-1] == "not-run"


def manuals_examples(tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", (CHECKOUT / "docs/extending.md").read_text(), re.S)
    for number, code in enumerate(blocks):
        nbformat.write(
            v4.new_notebook(cells=[v4.new_code_cell(code)]), tmp_path / f"{number}.ipynb"
        )
    return sorted(tmp_path.glob("*.ipynb"))


def test_the_manuals_example_of_a_new_estimator(tmp_path, data_folder, run_all):
    done, reports = run_all(manuals_examples(tmp_path)[1])
    assert done.returncode == 0, done.stdout + done.stderr
    assert pd.read_csv(reports / "tables/my_study.csv")["Standing"].tolist() == ["generated"]


def test_the_manuals_comparison_of_a_network_with_the_recorded_deepgru(tmp_path, real, reports):
    real("sbu")
    before, example = snapshot(reports), manuals_examples(tmp_path)[0]
    example.write_text(re.sub(r"epochs=\d+", "epochs=2", example.read_text()))
    done = gesturebook("run", example)
    assert done.returncode == 0, done.stdout + done.stderr
    (gain,) = pd.read_csv(reports / "trials/tables/my_network.csv").to_dict("records")
    assert (gain["p"], gain["Seeds"]) == ("< 0.001", 1)  # two epochs are no match
    assert pd.read_csv(reports / "trials/tables/my_network-classes.csv")["Clips"].sum() == 282
    assert snapshot(reports) == before


def test_the_default_regenerates_deleted_reports_without_data_and_names_the_page(
    reports, monkeypatch
):
    monkeypatch.delenv("LOKY_MAX_CPU_COUNT")
    before = snapshot(reports)
    for path in (*reports.glob("tables/table5*"), reports / "results.csv", reports / "README.md"):
        path.unlink()
    done = gesturebook("run", "table5_sbu", "overview", "figure2_attention")
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.endswith(f"Open {reports / 'html/index.html'}\n")
    after = snapshot(reports)
    assert [name for name in before | after if before.get(name) != after.get(name)] == []


def test_full_without_data_and_a_changed_parameter_replace_no_report(tmp_path, reports):
    before = snapshot(reports)
    for name, options in {
        "ablations": ["--preset", "full", "-p", "epochs=1"],
        "figure1_architecture": ["-p", "n_classes=3"],
    }.items():
        done = gesturebook("run", name, *options)
        assert done.stdout.endswith(f"Open {reports / 'trials/html' / name}.html\n"), done.stderr
    assert snapshot(reports) == before


@pytest.mark.parametrize("parameter", ["dataset=ntu", "folder={}"])
def test_attention_on_other_data(tmp_path, run_all, parameter):
    write_example_folder(tmp_path / "own")
    done, reports = run_all("figure2_attention", "-p", parameter.format(tmp_path / "own"))
    assert done.returncode == 0, done.stdout + done.stderr
    traces = "the channels that vary most" in (reports / "html/attention_player.html").read_text()
    assert traces == parameter.startswith("folder")


def test_real_data_goes_from_files_to_reports(real, run_all):
    real("sbu")
    done, reports = run_all("table5_sbu", "figure2_attention", "-p", "epochs=8")
    assert done.returncode == 0, done.stdout + done.stderr
    row = pd.read_csv(reports / "results.csv").query("experiment == 'sbu'").iloc[0]
    assert (row["standing"], row["folds_done"], row["folds_total"]) == ("reduced", 2, 5)
    assert row["value"] > 25  # twice chance
    written = {path.name for path in reports.rglob("*")}
    assert {f"table5_sbu.{kind}" for kind in ("csv", "md", "tex", "html")} <= written
    assert {"figure2_attention.png", "figure2_attention.pdf"} <= written
    assert len(list(reports.rglob("*.jsonl"))) == 1  # the figure shares the table's run


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-p", "epoch=3"], "unknown parameter 'epoch'; did you mean 'epochs'"),
        (["table5_sub"], "did you mean 'table5_sbu'"),
        (["--preset", "fast"], "unknown preset"),
    ],
)
def test_a_mistyped_name_is_an_error(run_all, arguments, message):
    done, _ = run_all(*arguments)
    assert done.returncode == 1
    assert message in done.stderr


def test_a_mistyped_parameter_is_an_error_in_plain_papermill(tmp_path):
    notebook = CHECKOUT / "notebooks/deepgru/figure1_architecture.ipynb"
    done = call(
        sys.executable, "-m", "papermill", notebook, tmp_path / "o.ipynb", "-p", "n_class", 3
    )
    assert done.returncode == 1
    assert "did you mean 'n_classes'" in done.stderr


def test_declared_parameters_pass():
    parameters.check_injected(["a = 1\nb = 2", "# Parameters\nb = 3", "c = 4"])
    with pytest.raises(GesturebookError, match="'c'"):
        parameters.check_injected(["a = 1", "# Parameters\nc = 3"])
    with pytest.raises(GesturebookError, match="True or False"):
        parameters.check_injected(["flag = True", "# Parameters\nflag = 'false'"])


def test_nbval_fails_when_the_records_no_longer_give_a_notebooks_table(tmp_path, reports):
    shutil.copy(CHECKOUT / "notebooks/deepgru/table1_utkinect.ipynb", tmp_path)
    for path in reports.glob("records/utkinect/auto-*.jsonl"):
        path.write_text(
            path.read_text().replace('"predicted":["carry"]', '"predicted":["walk"]', 1)
        )
    done = call(sys.executable, "-m", "pytest", "--nbval-lax", "--nbval-current-env", cwd=tmp_path)
    assert re.search(r"\b1 failed, \d+ passed", done.stdout)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_committed_notebooks_give_nbval_something_to_compare(path):
    notebook = nbformat.read(path, 4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    checked = [cell for cell in code if "nbval-check-output" in cell.metadata.get("tags", ())]
    assert checked
    assert all(cell.outputs for cell in checked)
    tables = [cell for cell in code if re.search(r"book\.(paper_)?table\(", cell.source)]
    assert all(cell in checked for cell in tables)
    assert all(cell.execution_count for cell in code)
    assert "widgets" not in notebook.metadata
    assert str(CHECKOUT) not in path.read_text()
