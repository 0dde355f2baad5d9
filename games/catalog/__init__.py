"""The built-in games. Each module here is one game, named after it, and sets `GAME` to what builds it."""

import importlib
import pkgutil
from collections.abc import Callable
from typing import Any

from counterplay.games.errors import unknown


def names() -> list[str]:
    return [module.name.replace("_", "-") for module in pkgutil.iter_modules(__path__)]


def builder(name: str) -> Callable[..., Any]:
    """What builds the game from its parameters: a `Rules` class, or a function that returns a `Game`."""
    listed = name.lower().replace("_", "-")
    if listed not in names():
        raise unknown("game", name, names())
    build: Callable[..., Any] = importlib.import_module(f"{__name__}.{listed.replace('-', '_')}").GAME
    return build
