"""Where live rows come from: standard input, a file or pipe, or a serial port."""

import io
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import serial

_BLOCK = 2**18  # bytes


@contextmanager
def opened(path: Path | None, baud: int) -> Iterator[Callable[[], bytes]]:
    """A function that waits for the next bytes, and gives none at the end."""
    if path is not None and _is_port(path):
        with serial.Serial(str(path), baud) as port:
            yield partial(_read_port, port)
    else:
        with path.open("rb") if path else open(sys.stdin.fileno(), "rb", closefd=False) as file:
            yield reader(file)


def reader(file: io.BufferedIOBase) -> Callable[[], bytes]:
    return partial(file.read1, _BLOCK)


def _is_port(path: Path) -> bool:
    if not path.is_char_device():
        return bool(re.fullmatch(r"(?i)COM\d+", str(path))) and os.name == "nt"
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY)
    try:
        return os.isatty(descriptor)
    finally:
        os.close(descriptor)


def _read_port(port: serial.Serial) -> bytes:
    try:
        return port.read(port.in_waiting or 1)
    except OSError:  # the device was unplugged
        return b""
