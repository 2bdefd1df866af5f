"""How much each preset runs. docs/deviations.md says where `full`'s epochs come from."""

from dataclasses import dataclass

PRESETS = ("smoke", "quick", "full")
_NARROW, _QUARTER = (48, 32), (128, 128, 64, 64, 32)


@dataclass(frozen=True)
class Size:
    epochs: int = 0
    folds: int | None = None  # the first so many; None for all
    seeds: int = 1
    widths: tuple[int, ...] = (512, 512, 256, 256, 128)
    held_out: int = 1  # clips a fold, where the paper leaves one out
    stride: int = 1  # training sees every so-manyth frame
    reduced: bool = True  # whether each fold is less than in `full`


def _sizes(smoke: Size, quick: Size, full: Size) -> dict[str, Size]:
    return {"smoke": smoke, "quick": quick, "full": full}


SIZES = {
    "utkinect": _sizes(
        Size(40, folds=2, held_out=20, widths=_NARROW), Size(50, folds=2, held_out=40), Size(100)
    ),
    "shrec17": _sizes(Size(130, widths=_NARROW), Size(8), Size(240, seeds=2)),
    "sbu": _sizes(Size(25, folds=2, widths=_NARROW), Size(40, folds=2), Size(600)),
    "ntu": _sizes(Size(30, widths=_NARROW), Size(1), Size(50)),
    "sysu": _sizes(Size(50, folds=2, widths=_NARROW), Size(10, folds=2), Size(500)),
    "dhg": _sizes(Size(140, folds=1, widths=_NARROW), Size(3, folds=1), Size(240)),
    # Here a seed also draws the examples. An epoch is one step, as they all fit in a batch.
    "acoustic": _sizes(Size(30, folds=1, widths=_NARROW), Size(60, folds=2), Size(500)),
    "motion-sensor": _sizes(Size(30, folds=1, widths=_NARROW), Size(20, folds=1), Size(500)),
    "templates": _sizes(Size(folds=2), Size(seeds=2), Size(seeds=10)),
    # The default recogniser's own length, or for smoke the least it will do.
    "auto": _sizes(Size(2, folds=1), Size(45, folds=2), Size(45, seeds=3)),
    "auto-utkinect": _sizes(
        Size(2, folds=1, held_out=20), Size(45, folds=2, held_out=40), Size(45)
    ),
    "auto-dhg": _sizes(Size(2, folds=1), Size(45, folds=1), Size(45)),
    # The plain baseline's budget: at least ten times as long as `auto` trains.
    "plain": _sizes(Size(1, widths=_NARROW), Size(1), Size(15)),
    "ablations": _sizes(
        Size(2, widths=_NARROW, stride=4),
        Size(10, widths=_QUARTER, stride=4),
        Size(120, seeds=3, widths=_QUARTER, stride=4),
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
        Size(10, seeds=3, widths=(1000, 500), stride=8),
    ),
    "streams": _sizes(Size(folds=1), Size(folds=2), Size(seeds=3)),
    "hdm05": _sizes(
        Size(8, folds=2, widths=(64, 32), stride=8),
        Size(4, folds=2, widths=(1000, 500), stride=8),
        Size(10, widths=(1000, 500), stride=4),
    ),
    "hdm05-embedding": _sizes(
        Size(8, widths=(64, 32, 2), stride=4),
        Size(20, widths=(1000, 500, 100, 2), stride=8),
        Size(30, widths=(1000, 500, 100, 2), stride=4),
    ),
}
