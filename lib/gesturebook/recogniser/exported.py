"""Running what `gesturebook export` wrote, with ONNX Runtime and without torch."""

import hashlib
import json
import os
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gesturebook.common.errors import DataError, GesturebookError
from gesturebook.recogniser.base import Recogniser
from gesturebook.recogniser.recordings.schema import Schema

FORMAT_VERSION = 1


class Files(NamedTuple):
    clips: Path
    stream: Path
    about: Path

    @classmethod
    def beside(cls, path: Path) -> "Files":
        """`path` may be any of the three."""
        stem = path.stem.removesuffix(".stream") if is_export(path) else path.name
        clips = path.with_name(f"{stem}.onnx") if is_export(path) else path
        return cls(clips, path.with_name(f"{stem}.stream.onnx"), path.with_name(f"{stem}.json"))


def is_export(path: Path) -> bool:
    return path.suffix.lower() in (".onnx", ".json")


def open_session(graph: bytes, threads: int = 1) -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or it reports its use to its makers
    try:
        import onnxruntime
    except ImportError:
        raise GesturebookError('this needs ONNX Runtime: pip install ".[onnx]"') from None

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3  # errors only
    options.add_session_config_entry("session.force_spinning_stop", "1")  # idle between clips
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


class StreamGraph:
    """An exported `Detector`."""

    def __init__(self, graph: bytes, schema: Schema, about: dict[str, Any]) -> None:
        self.session, self.schema = open_session(graph), schema
        self.state_size, self.closing = about["state_size"], about["closing_frames"]

    def step(self, frames: np.ndarray, state: np.ndarray, settings: np.ndarray) -> list[np.ndarray]:
        inputs = {"frames": self.schema.for_graph(frames), "state": state, "settings": settings}
        return self.session.run(None, inputs)


class ExportedRecogniser(Recogniser):
    """Predicts and streams as the `GestureClassifier` that was exported does.

    Parameters
    ----------
    path : path
        The `.onnx` file that `export` was given. The two others must lie beside it.

    Attributes
    ----------
    classes_ : ndarray
    schema_ : Schema
    """

    def __init__(self, path: str | PathLike[str]) -> None:
        self.files = Files.beside(path := Path(path))
        if not path.is_file():
            raise DataError(path, "no such file")
        if not self.files.about.is_file():
            raise DataError(path, f"needs {self.files.about.name} beside it; export it again")
        try:
            self.about = about = json.loads(self.files.about.read_bytes())
            if (version := about["gesturebook"]) > FORMAT_VERSION:
                raise GesturebookError(f"{path}: export format {version} is newer; upgrade")
            self.classes_, self.n_people = np.array(about["labels"]), about["people"]
            self.schema_ = Schema.from_json(json.loads(about["schema"]))
            self.checksums = dict(zip(self.files, about["sha256"], strict=False))
        except (KeyError, TypeError, ValueError) as error:
            cause = f"not from `gesturebook export`, or damaged ({error!r})"
            raise DataError(self.files.about, cause) from None

    def _graph(self, path: Path) -> bytes:
        if not path.is_file():
            raise DataError(path, "no such file; export the model again")
        if hashlib.sha256(graph := path.read_bytes()).hexdigest() != self.checksums.get(path):
            raise DataError(path, f"is damaged, or was not exported with {self.files.about.name}")
        return graph

    @cached_property
    def _clips(self) -> Any:
        return open_session(self._graph(self.files.clips))

    @cached_property
    def _stream(self) -> StreamGraph:
        return StreamGraph(self._graph(self.files.stream), self.schema_, self.about)

    def _probabilities(self, clips: list[np.ndarray], may_compile: bool) -> np.ndarray:
        inputs = (self.schema_.for_graph(self.schema_.repair.filled(clip)) for clip in clips)
        found = np.array([self._clips.run(None, {"frames": x})[0] for x in inputs], float)
        return found / found.sum(1, keepdims=True)

    def _detector(self) -> StreamGraph:
        return self._stream
