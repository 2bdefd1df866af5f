import re

import pandas as pd
import pytest
from scipy.stats import binomtest

from gesturebook.common import settings
from gesturebook.evaluation import statistics
from gesturebook.suite import results, tables, versions
from gesturebook.suite.exports import save_table
from gesturebook.suite.versions import OURS
from made_up import record


@pytest.mark.parametrize(("right", "n"), [(0, 5), (47, 55), (199, 199)])
def test_the_interval_is_wilsons(right, n):
    low, high = binomtest(right, n).proportion_ci(method="wilson")
    assert statistics.wilson(right / n, n)[1:] == pytest.approx((100 * low, 100 * high))


def test_folds_weigh_the_same_and_more_seeds_do_not_narrow_the_interval():
    run = [record(1, 10, 10), record(2, 20, 40)]
    once = results.summarise(run).iloc[0]
    twice = results.summarise([*run, record(1, 10, 10, seed=1), record(2, 20, 40, seed=1)]).iloc[0]
    assert (once["value"], once["paper"], twice["seeds"]) == (75, 95.7, 2)
    assert once["low"] == twice["low"]


def test_the_interval_holds_seeds_that_disagree():
    run = [record(1, n, 1000, folds_total=1, seed=seed) for seed, n in enumerate((792, 892, 850))]
    _, low, high = statistics.figures(run)["accuracy"]
    assert low < 79.2 < 89.2 < high <= 100


@pytest.mark.parametrize("n", [1, 50])
def test_the_best_epoch_is_each_folds_own(n):
    figures = statistics.figures([record(1, 0, n, [n, 0]), record(2, 0, n, [0, n])])
    assert (figures["accuracy"].value, figures["best_test_epoch_accuracy"].value) == (0, 100)


def test_our_row_follows_the_papers_and_generated_data_fills_no_cell(tmp_path):
    table = tables.beside_paper("table5_sbu", {OURS: [record(1, 47, 55)]})
    assert table.iloc[-2].tolist() == ["Pose", "DeepGRU", "95.7", "", "published", ""]
    ours = ["Pose", "DeepGRU (ours)", "85.5", "73.8–92.4", "reduced", "1/2 folds, 1 seed"]
    assert table.iloc[-1].tolist() == ours
    made_up = versions.beside(tmp_path, ["sbu"], [record(1, 47, 55, standing="generated")])
    last = tables.beside_paper("table5_sbu", made_up).iloc[-1]
    assert (last["Accuracy"], last["Standing"]) == ("", "not-run")


def test_text_in_tables_stays_text(tmp_path):
    save_table(pd.DataFrame({"95%": ["=1+1", "$3 & a_b|<i>\\x", "-1.50"]}), tmp_path, "t")
    assert pd.read_csv(tmp_path / "t.csv")["95%"].tolist()[::2] == ["'=1+1", "-1.50"]
    assert r"\$3 & a\_b\|\<i>\\x" in (tmp_path / "t.md").read_text()
    latex = (tmp_path / "t.tex").read_text()
    assert r"\$3 \& a\_b\textbar{}\textless{}i\textgreater{}\textbackslash{}x" in latex
    assert r"95\%" in latex


def test_the_committed_results_follow_from_the_committed_records(tmp_path):
    committed = settings.CHECKOUT / "reports"
    (tmp_path / "records").symlink_to(committed / "records")
    results.write_csv(tmp_path)
    for name in ("results.csv", "runs.csv", "gains.csv"):
        assert (tmp_path / name).read_text() == (committed / name).read_text()


def test_every_gain_in_the_reports_follows_from_gains_csv():
    reports = settings.CHECKOUT / "reports"
    gains = pd.read_csv(reports / "gains.csv")
    assert (gains["mean"] - gains["reference_mean"] - gains["gain"]).abs().max() < 0.002
    text = "".join(path.read_text() for path in reports.glob("tables/*.md"))
    shown = re.findall(r"([-+][\d.]+)[ |]+\(([-+][\d.]+) to ([-+][\d.]+)\)", text)
    assert len(shown) > 20
    for figures in shown:
        assert (gains[["gain", "low", "high"]] - list(map(float, figures))).abs().max(
            axis=1
        ).min() < 0.051
