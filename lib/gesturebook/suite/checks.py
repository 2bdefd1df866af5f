"""What `gesturebook verify` prints, and the check that ends the default run."""

from collections.abc import Sequence
from importlib.util import find_spec

from gesturebook.common import settings
from gesturebook.common.errors import GesturebookError
from gesturebook.common.files import write_text
from gesturebook.common.names import check_known
from gesturebook.evaluation.runs import golden, recipes, records, store
from gesturebook.evaluation.runs.agreement import DISAGREES
from gesturebook.evaluation.runs.jobs import now
from gesturebook.suite import results, shipped, verify


def check_chosen(
    names: Sequence[str],
    methods: Sequence[str],
    folds: Sequence[int],
    seeds: Sequence[int],
    minutes: float,
    confirm: bool,
) -> bool:
    """Returns whether all that was retrained agrees. If nothing could be, that is an error."""
    shipped.add_records(folder := settings.reports_folder())
    runs = records.by_run(store.load(folder))
    check_known(names, {experiment for experiment, _ in runs}, "recorded experiment")
    runs = {key: run for key, run in runs.items() if key[0] in (names or key)}
    check_known(methods, {method for _, method in runs}, "recorded method")
    sources, reasons = verify.repeatable([r for k, r in runs.items() if k[1] in (methods or k)])
    for reason in dict.fromkeys(reasons.values()):
        print(f"Left out, as {reason}:", ", ".join(e for e in reasons if reasons[e] == reason))
    if not sources:
        raise GesturebookError("nothing was checked")
    if not (choice := verify.by_chance(sources, minutes, folds, seeds)):
        if not (slow := verify.by_chance(sources, float("inf"), folds, seeds)):
            raise GesturebookError("nothing was checked: no record has such a fold and seed")
        least = min(source.seconds for source, _ in slow) / 60
        raise GesturebookError(
            f"nothing was checked: the quickest fold needs about --minutes {least + 0.1:.1f}"
        )
    checks = _retrain(choice, sum(map(len, runs.values())))
    if names and (left := len(sources) - len({source for source, _ in choice})):
        print(f"Runs without a fold in this check: {left}. Raise --minutes, or name a --method.")
    if confirm:
        for run in verify.confirm(folder, checks):
            print(f"Confirmed as current: {run[0].experiment}, {run[0].method}")
        results.write_csv(folder)
    return _all_agree(checks)


def check_sample() -> bool:
    """Fits every recipe on generated motions, and retrains the sample that the data allows."""
    print("Training every recipe briefly on generated motions, against its golden fit", flush=True)
    moved = [recipe for recipe in recipes.RECIPES if golden.moved(recipe)]
    if moved:
        print(f"{DISAGREES}: the code of {', '.join(moved)} no longer gives the golden fit.")
    else:
        print(f"All {len(recipes.RECIPES)} run, and give their stored losses and outputs.\n")
    shown = store.load(settings.reports_folder())
    choice, missing = verify.sample(records.by_run(shown))
    if not choice:
        print("NOTHING WAS CHECKED against the records: that needs the data; see docs/data.md.")
        return not moved
    checks = _retrain(choice, len(shown))
    if missing:
        print(f"Not checked, for want of data or of a quick fold: {', '.join(missing)}.")
    return _all_agree(checks) and not moved


def _retrain(choice: verify.Choice, recorded: int) -> list[verify.Check]:
    print(f"Retraining {len(choice):,} of {recorded:,} recorded folds, at full length", flush=True)
    checks = list(verify.retrain(choice, settings.scheduler()))
    table = verify.table(checks)
    print(table.to_string(index=False))
    text = table.assign(checked=now()).to_csv(index=False, lineterminator="\n")
    write_text(settings.reports_folder() / "checked.csv", text)
    if (site := settings.reports_folder() / "html").is_dir() and find_spec("nbconvert"):
        from gesturebook.suite import front_page

        front_page.write(site)
    return checks


def _all_agree(checks: list[verify.Check]) -> bool:
    wrong = sum(check.agreement.verdict == DISAGREES for check in checks)
    print(f"Folds that disagree with their records: {wrong} of {len(checks)}.")
    return not wrong
