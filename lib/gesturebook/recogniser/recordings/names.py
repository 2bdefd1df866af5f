"""What the names of columns, files and folders hint at. Their content has the last word."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from gesturebook.datasets.skeletons import left_right_pairs

SECONDS_IN = {
    "s|secs?|seconds": 1.0,
    "ms|msec|millis|milliseconds": 1e-3,
    "us|μs|micros|microseconds": 1e-6,
    "ns|nanos|nanoseconds": 1e-9,
}
_UNIT = "|".join(SECONDS_IN)
_NUMBERED = r"(_?(id|no|nr|num|number|idx|index))?"

TIME = re.compile(
    rf"(\w+_)?(time|timestamp|datetime|date|epoch|elapsed)(_?(stamp|elapsed))?(_?({_UNIT}|utc))?"
)
# These may also name a measurement, as `index` does a finger and `t` a temperature.
MAYBE_CLOCK = re.compile(
    rf"(t|ts)(_({_UNIT}))?|{_UNIT}|index|idx|(frame|sample|row|seq|sequence|packet|step){_NUMBERED}"
)
NAMELESS = re.compile(r"unnamed_\d+|")  # as pandas writes and reads its index
LABELS = ("label", "gesture", "class", "sign", "target", "action", "activity")  # likeliest first
LABEL = re.compile(rf"({'|'.join(LABELS)})(_?(id|name))?")
PERSON = re.compile(rf"(subject|subj|person|user|participant|signer|actor){_NUMBERED}")
RECORDING = re.compile(
    r"(recording|rec|take|trial|rep|repetition|attempt|run|session|clip|video|file|instance"
    rf"|example|segment|series|sample|seq|sequence){_NUMBERED}|id"
)
# Of those, the ones that may instead count rows or landmarks.
MAYBE_RECORDING = re.compile(r"id|(sample|seq|sequence)(_?(no|nr|num|number|idx|index))?")
LANDMARK = re.compile(rf"(landmark|keypoint|joint|marker|bone|sensor)(_?(name|type)|{_NUMBERED})")
PART = re.compile(r"type|kind|part|hand|handedness|side")  # of the body, that a landmark is on
SENSOR = re.compile(
    r"(^|_)(acc|gyr|mag|imu|emg)(\d|_|$)|accel|gyro|magnet|gravity|orientation|raw_data"
)
REST = ("", "rest", "idle", "none", "null", "nan", "background", "-")
_RESTING = re.compile(r"rest(ing)?|idle|background|no_?gesture")

_COORDINATE = (
    re.compile(r"(?P<axis>[xyz])(?P<point>\d+|_.+)"),
    re.compile(r"(?P<point>.*?)_?(?P<axis>[xyz])"),
)
_CONFIDENCE = re.compile(
    r"(^|_)(visibility|presence|confidence|conf|score|likelihood|v|c)(?![a-z])"
)
_NOT_A_PLACE = re.compile(
    r"acc|gyr|grav|veloc|orient|quat|euler|rotation|magnet|force|torque"
    r"|(^|_)(a|g|m|w|v|q|mag|vel|rot|ang|angle|angular|omega|rate|imu|normal)\d*(_|$)"
)


@dataclass(frozen=True)
class Points:
    dim: int
    order: list[int]  # the columns, point by point
    mirror_pairs: list[tuple[int, int]] | None = None


@lru_cache(maxsize=8192)  # every file, and every frame of a stream, asks for the same ones
def plain_name(name: str) -> str:
    """`Acc X`, `acc.x` and `ACC_X` are one name."""
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFC", name).casefold()).strip("_")


def is_rest(label: object) -> bool:
    return isinstance(label, str) and bool(
        _RESTING.fullmatch(plain_name(label)) or label.casefold() in REST
    )


def _by_point(names: Sequence[str]) -> dict[str, dict[str, int]]:
    """The columns of each point that has at least an x and a y."""
    points: dict[str, dict[str, int]] = defaultdict(dict)
    for column, name in enumerate(names):
        found = _COORDINATE[0].fullmatch(name) or _COORDINATE[1].fullmatch(name)
        if found and not _NOT_A_PLACE.search(found["point"]):
            points[found["point"]][found["axis"]] = column
    return {name: axes for name, axes in points.items() if {"x", "y"} <= axes.keys()}


def coordinates(names: Sequence[str]) -> set[int]:
    """The columns that are named like `hand_x`, `handx` or `x3`, each beside its other axes."""
    return {column for axes in _by_point(names).values() for column in axes.values()}


def confidences(names: Sequence[str]) -> set[int]:
    """Columns like `hand_visibility` or `v3`, which say how sure a tracker is of a point."""
    points = {point.strip("_") for point in _by_point(names)}
    shortened = (_CONFIDENCE.subn("", name) for name in names)
    return {i for i, (rest, found) in enumerate(shortened) if found and rest.strip("_") in points}


def find_points(names: Sequence[str]) -> Points | None:
    """The points that the columns form, if all are coordinates."""
    points = _by_point(names)
    dims = {len(axes) for axes in points.values()}
    order = [axes[axis] for axes in points.values() for axis in sorted(axes)]
    if len(dims) != 1 or len(order) != len(names):
        return None
    return Points(dims.pop(), order, left_right_pairs(list(points)))


@lru_cache(maxsize=8192)
def spelling_key(name: str) -> str:
    """`Swipe Left` and `swipe_left` are one label, however their accents are encoded."""
    return "_".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def spellings(names: Sequence[str], notes: list[str]) -> dict[str, str]:
    """For each label or person, its most usual spelling."""
    usual: dict[str, str] = {}
    spelled = {}
    for name, _ in Counter(names).most_common():
        # macOS writes an accent as a character of its own.
        text = unicodedata.normalize("NFC", name.encode(errors="backslashreplace").decode())
        spelled[name] = usual.setdefault(spelling_key(text), text)
        if spelled[name] != text:
            notes.append(f"{text!r} and {spelled[name]!r} count as one name")
        if "\\x" in text:
            notes.append(f"the name {text} is not in UTF-8; save its file as 'CSV UTF-8'")
    return spelled


def some(names: Sequence[object], most: int = 8) -> str:
    """The first of them, and how many more there are."""
    more = f" and {len(names) - most} more" * (len(names) > most)
    return ", ".join(map(str, names[:most])) + more
