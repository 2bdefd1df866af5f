"""The state of an unfinished training, as one safetensors file."""

import json
from collections import defaultdict
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.optim import Optimizer

from gesturebook.files import replacing

History = list[dict[str, float]]


def save(path: Path, modules: nn.Module, optimizer: Optimizer, history: History) -> None:
    tensors = {f"modules/{name}": value for name, value in modules.state_dict().items()}
    for index, state in optimizer.state_dict()["state"].items():
        tensors |= {f"{index}/{name}": value for name, value in state.items()}
    # Clones, because the weights of a GRU on CUDA share one buffer.
    tensors = {name: value.cpu().contiguous().clone() for name, value in tensors.items()}
    with replacing(path) as scratch:
        save_file(tensors, scratch, {"history": json.dumps(history)})


def restore(path: Path, modules: nn.Module, optimizer: Optimizer) -> History:
    """Loads the state in place. An absent or damaged file means that no epoch is done."""
    groups: dict[str, dict[str, Tensor]] = defaultdict(dict)
    try:
        with safe_open(path, "pt") as file:
            history = json.loads(file.metadata()["history"])
            for key in file.keys():  # noqa: SIM118 (not a dict)
                group, name = key.split("/")
                groups[group][name] = file.get_tensor(key).clone()
    except (FileNotFoundError, SafetensorError):
        return []
    modules.load_state_dict(groups.pop("modules"))
    state = {int(index): values for index, values in groups.items()}
    optimizer.load_state_dict({**optimizer.state_dict(), "state": state})
    return history
