"""Rows of numbers in text files, with errors that name the line."""

import math
from pathlib import Path

import numpy as np

from gesturebook.common.errors import DataError

_SEPARATORS = str.maketrans(",;", "  ")
LARGEST = float(np.finfo(np.float32).max)


def read_lines(path: Path) -> list[str]:
    # Bytes of another encoding stay apart, so that two labels never become one.
    return path.read_text(encoding="utf-8-sig", errors="backslashreplace").split("\n")


def read_numbers(path: Path, columns: int) -> np.ndarray:
    """A (rows, columns) array of finite numbers. Blank lines are skipped."""
    return parse_numbers(read_lines(path), columns, path)


def parse_numbers(lines: list[str], columns: int, path: object, first_line: int = 1) -> np.ndarray:
    lines = [line.translate(_SEPARATORS) for line in lines]
    if not any(map(str.strip, lines)):
        raise DataError(path, "expected rows of numbers, found none", first_line)
    try:
        table = np.loadtxt(lines, ndmin=2, comments=None)
        if table.shape[1] == columns and (np.abs(table) <= LARGEST).all():
            return table
    except ValueError:
        pass
    rows = [(number, line.split()) for number, line in enumerate(lines, first_line) if line.strip()]
    return np.array([parse_row(fields, columns, path, number) for number, fields in rows])


def parse_row(fields: list[str], columns: int, path: object, line: int) -> list[float]:
    if len(fields) != columns:
        raise DataError(path, f"expected {columns} numbers, found {len(fields)}", line)
    return [parse_number(text, path, line) for text in fields]


def parse_number(text: str, path: object, line: int) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not abs(value) <= LARGEST:
        raise DataError(path, f"{text[:40]!r} is not a finite number", line)
    return value
