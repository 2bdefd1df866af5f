"""Gesture recognition: reproductions of DeepGRU and the hybrid MLP."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gesturebook.models.deepgru import DeepGRU
    from gesturebook.recogniser.classifier import GestureClassifier
    from gesturebook.recogniser.exported import ExportedRecogniser
    from gesturebook.recogniser.recordings.folder import read_folder

__all__ = ["DeepGRU", "ExportedRecogniser", "GestureClassifier", "read_folder"]

# Imported on first use, so that the command line starts without torch.
_HOMES = {
    "DeepGRU": "gesturebook.models.deepgru",
    "GestureClassifier": "gesturebook.recogniser.classifier",
    "ExportedRecogniser": "gesturebook.recogniser.exported",
    "read_folder": "gesturebook.recogniser.recordings.folder",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
