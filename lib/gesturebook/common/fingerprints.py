"""Short hashes that tell whether settings or code have changed."""

import dis
import hashlib
import json
import sys
import sysconfig
from collections.abc import Iterator
from functools import cache, cached_property
from importlib.metadata import Distribution
from importlib.util import find_spec
from pathlib import Path
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

PACKAGE = Path(__file__).parents[1]


def digest(*values: Any) -> str:
    """A hash of JSON-like values."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]


def code_fingerprint(*values: Any) -> str:
    """A hash of these classes, functions or objects as they are loaded, and of all that they use.

    It is the same in every process. Comments, docstrings and files' names do not count, and an
    installed library counts only by the names that are taken from it.
    """
    walk = _Walk()
    described = [walk.describe(values)]
    for definition in walk.definitions:  # which grows on the way
        is_class = isinstance(definition, type)
        described.append(walk.of_class(definition) if is_class else walk.of_function(definition))
    return digest(described)


def is_library(definition: Any) -> bool:
    """Whether a class, function or module is installed, and so not the user's or gesturebook's."""
    if isinstance(definition, FunctionType):
        return _in_library(definition.__code__.co_filename)
    name = definition.__name__ if isinstance(definition, ModuleType) else definition.__module__
    if name == "__main__":
        return False
    module = sys.modules.get(name)
    places = [
        getattr(module, "__file__", None),
        *getattr(module, "__dict__", {}).get("__path__", ()),
    ]
    return all(_in_library(place) for place in places if isinstance(place, str))


@cache
def _in_library(file: str) -> bool:
    path = Path(file)
    installed = bool({"site-packages", "dist-packages"} & set(path.parts)) or any(
        inner.name in _installed_in(inner.parent) for inner in (path, *path.parents)
    )
    standard = file.startswith("<frozen") or path.is_relative_to(sysconfig.get_path("stdlib"))
    return (installed or standard) and not path.is_relative_to(PACKAGE)


@cache
def _installed_in(folder: Path) -> set[str]:
    """What pip has put into a folder, as with `--target`."""
    found = map(Distribution.at, folder.glob("*.dist-info") if str(folder) in sys.path else ())
    return {file.parts[0] for distribution in found for file in distribution.files or ()}


class _Walk:
    """Turns values into JSON. A class or function gets a number, and is described later."""

    def __init__(self) -> None:
        self.definitions: list[Any] = []
        self._numbers: dict[int, int] = {}
        self._open: set[int] = set()  # the objects being described, which may contain themselves

    def describe(self, value: Any) -> Any:
        if value is None or isinstance(value, str | bytes | int | float | complex):
            return repr(value)
        if isinstance(value, ModuleType):
            return value.__name__ if is_library(value) else "module"
        if isinstance(value, type | FunctionType):
            return self._definition(value)
        if id(value) in self._open:
            return "itself"
        self._open.add(id(value))
        described = self._object(value)
        self._open.remove(id(value))
        return described

    def _definition(self, value: Any) -> Any:
        if is_library(value):  # a library's decorator may hold the user's function
            wrapped = getattr(value, "__wrapped__", None)
            return self.describe(wrapped) if wrapped else f"{value.__module__}.{value.__qualname__}"
        if id(value) not in self._numbers:
            self._numbers[id(value)] = len(self.definitions)
            self.definitions.append(value)
        return self._numbers[id(value)]

    def _object(self, value: Any) -> Any:
        match value:
            case list() | tuple():
                return [self.describe(item) for item in value]
            case set() | frozenset():
                return sorted(json.dumps(self.describe(item)) for item in value)
            case dict():
                return self.describe(list(value.items()))
            case CodeType():
                steps = (step for step in _disassembled(value) if step.opname != "NOP")
                arguments = value.co_varnames[: value.co_argcount + value.co_kwonlyargcount]
                return [arguments, [[step.opname, self.describe(step.argval)] for step in steps]]
            case MethodType():
                return self.describe([value.__func__, value.__self__])
            case property():
                return self.describe([value.fget, value.fset])
            case cached_property():
                return self.describe(value.func)
            case WeakKeyDictionary():
                return "cache"
            case np.ndarray() if not value.dtype.hasobject:
                content = hashlib.sha256(np.asarray(value).tobytes()).hexdigest()
                return [str(value.dtype), value.shape, content]
        torch = sys.modules.get("torch")
        if torch and isinstance(value, torch.Tensor):
            return self.describe(value.detach().cpu().double().numpy())
        if wrapped := getattr(value, "__wrapped__", None):  # as by `cache` or `staticmethod`
            return self.describe(wrapped)
        try:  # what pickle would store
            parts = value.__reduce_ex__(4)
        except Exception:  # a lock, a file or the like, whose state is no part of the code
            return type(value).__qualname__
        return self.describe([list(p) if isinstance(p, Iterator) else p for p in parts])

    def of_class(self, kind: type) -> Any:
        members = {
            name: member
            for name, member in sorted(vars(kind).items())
            if callable(member) or not name.startswith("__")
        }
        return self.describe([kind.__bases__, members])

    def of_function(self, function: FunctionType) -> Any:
        steps = list(_instructions(function.__code__))
        names = sorted({step.argval for step in steps if step.opcode in dis.hasname})
        loaded = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
        used = [function.__globals__[name] for name in sorted(loaded & function.__globals__.keys())]
        used += [cell.cell_contents for cell in function.__closure__ or () if _is_filled(cell)]
        used += _imported_within(function, steps)
        for module in used:  # of the user's modules, whatever the function names; `used` grows
            if isinstance(module, ModuleType) and not is_library(module):
                members = (vars(module)[name] for name in names if name in vars(module))
                used += [member for member in members if not any(member is u for u in used)]
        defaults = [function.__defaults__, function.__kwdefaults__]
        return self.describe([function.__code__, defaults, used])


@cache
def _disassembled(code: CodeType) -> list[dis.Instruction]:
    return list(dis.get_instructions(code))


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    for step in _disassembled(code):
        yield step
        if isinstance(step.argval, CodeType):
            yield from _instructions(step.argval)


def _imported_within(function: FunctionType, steps: list[dis.Instruction]) -> list[ModuleType]:
    """Those of the user's modules that the function imports when it is called."""
    steps = [step for step in steps if step.opname != "EXTENDED_ARG"]
    modules = []
    for level, members, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            spec = None if level.argval else find_spec(step.argval.partition(".")[0])
            if level.argval or (spec and spec.has_location and not _in_library(spec.origin)):
                scope = function.__globals__
                modules.append(__import__(step.argval, scope, None, members.argval, level.argval))
    return modules


def _is_filled(cell: CellType) -> bool:
    return cell != CellType()  # an empty cell equals only another, without a look at the contents
