"""What a catalog game publishes about itself for a model class: never its unknown parameters."""

import importlib
import inspect
from typing import Any

from counterplay.games import catalog
from counterplay.games.specs import bind_options, parse_spec


def structure_of(game: str, model: str) -> Any:
    """What the game named `game` offers to the class `model`, or None.

    Its module sets `STRUCTURE` to that class's name and a function of some of the game's parameters.
    """
    name = game.partition(":")[0]
    if not catalog.has(name):
        return None
    build = catalog.builder(name)
    offered, structure = getattr(importlib.import_module(build.__module__), "STRUCTURE", (None, build))
    if offered != model:
        return None
    options = catalog.describe(name).parameters | bind_options(build, parse_spec(game).options, name)
    return structure(**{key: options[key] for key in inspect.signature(structure).parameters})
