"""The experiments that the notebooks run and `gesturebook verify` repeats, by name."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple
from weakref import WeakSet

from sklearn.model_selection import (
    GroupKFold,
    GroupShuffleSplit,
    LeaveOneGroupOut,
    StratifiedKFold,
)

from gesturebook.common.names import check_known
from gesturebook.datasets.base import Dataset
from gesturebook.datasets.sbu import TEST_PAIRS
from gesturebook.datasets.utkinect_streams import uncut
from gesturebook.evaluation.embedding import path_details
from gesturebook.evaluation.experiment import Experiment
from gesturebook.evaluation.protocols import (
    ExamplesPerClass,
    FixedFolds,
    HalfOfEachClass,
    LeaveClipsOut,
)
from gesturebook.evaluation.streams import stream_details
from gesturebook.suite import hdm05_figures

STAND_INS = {"dhg": "shrec17"}  # real data that may take a missing dataset's place


class Design(NamedTuple):
    dataset: str
    protocol: Any
    options: dict[str, Any]  # of `Experiment`
    prepare: Callable[[Dataset], Dataset] | None


def _design(dataset: str, protocol: Any, prepare: Any = None, **options: Any) -> Design:
    return Design(dataset, protocol, options, prepare)


def development_set(data: Dataset) -> Dataset:
    """SHREC'17's training set, on which settings may be chosen."""
    kept = data.clips.query("split == 'train'")
    return replace(data, X=[data.X[i] for i in kept.index], clips=kept.reset_index(drop=True))


def _few_examples(dataset: str, examples: int, **options: Any) -> dict[str, Design]:
    design = _design(dataset, ExamplesPerClass(examples), redrawn=True, **options)
    return {f"{dataset}-t{examples}": design}


_TEST = FixedFolds([["test"]])
_PEOPLE = LeaveOneGroupOut()
_TEN_FOLDS = StratifiedKFold(10, shuffle=True, random_state=0)
_DEVELOPMENT = partial(
    _design, "shrec17", GroupShuffleSplit(1, test_size=0.25, random_state=0), development_set
)
_PLANE = partial(
    _design, "hdm05", HalfOfEachClass(), groups="origin", target="shown", details=path_details
)

DESIGNS = {
    "utkinect": _design("utkinect", LeaveClipsOut(1)),
    "ntu-cs": _design("ntu", _TEST, groups="cross_subject"),
    "ntu-cv": _design("ntu", _TEST, groups="cross_view"),
    "sysu": _design("sysu", GroupShuffleSplit(30, test_size=0.5, random_state=0)),
    "shrec14": _design("shrec17", _TEST, groups="split"),
    "shrec28": _design("shrec17", _TEST, groups="split", target="label28"),
    "dhg14": _design("dhg", _PEOPLE),
    "dhg28": _design("dhg", _PEOPLE, target="label28"),
    "sbu": _design("sbu", FixedFolds(TEST_PAIRS), attention=True),
    **_few_examples("acoustic", 1, test_curve=False),
    **_few_examples("acoustic", 2),
    **_few_examples("acoustic", 4),
    **_few_examples("wii", 2),
    **_few_examples("wii", 4),
    **_few_examples("inertial", 1, stand_in=True, test_curve=False),
    **_few_examples("inertial", 2, stand_in=True, test_curve=False),
    "acoustic-t4-timed": _design("acoustic", ExamplesPerClass(4), test_curve=False),
    "shrec14-timed": _design("shrec17", _TEST, groups="split", test_curve=False),
    "hdm05-po-td": _design("hdm05", _TEN_FOLDS, groups=None, test_curve=False),
    "hdm05-po-td-nt": _design("hdm05", _TEN_FOLDS, groups=None, test_curve=False),
    "hdm05-actors": _design("hdm05", _PEOPLE, test_curve=False),
    "hdm05-labels": _design("hdm05", _PEOPLE, test_curve=False),
    "hdm05-arm-rotations": _PLANE(hdm05_figures.arm_rotations),
    "hdm05-jog-circles": _PLANE(partial(hdm05_figures.circles, gait="jog")),
    "shrec14-ablations": _DEVELOPMENT(test_curve=False),
    "shrec28-development": _DEVELOPMENT(target="label28"),
    "hdm05-ablations": _design("hdm05", _PEOPLE, test_curve=False),
    "utkinect-people": _design("utkinect", GroupKFold(5), test_curve=False),
    "shrec21": _design("shrec21", _TEST, groups="split", details=stream_details),
    "utkinect-stream": _design("utkinect", _PEOPLE, uncut, details=stream_details),
    "utkinect-stream-unknown": _design("utkinect", GroupKFold(2), uncut),
}
_MADE_HERE: WeakSet[Experiment] = WeakSet()


def design(name: str) -> Design:
    check_known([name], DESIGNS, "experiment")
    return DESIGNS[name]


def make(name: str, data: Dataset, held_out: int = 1) -> Experiment:
    """`held_out` clips are tested at a time, where the paper leaves one out."""
    dataset, protocol, options, prepare = design(name)
    if isinstance(protocol, LeaveClipsOut):
        protocol = LeaveClipsOut(held_out)
    options = {"stand_in": data.source.name != dataset} | options
    experiment = Experiment(name, prepare(data) if prepare else data, protocol, **options)
    _MADE_HERE.add(experiment)
    return experiment


def is_standard(experiment: Experiment) -> bool:
    return experiment in _MADE_HERE
