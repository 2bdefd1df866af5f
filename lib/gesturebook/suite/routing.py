"""Where a notebook's runs come from, and where they go.

Only a preset's own runs on real data are added to `reports/`. Anything else is a trial.
"""

from dataclasses import dataclass, field, replace
from typing import Any

from gesturebook.common import settings
from gesturebook.common.errors import GesturebookError
from gesturebook.evaluation.experiment import STANDINGS, Experiment
from gesturebook.evaluation.runs import recipes, records, runner, store
from gesturebook.evaluation.runs.identity import Method, settings_key
from gesturebook.evaluation.runs.jobs import Job, plan
from gesturebook.evaluation.runs.records import Record, Run
from gesturebook.suite import experiments, published
from gesturebook.suite.presets import RECORDED, Size

Task = tuple[Experiment, str, Any]  # with a method's name and its estimator
# Where these have no record, they take too long to be trained unasked.
_STANDARD_METHODS = {*published.METHOD_TITLES, *published.HYBRID_METHODS, "auto"}


@dataclass
class Outcome:
    runs: dict[tuple[str, str], Run] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # that the reader must not miss
    trial: bool = False  # whether anything differs from what the reports show
    joined: bool = False  # whether a run belongs to the reports


def _shown(names: set[str]) -> dict[tuple[str, str], Run]:
    """The runs that the reports show of these experiments."""
    return records.by_run(r for name in names for r in store.load(settings.reports_folder(), name))


def obtain(tasks: list[Task], size: Size, preset: str, trial: bool) -> Outcome:
    """Each task's records. `trial` says that the notebook has already left its preset."""
    outcome = Outcome()
    names = {experiment.name for experiment, _, _ in tasks}
    shown = _shown(names)
    if preset == RECORDED and size.is_full:
        tasks = [task for task in tasks if not _served(task, shown, outcome)]

    official: list[list[Job]] = []
    others: list[list[Job]] = []
    for experiment, method, model in tasks:
        real = not experiment.data.generated
        jobs = plan(experiment, method, model, size.folds, size.seeds, size.reduced, real)
        rival = shown.get((experiment.name, method), [])
        own = preset == "full" and real and not (trial or size.reduced)
        (official if own and _may_join(jobs, rival) else others).append(jobs)
    reports = settings.reports_folder()
    options: dict[str, Any] = {"since": settings.refresh_time(), "scheduler": settings.scheduler()}
    joined = records.by_run(runner.complete(official, reports, **options))
    # Under `smoke` and `quick` the folder is the preset's own.
    apart = runner.complete(others, settings.trials_folder(preset), also=reports, **options)
    outcome.runs |= joined | records.by_run(apart)
    leading = _shown({experiment for experiment, _ in joined})
    outranked = any(run[0].run_key != leading[key][0].run_key for key, run in joined.items())
    outcome.trial |= bool(others) or outranked
    outcome.joined = bool(joined)
    return outcome


def _served(task: Task, shown: dict[tuple[str, str], Run], outcome: Outcome) -> bool:
    """Whether the default preset is done with the task, with or without records for it."""
    experiment, method, model = task
    if not experiments.is_standard(experiment):
        return False
    key, described = (experiment.name, method), Method.of(model)
    title, run, versions = published.run_title(*key), shown.get(key), described.versions()
    edited = [name for name, v in versions.items() if name in recipes.RECIPES and type(v) is str]
    if run and _has_settings(run[0], described.settings):
        if versions.get(recipes.OWN_CODE) != run[0].recipe.get(recipes.OWN_CODE):
            return False
        if edited:
            run = [replace(record, recipe=dict.fromkeys(edited, 0)) for record in run]
            outcome.trial = True
            outcome.notes.append(
                f"EDITED: {', '.join(edited)} no longer gives its golden fit, so the recorded rows "
                "are not its results. To train it, set a parameter such as `folds`, or a preset."
            )
        outcome.runs[key] = run
        return True
    if not run and method in _STANDARD_METHODS and recipes.OWN_CODE not in versions:
        outcome.notes.append(f"{title} has no record. With its data, `--preset full` trains it.")
        return True
    if experiment.data.generated:
        raise GesturebookError(
            f"{title} has no record with these settings, and no data to train on; "
            'the preset "smoke" tries it on generated motions'
        )
    return False


def _has_settings(record: Record, settings: recipes.Settings) -> bool:
    """An earlier version may have had parameters that are gone. Those do not count."""
    recorded = record.settings
    if recipes.is_earlier(record.recipe):
        recorded = {name: value for name, value in recorded.items() if name in settings}
    return settings_key(recorded) == settings_key(settings)


def _may_join(jobs: list[Job], rival: Run) -> bool:
    """Whether a `full` run on real data may be added to the reports, beside the one they show."""
    known = jobs[0].known
    if any(str(version).startswith(recipes.EDITED) for version in known["recipe"].values()):
        return False
    if not rival or runner.recorded_run(jobs, settings.reports_folder()):
        return True
    first = rival[0]
    if recipes.is_earlier(first.recipe) or not recipes.is_built_in(first.recipe):
        return True
    same = known["recipe"] == first.recipe and (
        settings_key(known["settings"]) == settings_key(first.settings)
    )
    better_data = STANDINGS.index(known["standing"]) < STANDINGS.index(first.standing)
    # A saved notebook of the suite defines its preset; a cell changed in JupyterLab does not.
    return (same and better_data) or settings.is_suite_run()
