"""HDM05 cuts at 120 Hz, with their 130 classes merged into Cho and Chen's 65.

A frame is 33 points in metres: the root, the ends of the 30 bones, and two markers that sit on the
root's up and forward axes and so carry its orientation.
"""

import re
import sys
from collections.abc import Mapping
from itertools import product
from pathlib import Path

import numpy as np

from gesturebook.common.errors import DataError, MissingDataError
from gesturebook.common.geometry import euler
from gesturebook.datasets.amc import read_amc
from gesturebook.datasets.asf import Rig, read_asf
from gesturebook.datasets.base import LEEWAY, Clip, Route, Source, github_mirror
from gesturebook.datasets.generated import seeded, waves
from gesturebook.datasets.kinematics import Motion, forward
from gesturebook.datasets.skeletons import Skeleton, chain

CLASSES = """
    cartwheel clap clapAboveHead depositFloorR depositHighR depositLowR depositMiddleR elbowToKnee
    grabFloorR grabHighR grabLowR grabMiddleR hitRHandHead hopBothLegs hopLLeg hopRLeg
    jogLeftCircle jogOnPlace jogRightCircle jumpDown jumpingJack kickLFront kickLSide kickRFront
    kickRSide lieDownFloor punchLFront punchLSide punchRFront punchRSide rotateArmsBothBackward
    rotateArmsBothForward rotateArmsLBackward rotateArmsLForward rotateArmsRBackward
    rotateArmsRForward runOnPlace shuffle sitDownChair sitDownFloor sitDownKneelTieShoes
    sitDownTable skier sneak squat staircaseDown staircaseUp standUpKneelToStand standUpLieFloor
    standUpSitChair standUpSitFloor standUpSitTable throwBasketball throwFarR throwSitting
    throwStanding turnLeft turnRight walk walkBackwards walkLeft walkLeftCircle walkOnPlace
    walkRightCircle walkRightCrossFront
""".split()  # noqa: SIM905 (65 quoted names would be harder to read)
_SPELLING = {name.lower(): name for name in CLASSES}
# Repetitions, the limb or stance that starts, and the height of a throw make no class of their own.
_VARIATION = re.compile(
    r"([lr]handstart|start(air|floor))?\d.*|(?<=sitting)(high|low)r|(?<=standing)(high|low)r"
)

ROOT_AXES = ("root_up", "root_forward")
HEAD_HANDS_FEET = ("head", "lhand", "rhand", "lfoot", "rfoot")
_MARKER_DISTANCE, _METRES_PER_INCH = 0.1, 0.0254


def _leg(side: str, mirror: int) -> dict:
    return chain(
        "root",
        side,
        mirror,
        hipjoint=(0.08, -0.1, 0),
        femur=(0, -0.41, 0),
        tibia=(0, -0.4, 0),
        foot=(0, -0.05, 0.12),
        toes=(0, 0, 0.06),
    )


def _arm(side: str, mirror: int) -> dict:
    arm = chain(
        "thorax",
        side,
        mirror,
        clavicle=(0.19, 0.04, 0),
        humerus=(0.06, -0.28, 0),
        radius=(0, -0.19, 0),
        wrist=(0, -0.09, 0),
        hand=(0, -0.04, 0),
        fingers=(0, -0.03, 0),
    )
    return arm | chain(f"{side}wrist", side, mirror, thumb=(0, -0.03, 0.03))


_SPINE = dict.fromkeys(
    ("lowerback", "upperback", "thorax", "lowerneck", "upperneck", "head"), (0, 0.11, 0)
)
_BODY = Skeleton(
    {"root": (None, (0, 0, 0))}
    | _leg("l", 1)
    | _leg("r", -1)
    | chain("root", "", 1, **_SPINE)
    | _arm("l", 1)
    | _arm("r", -1)
)
SKELETON = Skeleton(_BODY.joints | dict.fromkeys(ROOT_AXES, (None, (0, 0, 0))))


def merged_class(cut: str) -> str | None:
    return _SPELLING.get(_VARIATION.sub("", cut.lower()))


