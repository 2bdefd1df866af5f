"""SYSU-3D: 40 people each handle objects in 12 ways."""

from collections.abc import Mapping
from itertools import product
from pathlib import Path

from gesturebook.datasets.base import Clip, Source
from gesturebook.datasets.generated import motion
from gesturebook.datasets.matlab import read_variable
from gesturebook.datasets.skeletons import KINECT_20

CLASSES = (
    *("drinking", "pouring", "calling phone", "playing phone", "wearing backpack"),
    *("packing backpack", "sitting on chair", "moving chair", "taking out wallet"),
    *("taking from wallet", "mopping", "sweeping"),
)


def read(files: Mapping[str, Path]) -> list[Clip]:
    clips = []
    for name, path in files.items():
        person, video, _ = name.split("/")
        frames = read_variable(path, "SW", (20, 3, None)).reshape(60, -1).T
        clips.append(Clip(f"{person}/{video}", CLASSES[int(video[5:]) - 1], person, frames))
    return clips


def generate() -> list[Clip]:
    return [
        Clip(f"{person}/video{number}", label, person, motion(KINECT_20, label, person, 1))
        for person, (number, label) in product([f"p{i}" for i in range(10)], enumerate(CLASSES, 1))
    ]


SOURCE = Source(
    name="sysu",
    title="SYSU-3D",
    credit="Hu et al., 2015",
    homepage="https://www.isee-ai.cn/~hujianfang/ProjectJOULE.html",
    pattern=r"[^/]+/video([1-9]|1[0-2])/sklworld\.mat",
    read=read,
    generate=generate,
    n_clips=480,
    skeleton=KINECT_20,
)
