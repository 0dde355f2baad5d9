"""Tells whether an agent is still the one that played a stored match: the same code, options and data."""

import ast
import hashlib
import inspect
import secrets
import sys
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from types import FunctionType, ModuleType

import numpy as np

import counterplay.agent
from counterplay.games.model import Game

_AGENT_PACKAGE = counterplay.agent.__name__
_SCALAR = str | bytes | int | float | np.generic | None
_SETTING = (_SCALAR, tuple, np.ndarray, FunctionType)


def digest(recipes: object) -> str:
    """Code that has no file, such as a notebook's, cannot be vouched for, so its digest never repeats."""
    total = hashlib.sha256()
    for part in _parts(recipes, {}):
        total.update(hashlib.sha256(part).digest())
    return total.hexdigest()[:16]


def _parts(value: object, seen: dict[int, object]) -> Iterator[bytes]:
    if isinstance(value, Game):
        yield value.fingerprint.encode()
    elif isinstance(value, np.ndarray) and value.dtype != object:
        yield from (repr((value.dtype, value.shape)).encode(), value.tobytes())
    elif isinstance(value, Path) and value.is_file():
        yield value.read_bytes()
    elif isinstance(value, _SCALAR):
        yield repr(value).encode()
    elif id(value) not in seen:
        seen[id(value)] = value  # kept alive, so that its id is not used again
        if inspect.ismodule(value):
            yield from _code(value)
            return
        for member in _members(value):
            yield from _parts(member, seen)


def _members(value: object) -> list[object]:
    if inspect.isclass(value) or inspect.isfunction(value):
        package = value.__module__.partition(".")[0]
        if package in sys.stdlib_module_names:
            return [value.__qualname__]
        module = sys.modules.get(value.__module__) or ModuleType(package)
        return [value.__qualname__, module, None if package == "counterplay" else _set_at_run_time(value)]
    if inspect.ismethod(value):
        return [value.__func__, value.__self__]
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, Mapping):
        return list(value.items())
    if isinstance(value, list | tuple | np.ndarray):
        return [len(value), *value]
    if hasattr(value, "__wrapped__"):
        return [value.__wrapped__]
    return [type(value), vars(value) if hasattr(value, "__dict__") else repr(value)]


def _set_at_run_time(value: type | FunctionType) -> list[object]:
    """What a user's file may not tell: a script may sweep a constant, or the file be edited after its import."""
    if isinstance(value, type):
        return [value.__bases__, _settings(vars(value))]
    code, names = value.__code__, inspect.getclosurevars(value)
    loaded = [code.co_code, code.co_names, [each for each in code.co_consts if isinstance(each, _SCALAR)]]
    return [loaded, value.__defaults__, value.__kwdefaults__, names.nonlocals, sorted(_settings(names.globals).items())]


def _settings(names: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in names.items() if isinstance(value, _SETTING)}


def _code(module: ModuleType) -> list[bytes]:
    """A module's file, with the files beside it and the agents' own that it imports, however indirectly."""
    file = Path(getattr(module, "__file__", None) or "")
    if file.suffix != ".py" or not file.is_file():
        return [secrets.token_bytes()]
    files = [file]
    for each in files:
        files += [found for found in dict.fromkeys(_imported(each, file.parent)) if found not in files]
    return [each.read_bytes() for each in files]


def _imported(file: Path, root: Path) -> Iterator[Path]:
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            folder, names = root, [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            folder = file.parents[node.level - 1] if node.level else root
            names = [node.module or "", *(f"{node.module or ''}.{alias.name}" for alias in node.names)]
        else:
            continue
        for name in names:
            base = Path(counterplay.agent.__file__).parent if name.startswith(_AGENT_PACKAGE) else folder
            path = base.joinpath(*name.removeprefix(_AGENT_PACKAGE).split("."))
            yield from filter(Path.is_file, [Path(f"{path}.py"), path / "__init__.py"])