def read(files: Mapping[str, Path]) -> list[Clip]:
    rigs = {name[4:6]: read_asf(path) for name, path in files.items() if name.endswith(".asf")}
    for actor, rig in rigs.items():
        if rig.skeleton.parents != _BODY.parents:
            raise DataError(files[f"hdm_{actor}.asf"], "these are not the bones of HDM05")
    cuts = {name: path for name, path in files.items() if name.endswith(".amc")}
    clips, errors = [], []
    for name, path in cuts.items():
        try:
            clips.append(_cut(name, path, rigs))
        except DataError as error:
            errors.append(error)
            if len(errors) > LEEWAY * len(cuts):
                raise errors[0] from None
    for unread in errors:
        print(f"Left out of HDM05: {unread}", file=sys.stderr)
    return clips


def _cut(name: str, path: Path, rigs: Mapping[str, Rig]) -> Clip:
    _, actor, cut, *_ = name.split("_")
    if re.fullmatch(r"\d\d-\d\d\w?", cut):
        raise DataError(path, "this is a full take; the cuts (HDM05_cut_amc.zip) are needed")
    if (label := merged_class(cut)) is None:
        raise DataError(path, f"{cut!r} is not a class of the HDM05 cuts")
    if actor not in rigs:
        raise MissingDataError(f"HDM_{actor}.asf is missing")
    return Clip(name[4:-8], label, actor, _points(read_amc(path, rigs[actor]), _METRES_PER_INCH))


def _points(motion: Motion, to_metres: float) -> np.ndarray:
    order = [motion.skeleton.names.index(name) for name in _BODY.names]
    body = to_metres * motion.positions[:, order]
    markers = body[:, :1] + _MARKER_DISTANCE * motion.root_rotation[:, :, 1:].transpose(0, 2, 1)
    return np.hstack([body, markers], dtype=np.float32).reshape(len(body), -1)


def generate() -> list[Clip]:
    labels = [name for name in CLASSES if re.search("Circle|Backward$|throwFar", name)]
    clips = []
    for label, actor, take in product(labels, ("bd", "bk", "dg", "mm", "tr"), (1, 2)):
        gait = re.sub("(Left|Right)Circle", "", label)  # the two circles differ only in their path
        swings = 0.3 * waves(gait, (label, actor, take), 3 * len(_BODY.joints), frames=70)
        turns = dict(
            zip(
                _BODY.names,
                euler("xyz", swings.reshape(len(swings), -1, 3)).swapaxes(0, 1),
                strict=True,
            )
        )
        chance = seeded(label, actor, take)
        turning = ("LeftCircle" in label) - ("RightCircle" in label)
        heading = chance.uniform(0, 7) + np.linspace(0, 3 * turning, len(swings))
        facing = euler("y", heading[:, None])
        path = 0.04 * abs(turning) * facing[:, :, 2].cumsum(0) + chance.normal([0, 1, 0], [1, 0, 1])
        frames = _points(forward(_BODY, path, facing, turns), seeded(actor).uniform(0.9, 1.1))
        clips.append(Clip(f"{actor}_{label.lower()}_{take:03}", label, actor, frames))
    return clips


_SITE = "https://resources.mpi-inf.mpg.de/HDM05"
_CUTS = f"{_SITE}/cuts/HDM05_cut_amc.zip"
SOURCE = Source(
    name="hdm05",
    title="HDM05",
    credit="Müller et al., 2007",
    homepage=f"{_SITE}/ (the cuts, as ASF/AMC)",
    pattern=r"hdm_[a-z]{2}\.asf|hdm_[a-z]{2}_[a-z0-9-]+_\d+_120\.amc",
    read=read,
    generate=generate,
    n_clips=2337,
    routes=(
        Route([_CUTS]),
        Route([f"https://web.archive.org/web/20250718id_/{_CUTS}"]),
        github_mirror(
            "zhangchi8620/JointLearning-HDM05",
            "b252ad65598e052c38f49490c1ac9dbadc283fd3",
            "",
            subset=288,
        ),
    ),
    skeleton=SKELETON,
    companions=(".asf",),
)
