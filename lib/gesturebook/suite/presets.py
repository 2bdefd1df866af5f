"""How much each preset runs. docs/deviations.md says where `full`'s epochs come from."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any

from gesturebook.common.errors import GesturebookError
from gesturebook.common.names import check_known

RECORDED = "recorded"  # the default: `full`, from the records
NO_DATA = "no data"  # among a notebook's standings, where it shows records without their dataset
PRESETS = (RECORDED, "smoke", "quick", "full")
_NARROW, _QUARTER = (48, 32), (128, 128, 64, 64, 32)


@dataclass(frozen=True)
class Size:
    """How much to run. `Book.size` gives a preset's, from which a notebook makes its methods.

    In a size of your own, `epochs`, `widths` and `stride` are set on each method that has them.

    Parameters
    ----------
    epochs : int
    folds : int, optional
        The first so many; by default all.
    seeds : int
    widths : tuple of int
    held_out : int
        Clips a fold, where the paper leaves one out.
    stride : int
        Training sees every so-manyth frame.
    reduced : bool
        Whether each fold is less than in a full run.
    """

    epochs: int = 0
    folds: int | None = None
    seeds: int = 1
    widths: tuple[int, ...] = (512, 512, 256, 256, 128)
    held_out: int = 1
    stride: int = 1
    reduced: bool = True
    study: str | None = field(default=None, compare=False, repr=False)  # its key in SIZES

    @property
    def is_full(self) -> bool:
        return self.study is not None and self == full_size(self.study)

    def applied_to(self, methods: Mapping[str, Any]) -> dict[str, Any]:
        models = dict(methods)
        for setting in () if self.study else ("epochs", "widths", "stride"):
            if (value := getattr(self, setting)) != getattr(Size, setting):
                takers = {name: _parameters(model, setting) for name, model in models.items()}
                if not any(takers.values()):
                    raise GesturebookError(f"the size sets {setting}, which no method has")
                for name in filter(takers.get, takers):
                    models[name] = deepcopy(models[name])
                    models[name].set_params(**dict.fromkeys(takers[name], value))
        return models


def _parameters(model: Any, setting: str) -> list[str]:
    """That setting of the estimator, and of those within it."""
    names = model.get_params() if hasattr(model, "get_params") else ()
    return [name for name in names if name.rpartition("__")[2] == setting]


def full_size(study: str) -> Size:
    check_known([study], SIZES, "study")
    return replace(SIZES[study]["full"], reduced=False)


def _sizes(smoke: Size, quick: Size, full: Size) -> dict[str, Size]:
    return {"smoke": smoke, "quick": quick, "full": full}


SIZES = {
    "utkinect": _sizes(
        Size(40, folds=2, held_out=20, widths=_NARROW), Size(50, folds=2, held_out=40), Size(100)
    ),
    "shrec17": _sizes(Size(50, widths=_NARROW), Size(8), Size(60, seeds=3)),
    "sbu": _sizes(Size(25, folds=2, widths=_NARROW), Size(40, folds=2), Size(600)),
    # For looking at attention where Figure 2 has no records: one short training.
    "attention": _sizes(
        Size(25, folds=1, widths=_NARROW),
        Size(20, folds=1, widths=_QUARTER),
        Size(60, folds=1, widths=_QUARTER),
    ),
    "ntu": _sizes(Size(30, widths=_NARROW), Size(1), Size(50)),
    "sysu": _sizes(Size(50, folds=2, widths=_NARROW), Size(10, folds=2), Size(500)),
    "dhg": _sizes(Size(50, folds=1, widths=_NARROW), Size(3, folds=1), Size(60)),
    # Here a seed also draws the examples. An epoch is one step, as they all fit in a batch.
    "acoustic": _sizes(Size(30, folds=1, widths=_NARROW), Size(60, folds=2), Size(500)),
    "acoustic-timed": _sizes(
        Size(2, folds=1, widths=_NARROW), Size(2, folds=1), Size(500, folds=1)
    ),
    "motion-sensor": _sizes(Size(30, folds=1, widths=_NARROW), Size(20, folds=1), Size(500)),
    "templates": _sizes(Size(folds=2), Size(seeds=2), Size(seeds=10)),
    # The default recogniser's own length, or for smoke the least it will do.
    "auto": _sizes(Size(2, folds=1), Size(45, folds=2), Size(45, seeds=3)),
    "auto-utkinect": _sizes(
        Size(2, folds=1, held_out=20), Size(45, folds=2, held_out=40), Size(45)
    ),
    "auto-dhg": _sizes(Size(2, folds=1), Size(45, folds=1), Size(45)),
    # The plain baseline's longer budget; the shorter is half of it.
    "plain": _sizes(Size(2, widths=_NARROW), Size(2), Size(30)),
    "ablations": _sizes(
        Size(2, widths=_NARROW, stride=4),
        Size(10, widths=_QUARTER, stride=4),
        Size(60, seeds=3, widths=_QUARTER, stride=4),
    ),
    "development": _sizes(Size(4, widths=_NARROW), Size(8, widths=_QUARTER), Size(240)),
    "ablations-exchange": _sizes(
        Size(2, folds=1, widths=_NARROW),
        Size(20, folds=1, widths=_QUARTER),
        Size(100, seeds=3, widths=_QUARTER),
    ),
    "ablations-hdm05": _sizes(
        Size(1, folds=1, widths=(64, 32), stride=8),
        Size(2, folds=1, widths=(1000, 500), stride=8),
        Size(120, seeds=3, widths=(1000, 500), stride=8),
    ),
    "streams": _sizes(Size(folds=1), Size(folds=2), Size(seeds=3)),
    "streams-once": _sizes(Size(folds=1), Size(folds=2), Size()),
    "hdm05": _sizes(
        Size(8, folds=2, widths=(64, 32), stride=8),
        Size(4, folds=2, widths=(1000, 500), stride=8),
        Size(60, widths=(1000, 500), stride=4),
    ),
    "hdm05-labels": _sizes(
        Size(8, folds=2, widths=(64, 32), stride=8),
        Size(4, folds=2, widths=(1000, 500), stride=8),
        Size(10, widths=(1000, 500), stride=4),
    ),
    "hdm05-embedding": _sizes(
        Size(8, widths=(64, 32, 2), stride=4),
        Size(20, widths=(1000, 500, 100, 2), stride=8),
        Size(150, widths=(1000, 500, 100, 2), stride=4),
    ),
}
