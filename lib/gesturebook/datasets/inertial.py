"""UTD-MHAD's inertial recordings: three accelerations, then three angular rates."""

from collections.abc import Mapping
from pathlib import Path

from gesturebook.datasets.base import Clip, Source, github_mirror
from gesturebook.datasets.generated import sensor_clips
from gesturebook.datasets.matlab import read_variable


def read(files: Mapping[str, Path]) -> list[Clip]:
    clips = []
    for name, path in files.items():
        action, person, trial, _ = name.split("_")
        frames = read_variable(path, "d_iner", (None, 6))
        clips.append(Clip(f"{person}/{action}/{trial}", f"action {action[1:]:0>2}", person, frames))
    return clips


SOURCE = Source(
    name="inertial",
    title="UTD-MHAD inertial",
    credit="Chen, Jafari and Kehtarnavaz, 2015",
    homepage="https://personal.utdallas.edu/~kehtar/UTD-MHAD.html",
    pattern=r"a\d+_s\d+_t\d+_inertial\.mat",
    read=read,
    generate=lambda: sensor_clips(channels=6, takes=4),
    n_clips=861,
    fingerprint="abe912c6277cb6b4",
    routes=(
        github_mirror(
            "xianyang-wong/utd_mhad_human_activity_recognition",
            "90cf46196be179d6642d5fb5a1f72b9eaaf61a29",
            "Inertial/",
        ),
    ),
)
