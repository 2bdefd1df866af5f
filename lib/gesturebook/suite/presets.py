"""How much each preset runs. `full` is fixed beforehand; nothing here is chosen on test data."""

from dataclasses import dataclass

PRESETS = ("smoke", "quick", "full")
_NARROW = (48, 32)


@dataclass(frozen=True)
class Size:
    epochs: int
    folds: int | None = None  # the first so many; None for all
    seeds: int = 1
    widths: tuple[int, ...] = (512, 512, 256, 256, 128)
    held_out: int = 1  # clips a fold, where the paper leaves one out
    reduced: bool = True  # whether each fold is less than in `full`


def _sizes(smoke: Size, quick: Size, full: Size) -> dict[str, Size]:
    return {"smoke": smoke, "quick": quick, "full": full}


SIZES = {
    "utkinect": _sizes(
        Size(40, folds=2, held_out=20, widths=_NARROW), Size(50, folds=2, held_out=40), Size(100)
    ),
    "shrec17": _sizes(Size(50, widths=_NARROW), Size(10), Size(60)),
    "sbu": _sizes(Size(25, folds=2, widths=_NARROW), Size(40, folds=2), Size(150)),
}
