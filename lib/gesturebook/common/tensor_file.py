"""Models and checkpoints on disk: one safetensors file, with a JSON description and a checksum."""

import hashlib
import json
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from gesturebook.common.errors import DataError
from gesturebook.common.files import replacing

FORMAT_VERSION = 3


def write(path: Path, description: dict[str, Any], tensors: dict[str, Tensor]) -> None:
    # Clones, because the weights of a GRU on CUDA share one buffer.
    tensors = {
        name: t.cpu().clone(memory_format=torch.contiguous_format) for name, t in tensors.items()
    }
    text = json.dumps(description, default=lambda value: value.tolist())
    metadata = {
        "format_version": str(FORMAT_VERSION),
        "gesturebook": text,
        "sha256": _checksum(text, tensors),
    }
    with replacing(path) as scratch:
        scratch.write_bytes(save(tensors, metadata))


def read(path: Path) -> tuple[dict[str, Any], dict[str, Tensor]]:
    if not path.is_file():
        raise DataError(path, "no such file")
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
            version, text = metadata.get("format_version", ""), metadata.get("gesturebook")
            if text is None or not version.isdecimal():
                raise DataError(path, "a safetensors file, but not a gesturebook model")
            if int(version) > FORMAT_VERSION:
                raise DataError(
                    path, f"model format {version} is newer than this gesturebook; upgrade it"
                )
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
    except SafetensorError as error:
        raise DataError(path, f"not a gesturebook model, or a damaged one ({error})") from None
    if metadata.get("sha256") != _checksum(text, tensors):
        raise DataError(path, "the model is damaged: its checksum does not match")
    return json.loads(text), tensors


def _checksum(text: str, tensors: dict[str, Tensor]) -> str:
    content = hashlib.sha256(text.encode())
    for name, tensor in sorted(tensors.items()):
        content.update(f"{name} {tensor.dtype} {list(tensor.shape)}".encode())
        content.update(tensor.flatten().view(torch.uint8).numpy().data)
    return content.hexdigest()
