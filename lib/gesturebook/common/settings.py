"""Where things live, and what the environment allows."""

import os
import sys
from pathlib import Path

import platformdirs

_ROOT = Path(__file__).resolve().parents[3]
CHECKOUT = _ROOT if (_ROOT / "run_all.sh").exists() else None


def data_folder() -> Path:
    default = CHECKOUT / "data" if CHECKOUT else platformdirs.user_data_path("gesturebook")
    return _folder("GESTUREBOOK_DATA", default)


def reports_folder(preset: str = "full") -> Path:
    root = _folder("GESTUREBOOK_REPORTS", (CHECKOUT or Path.cwd()) / "reports")
    return root / preset if preset in ("smoke", "quick") else root


def trials_folder(preset: str = "full") -> Path:
    """For what must not replace a result. The small presets' own folders hold none."""
    folder = reports_folder(preset)
    return folder / "trials" if folder == reports_folder() else folder


def refresh_time() -> str:
    """Set by `--refresh`: runs that began before it are trained again."""
    return os.environ.get("GESTUREBOOK_REFRESH", "")


def is_suite_run() -> bool:
    """Set by `gesturebook run`, for a notebook as it is saved in `notebooks/`."""
    return os.environ.get("GESTUREBOOK_SUITE_RUN") == "1"


def is_interactive_notebook() -> bool:
    """In a kernel that someone is watching, and not in one of `gesturebook run`."""
    return "ipykernel.zmqshell" in sys.modules and "GESTUREBOOK_SUITE_RUN" not in os.environ


def offline() -> bool:
    return os.environ.get("GESTUREBOOK_OFFLINE", "0") not in ("", "0")


def scheduler() -> str | None:
    return os.environ.get("GESTUREBOOK_SCHEDULER") or None


def _folder(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).expanduser().resolve()
