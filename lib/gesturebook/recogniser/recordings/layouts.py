"""What the folders above each take, and its own name, say: its label and its person."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gesturebook.common.errors import DataError, GesturebookError
from gesturebook.recogniser.recordings.formats.json_files import listed_labels
from gesturebook.recogniser.recordings.listing import is_litter
from gesturebook.recogniser.recordings.names import PERSON, RECORDING, SENSOR, plain_name
from gesturebook.recogniser.recordings.takes import Take

LABEL, WHO, TAKE, ANY = LEVELS = ("label", "person", "take", "any")
_SPLITS = {"train", "training", "test", "testing", "val", "valid", "validation", "dev"}


@dataclass(frozen=True)
class Layout:
    """The meaning of each level of folders from the root down to the takes."""

    root: Path
    levels: list[str]
    takes: list[Take]

    def said_by(self, level: str) -> list[str] | None:
        """Each take's folder at that level."""
        if level not in self.levels:
            return None
        return [_folders(self.root, take)[self.levels.index(level)] for take in self.takes]

    def label_folders(self) -> list[str]:
        """Those without a recording too."""
        pattern = "/".join("*" * (self.levels.index(LABEL) + 1))
        found = [path for path in sorted(self.root.glob(pattern)) if path.is_dir()]
        return [p.name for p in found if not any(map(is_litter, p.relative_to(self.root).parts))]

    def listed_labels(self) -> list[str] | None:
        """By Edge Impulse's lists, if they name every take."""
        listed: dict[Path, str] = {}
        for folder in {self.root, *(take.path.parent for take in self.takes)}:
            listed |= listed_labels(file) if (file := folder / "info.labels").is_file() else {}
        found = [listed[take.path] for take in self.takes if take.path in listed]
        return found if len(found) == len(self.takes) else None

    def __str__(self) -> str:
        kind = self.takes[0].kind
        last = ["<file>"] if kind == "file" else ["<take>", f"<a file for each {kind}>"]
        return "/".join([*(f"<{level}>" for level in self.levels), *last])


def parse_levels(text: str) -> list[str]:
    levels = [level.strip("<> ") for level in text.lower().strip("/").split("/") if level != "."]
    if not set(levels) <= set(LEVELS) or TAKE in levels[:-1]:
        raise GesturebookError(
            f"--layout names each level of folders as {', '.join(LEVELS)}, with any `take` last, "
            f"as in person/label/take; got {text!r}"
        )
    return levels


def find_layout(root: Path, takes: list[Take], given: list[str] | None, notes: list[str]) -> Layout:
    if not root.is_dir():
        return Layout(root, [], takes)
    depths = [len(_folders(root, take)) for take in takes]
    deep = Counter(depths)
    depth = max(deep, key=lambda d: (d > 0 and deep[d] > 1, deep[d], d))
    for take, own in zip(takes, depths, strict=True):
        if own not in (0, depth):
            raise DataError(take.path, "lies at another depth than most recordings")
        notes += [f"{take.path}: passed over, as it has no label"] * (own < depth)
    takes = [take for take, own in zip(takes, depths, strict=True) if own == depth]
    if given is None:
        return Layout(root, _guessed_levels(root, takes, notes), takes)
    levels = given if takes[0].kind == "file" else [level for level in given if level != TAKE]
    if len(levels) != depth:
        raise DataError(takes[0].path, f"does not lie as --layout {'/'.join(given)} says")
    return Layout(root, levels, takes)


def _folders(root: Path, take: Take) -> tuple[str, ...]:
    return take.path.relative_to(root).parts[:-1]


