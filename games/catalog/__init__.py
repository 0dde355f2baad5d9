"""The built-in games.

Each module here is one game, named after it, and sets `GAME` to what builds it. The first line of its docstring
describes the game, and a paragraph that starts with `Source:` says where it comes from.
"""

import importlib
import inspect
import pkgutil
from collections.abc import Callable
from types import ModuleType
from typing import Any, NamedTuple

from counterplay.games.errors import unknown


class Entry(NamedTuple):
    name: str
    description: str
    source: str
    parameters: dict[str, Any]
    """Each parameter's default."""


def names() -> list[str]:
    return [_listed(module.name) for module in pkgutil.iter_modules(__path__) if not module.name.startswith("_")]


def has(name: str) -> bool:
    return _listed(name) in names()


def builder(name: str) -> Callable[..., Any]:
    """What builds the game from its parameters: a `Rules` class, or a function that returns a `Game`."""
    build: Callable[..., Any] = _module(name).GAME
    return build


def describe(name: str) -> Entry:
    text = inspect.getdoc(_module(name)) or ""
    source = text.partition("Source:")[2].partition("\n\n")[0]
    parameters = inspect.signature(builder(name)).parameters
    defaults = {key: parameter.default for key, parameter in parameters.items() if key != "max_size"}
    return Entry(_listed(name), text.partition("\n")[0], " ".join(source.split()), defaults)


def _listed(name: str) -> str:
    return name.strip().lower().replace("_", "-")


def _module(name: str) -> ModuleType:
    if not has(name):
        raise unknown("game", name, names())
    return importlib.import_module(f"{__name__}.{_listed(name).replace('-', '_')}")
