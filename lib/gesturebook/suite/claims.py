"""What the two papers claim, and the verdict that the run records give on each claim."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd
import torch

from gesturebook.common.runtime import seeded
from gesturebook.evaluation import statistics
from gesturebook.evaluation.runs import records
from gesturebook.evaluation.runs.records import Record
from gesturebook.models.ablated import ablated_network
from gesturebook.models.deepgru import DeepGRU
from gesturebook.suite import gains, published
from gesturebook.suite.gains import Comparison, Key, Runs
from gesturebook.suite.published import FAILS, HOLDS, UNTESTED

TOLERANCE, LEAST_GAIN = 1.5, 1.0  # points
RULES = (
    f"An accuracy holds if the paper's method, run in full, comes within {TOLERANCE} points of it "
    "or passes it. Each gets two verdicts: for the model that training returns, and as DeepGRU's "
    "released code scores, by each fold's best epoch on its own test clips. That flatters small "
    "folds most: a fold of one clip need only be right once. The hybrid MLP's authors released no "
    "code. `docs/deviations.md` discusses the shortfalls.\n\n"
    "A gain holds if its paired 95% interval lies above 0, and does not hold if that lies under "
    f"{LEAST_GAIN:g} point. A verdict needs the paper's network and all of a dataset; a narrow "
    f"network or a subset gives only evidence. {gains.HOW}\n\n"
    "Jackknife's setting on the acoustic set was picked, of six, because it matched the published "
    "figures, so that agreement confirms nothing."
)


class Verdict(NamedTuple):
    claim: str
    verdict: str
    evidence: str
    as_scored: str = ""  # the verdict at each fold's best test epoch


def verdicts(all_records: list[Record]) -> pd.DataFrame:
    runs = records.by_run(all_records)
    papers = {"DeepGRU": _deepgru(runs), "Hybrid MLP": _hybrid_mlp(runs)}
    rows = [
        (paper, v.claim, v.verdict, v.as_scored, v.evidence, notebook)
        for paper, claims in papers.items()
        for notebook, v in claims
    ]
    rows.sort(key=lambda row: (row[0], (HOLDS, FAILS, UNTESTED).index(row[2]), row[4] == "Not run"))
    columns = ["Paper", "Claim", "Verdict", "As the authors' code scores", "Evidence", "Notebook"]
    return pd.DataFrame(rows, columns=columns)


def _deepgru(runs: Runs) -> Iterator[tuple[str, Verdict]]:
    for experiment, method, _ in published.figures():
        if method == "deepgru":
            yield published.notebook_of(experiment), accuracy_claim(runs, (experiment, method))
    claim = "With four examples a class it beats Jackknife on the acoustic set"
    yield "table6_few_shot", gain_claim(runs, claim, gains.OVER_JACKKNIFE[4])
    for claim, method in {
        "Attention with its auxiliary GRU adds to the last state": "last-state",
        "The auxiliary GRU adds to attention": "no-auxiliary",
        "Halving the widths with depth raises accuracy": "even-widths",
    }.items():
        change = Comparison(("shrec14-ablations", method), ("shrec14-ablations", "reference"))
        gain = change.gain(runs)
        evidence = f"Without it, a narrow network gains {gain} points on development data"
        yield "ablations", Verdict(claim, UNTESTED, evidence if gain else "Not run")
    yield "figure1_architecture", _size()
    yield "deepgru_walkthrough", _padding()
    yield "table7_timings", _cpu_minutes(runs)
    yield "table7_timings", Verdict("The times of Table 7", UNTESTED, "They are for other hardware")
    yield (
        "figure2_attention",
        Verdict("Attention falls on the telling frames", UNTESTED, "The paper judges by eye"),
    )


def _hybrid_mlp(runs: Runs) -> Iterator[tuple[str, Verdict]]:
    yield "table1_hdm05", accuracy_claim(runs, ("hdm05-po-td", "hybrid-0.5"))
    for claim, comparison in {
        "The MLP beats the ELM on frames": gains.OVER_ELM,
        "The MLP beats the SVM on frames": gains.OVER_SVM,
        "The trajectory feature helps on frames": gains.TRAJECTORY_ON_FRAMES,
        "λ = 0.1 beats the plain MLP on frames": gains.OVER_PLAIN_MLP,
    }.items():
        yield "table1_hdm05", gain_claim(runs, claim, comparison)
    claim = "The trajectory feature adds nothing on clips"
    opposite = gain_claim(runs, claim, gains.TRAJECTORY_ON_CLIPS)
    yield (
        "table1_hdm05",
        opposite._replace(verdict={HOLDS: FAILS, FAILS: HOLDS}.get(opposite.verdict, UNTESTED)),
    )
    claim = "An autoencoder separates arm rotations, and PCA does not"
    yield "figure3_arm_rotations", _by_eye(runs, claim, "hdm05-arm-rotations")
    claim = "With the trajectory, an autoencoder parts left and right circles"
    yield "figure4_jog_circles", _by_eye(runs, claim, "hdm05-jog-circles")


def _by_eye(runs: Runs, claim: str, experiment: str) -> Verdict:
    both = [runs.get((experiment, f"{method}-po-td-nt"), []) for method in ("autoencoder", "pca")]
    if not all(run and records.standing(run) == "full" for run in both):
        return Verdict(claim, UNTESTED, "It needs all of HDM05, and the paper judges by eye")
    deep, pca = (statistics.figures(run)["separation"].value for run in both)
    evidence = (
        f"The paper judges by eye. With NT, the separation is {deep:.1f} against PCA's {pca:.1f}"
    )
    return Verdict(claim, UNTESTED, evidence)


def accuracy_claim(runs: Runs, key: Key) -> Verdict:
    paper = published.figures()[*key, "accuracy"]
    claim = f"{paper:g}% on {published.EXPERIMENTS[key[0]]}"
    has_code = key[1] == "deepgru"
    if key not in runs:
        return Verdict(claim, UNTESTED, "Not run", UNTESTED * has_code)
    run, standing = runs[key], records.standing(runs[key])
    figures = statistics.figures(run)
    returned, best = figures["accuracy"], figures.get("best_test_epoch_accuracy")

    def judge(estimate: statistics.Estimate | None) -> str:
        if not estimate or standing != "full":
            return UNTESTED
        return HOLDS if estimate.value >= paper - TOLERANCE else FAILS

    evidence = [f"{returned.value:.1f}"]
    if len(seeds := sorted({record.seed for record in run})) > 1:
        by_seed = (statistics.figures([r for r in run if r.seed == seed]) for seed in seeds)
        evidence.append("by seed " + ", ".join(f"{f['accuracy'].value:.1f}" for f in by_seed))
    if has_code:
        evidence.append(f"best test epoch {f'{best.value:.1f}' if best else 'not recorded'}")
    return Verdict(claim, judge(returned), "; ".join([*evidence, standing]), judge(best) * has_code)


def gain_claim(runs: Runs, claim: str, comparison: Comparison) -> Verdict:
    if not (gain := comparison.gain(runs)):
        return Verdict(claim, UNTESTED, "Not run")
    evidence = f"{gain.mean:.1f} against {gain.reference_mean:.1f}: {gain} points; {gain.standing}"
    if gain.standing != "full":
        return Verdict(claim, UNTESTED, evidence)
    if gain.low <= 0 and gain.high >= LEAST_GAIN:
        return Verdict(claim, UNTESTED, f"{evidence}; the interval is too wide")
    return Verdict(claim, HOLDS if gain.low > 0 else FAILS, evidence)


def _size() -> Verdict:
    with torch.device("meta"):
        count = sum(p.numel() for p in DeepGRU(45, 8).parameters())
    verdict = HOLDS if round(count / 1e6) == 4 else FAILS
    return Verdict("It has about 4 million parameters", verdict, f"{count:,} for SBU")


@torch.no_grad()
def _padding() -> Verdict:
    def unmoved(masked: bool) -> bool:
        with seeded(0):
            network = ablated_network(3, 2, (8,), "paper" if masked else "unmasked").eval()
            x = torch.cat([torch.randn(1, 5, 3), torch.zeros(1, 20, 3)], 1)
        return network(x, [5]).allclose(network(x[:, :5], [5]), atol=1e-6)

    words = {True: "leaves the logits alone", False: "moves the logits"}
    released, ours = unmoved(False), unmoved(True)
    evidence = f"Unmasked, as in the authors' code, padding {words[released]}; "
    evidence += f"masked, as here, it {words[ours]}"
    return Verdict("Attention ignores zero padding", HOLDS if released else FAILS, evidence)


def _cpu_minutes(runs: Runs) -> Verdict:
    claim = "A small dataset trains on a CPU in under ten minutes"
    if not (run := runs.get(("acoustic-t4-timed", "deepgru"))):
        return Verdict(claim, UNTESTED, "Not run")
    minutes = statistics.training_seconds(run) / 60
    evidence = f"{minutes:.1f} minutes for one person of the acoustic set at T = 4; "
    evidence += f"threads: {run[0].hardware['threads']}"
    return Verdict(claim, HOLDS if minutes < 10 else FAILS, evidence)
