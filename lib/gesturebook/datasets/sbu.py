"""SBU Kinect Interaction: two people side by side in each frame. A clip's subject is its pair."""

from collections.abc import Mapping
from itertools import product
from pathlib import Path

import numpy as np

from gesturebook.datasets.base import Clip, Route, Source, github_mirror
from gesturebook.datasets.generated import motion
from gesturebook.datasets.skeletons import KINECT_15
from gesturebook.datasets.text import read_numbers

CLASSES = (
    "approaching",
    "departing",
    "kicking",
    "pushing",
    "shaking hands",
    "hugging",
    "exchanging",
    "punching",
)
TEST_PAIRS = (
    ("s01s02", "s03s04", "s05s02", "s06s04"),
    ("s02s03", "s02s07", "s03s05", "s05s03"),
    ("s01s03", "s01s07", "s07s01", "s07s03"),
    ("s02s01", "s02s06", "s03s02", "s03s06"),
    ("s04s02", "s04s03", "s04s06", "s06s02", "s06s03"),
)
_PAIRS = sorted(pair for fold in TEST_PAIRS for pair in fold)


def read(files: Mapping[str, Path]) -> list[Clip]:
    clips = []
    for name, path in files.items():
        pair, action, take, _ = name.split("/")
        points = read_numbers(path, 91)[:, 1:].reshape(-1, 30, 3)
        metres = points * [-2.56, -1.92, 1.28] + [1.28, 0.96, 0]
        clips.append(
            Clip(f"{pair}/{action}/{take}", CLASSES[int(action) - 1], pair, metres.reshape(-1, 90))
        )
    return clips


def generate() -> list[Clip]:
    clips = []
    for pair, (action, label) in product(_PAIRS, enumerate(CLASSES, 1)):
        actor = motion(KINECT_15, label, pair, 1)
        other = motion(KINECT_15, f"meeting {label}", pair, 1)
        frames = min(len(actor), len(other))
        apart = np.tile([0.5, 0, 0], 15)
        both = np.hstack([actor[:frames] - apart, other[:frames] + apart])
        clips.append(Clip(f"{pair}/{action:02}/001", label, pair, both))
    return clips


_SITE = "http://vision.cs.stonybrook.edu/~kiwon/Datasets/SBU_Kinect_Interactions"
SOURCE = Source(
    name="sbu",
    title="SBU Kinect Interaction",
    credit="Yun et al., 2012",
    homepage=f"{_SITE}/ (21 zips, one a pair)",
    pattern=r"s\d\ds\d\d/0[1-8]/\d+/skeleton_pos\.txt",
    read=read,
    generate=generate,
    n_clips=282,
    fingerprint="59a71dcc67f9acb9",
    routes=(
        Route([f"{_SITE}/{pair}.zip" for pair in _PAIRS]),
        github_mirror(
            "fandulu/Keras-for-Co-occurrence-Feature-Learning-from-Skeleton-Data-for-Action-Recognition",
            "aedd8f564c937d48f0b8381d3f22ccdabbb88be3",
            "data/SBU/",
        ),
    ),
    skeleton=KINECT_15,
)