def _guessed_levels(root: Path, takes: list[Take], notes: list[str]) -> list[str]:
    """The lowest level whose names hint at nothing else has the labels, and the next the people."""
    paths = [_folders(root, take) for take in takes]
    by_level = [set(map(plain_name, names)) for names in zip(*paths, strict=True)]
    levels = [_hint(names) for names in by_level]
    initials = len(levels) > 1 and all(re.fullmatch(r"[psu]_?\d+", n) for n in by_level[-1])
    if initials:  # `p1` may be a pose, and `s1` a sign
        levels[-1] = None
    if levels and levels[-1] is None and takes[0].kind == "file" and _are_takes(takes, paths):
        levels[-1] = TAKE
    if any(
        level == ANY and "test" in " ".join(names)
        for level, names in zip(levels, by_level, strict=True)
    ):
        notes.append("the test folder is read too; give only the training folder to keep it out")
    hinted = [i for i, level in enumerate(levels) if level in (WHO, TAKE)]
    if hinted and None not in levels and not _have_labels(takes):
        levels[hinted[-1]] = None  # the classes are called so
    for meaning in (LABEL, WHO):
        if None in levels and meaning not in levels:
            levels[len(levels) - 1 - levels[::-1].index(None)] = meaning
    if None in levels:
        raise DataError(
            root, "cannot tell what its levels of folders mean; name them with --layout"
        )

    if levels[-2:] == [WHO, LABEL] and all(name.isdecimal() for name in by_level[-1]):
        notes.append("the classes are numbers; if those count takes, pass --layout label/take")
    elif initials:
        notes.append("the classes look like people; if they are, pass --layout label/person")
    elif LABEL in levels and _have_labels(takes) and not re.search(r"\d", takes[0].path.stem):
        other = "/".join(WHO if level == LABEL else ANY for level in levels)
        notes.append(f"folders give the classes; if the files' names do, pass --layout {other}")
        if levels[-1] == TAKE:
            notes.append(
                f"if a take's files are its sensors, pass --layout {'/'.join(map(str, levels))}"
            )
    return [level or ANY for level in levels]


def _hint(names: set[str]) -> str | None:
    if names <= _SPLITS:
        return ANY
    stems = {re.sub(r"_?\d+$", "", name) for name in names if name[-1:].isdecimal()}
    if len(stems) != 1 or not all(name[-1:].isdecimal() for name in names):
        return None
    if PERSON.fullmatch(stem := stems.pop()) or stem in ("p", "s", "u"):
        return WHO
    return TAKE if RECORDING.fullmatch(stem) else None


def _are_takes(takes: list[Take], paths: list[tuple[str, ...]]) -> bool:
    """Folders of one file each, that is named like a sensor, or whose own names never recur."""
    if len(set(paths)) < len(paths) or len(paths[0]) < 2:
        return False
    unique = (
        len({path[-1] for path in paths}) == len(paths) > len({path[:-1] for path in paths}) > 1
    )
    return unique or all(SENSOR.search(plain_name(take.path.stem)) for take in takes)


def _have_labels(takes: list[Take]) -> bool:
    """Whether the takes' own names could be labels: several words, each of them used again."""
    labels = Counter(map(plain_name, labels_in_names(takes)))
    return len(labels) > 1 and min(labels.values()) > 1 and not any(map(is_count, labels))


def is_count(name: str) -> bool:
    """As `3` and `take3` are."""
    return name.isdecimal() or bool(_hint({plain_name(name)}))


def labels_in_names(takes: Sequence[Take]) -> list[str]:
    """`punch.csv`, `wave.3.json` and `wave_03.csv`; but `sign1.csv` and `sign2.csv` are two."""
    names = [take.path.stem if take.kind == "file" else take.path.name for take in takes]
    stems = [re.sub(r" ?\(\d+\)$", "", name.partition(".")[0]) for name in names]
    if all("." in name for name in names):
        return stems
    for numbers in (r"^(\d+[_ -]+)+|([_ -]*\d)+$", r"[_ -]*\d+$"):
        labels = [re.sub(numbers, "", stem) or stem for stem in stems]
        counts = Counter(labels)
        all_numbered = all(label != stem for label, stem in zip(labels, stems, strict=True))
        if len(counts) > 1 and (all_numbered or min(counts.values()) > 1):
            return labels
    return stems
