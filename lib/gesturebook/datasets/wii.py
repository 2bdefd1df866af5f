"""The Wii Remote gestures, which have no public copy or format: `<person>/<label>/*.csv`."""

from collections.abc import Mapping
from pathlib import Path

from gesturebook.datasets.base import Clip, Source
from gesturebook.datasets.generated import sensor_clips


def read(files: Mapping[str, Path]) -> list[Clip]:
    # With no format of its own, the set is read as any user's recordings are.
    from gesturebook.recogniser.recordings.folder import read_alike

    clips = read_alike(list(files.values()), [name.split("/")[1] for name in files])
    return [
        Clip(name, name.split("/")[1], name.split("/")[0], frames)
        for name, frames in zip(files, clips, strict=True)
    ]


SOURCE = Source(
    name="wii",
    title="Wii Remote gestures",
    credit="Cheema et al., 2013",
    homepage="its authors, as <person>/<label>/*.csv,",
    pattern=r"[^/]+/[^/]+/[^/.][^/]*\.[ct]sv",
    read=read,
    generate=lambda: sensor_clips(channels=6, takes=5),
    n_clips=15_625,
    recognisable=False,
)
