"""From whatever names a game to the game itself."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

from counterplay.games import catalog
from counterplay.games.arrays import from_arrays
from counterplay.games.errors import InputError
from counterplay.games.model import MAX_SIZE, Game
from counterplay.games.rules import Rules, from_rules
from counterplay.games.specs import bind_options, parse_spec
from counterplay.games.storage import read_arrays

GameSource: TypeAlias = Game | Rules | str | os.PathLike[str]


def load(
    source: GameSource | None = None,
    *,
    horizon: int | None = None,
    discount: float | None = None,
    max_size: int | None = None,
    **arrays: Any,
) -> Game:
    """A game from the catalog, a file, rules or named arrays. `horizon` and `discount` override its own."""
    changes: dict[str, Any] = {"horizon": horizon, "discount": discount}
    changes = {key: value for key, value in changes.items() if value is not None}
    if source is None:
        return from_arrays(max_size=max_size or MAX_SIZE, **arrays, **changes)
    if isinstance(source, Game):
        return replace(source, **changes) if changes else source
    if isinstance(source, Rules):
        return load(from_rules(source, type(source).__name__), **changes)
    if str(source).endswith(".npz"):
        stored: dict[str, Any] = read_arrays(Path(source))
        try:
            return from_arrays(Path(source).name, max_size or MAX_SIZE, **stored | changes)
        except InputError as error:
            raise InputError(f"{source}: {error}") from error
    spec = parse_spec(str(source))
    build = catalog.builder(spec.name)
    return replace(load(build(**bind_options(build, spec.options, spec.name)), **changes), name=str(source))
