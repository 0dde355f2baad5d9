"""Tells whether an agent is still the one that played a stored match: the same code, options and data."""

import ast
import hashlib
import inspect
import secrets
import sys
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

import numpy as np

import counterplay.agent
from counterplay.games.model import Game

_AGENT_PACKAGE = counterplay.agent.__name__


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
    elif isinstance(value, str | bytes | int | float | np.generic | None):
        yield repr(value).encode()
    elif id(value) not in seen:
        seen[id(value)] = value  # kept alive, so that its id is not used again
        if inspect.isclass(value) or inspect.isfunction(value):
            yield from (value.__qualname__.encode(), *_code(value.__module__))
        for member in _members(value):
            yield from _parts(member, seen)


def _members(value: object) -> list[object]:
    if inspect.isclass(value):
        # A class made inside a function may differ from call to call.
        made = [item for item in vars(value).items() if not item[0].startswith("__") or callable(item[1])]
        return [value.__bases__, made if "<locals>" in value.__qualname__ else None]
    if inspect.isfunction(value):
        return [value.__defaults__, value.__kwdefaults__, [cell.cell_contents for cell in value.__closure__ or ()]]
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, Mapping):
        return list(value.items())
    if isinstance(value, list | tuple | np.ndarray):
        return [len(value), *value]
    if hasattr(value, "__wrapped__"):
        return [value.__wrapped__]
    return [type(value), vars(value) if hasattr(value, "__dict__") else repr(value)]


def _code(module: str) -> list[bytes]:
    """A module's file, with the files beside it and the agents' own that it imports, however indirectly."""
    if module.partition(".")[0] in sys.stdlib_module_names:
        return []
    file = Path(getattr(sys.modules.get(module), "__file__", None) or "")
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
