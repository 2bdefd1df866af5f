"""Where and on what a run happened."""

import platform
import re
import subprocess
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch

from gesturebook.common.runtime import has_usable_gpu
from gesturebook.common.settings import CHECKOUT
from gesturebook.speed.switch import has_used_bfloat16, is_tuned


def commit() -> str | None:
    """The checkout's commit, marked if `lib/` differs from it."""
    if CHECKOUT is None:
        return None
    git = ["git", "-C", str(CHECKOUT)]
    try:
        head, changes = (
            subprocess.run([*git, *call], capture_output=True, text=True, check=True).stdout.strip()
            for call in (["rev-parse", "--short=12", "HEAD"], ["status", "--porcelain", "lib"])
        )
    except (OSError, subprocess.CalledProcessError):
        return None
    return f"{head}-modified" if changes else head


def hardware() -> dict[str, Any]:
    """All that decides how numbers are rounded, but for `libraries`."""
    switched_off = {} if is_tuned() else {"tuned": False}
    on_gpu = torch.cuda.is_initialized() and has_usable_gpu()
    mixed = {"gru_products": "bfloat16"} if has_used_bfloat16() else {}
    return (
        switched_off
        | mixed
        | {
            "cpu": _processor(),
            "threads": torch.get_num_threads(),
            "gpu": torch.cuda.get_device_name() if on_gpu else None,
            "torch": str(torch.__version__),
        }
    )


@cache
def libraries() -> dict[str, str]:
    return {name: version(name) for name in ("numpy", "scipy", "scikit-learn")}


@cache
def _processor() -> str:
    info = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    name = found[1] if found else platform.processor() or platform.machine()
    return f"{name} ({torch.backends.cpu.get_cpu_capability()})"
