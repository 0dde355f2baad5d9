"""From whatever names a game to the game itself."""

import inspect
import math
import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

from counterplay.games import catalog
from counterplay.games.arrays import from_arrays
from counterplay.games.enumeration import from_rules
from counterplay.games.errors import InputError
from counterplay.games.model import Game
from counterplay.games.overrides import Overrides, is_infinite
from counterplay.games.rules import Rules
from counterplay.games.specs import bind_options, parse_spec
from counterplay.games.storage import read_arrays, reading, user_path
from counterplay.games.tables import TABLE_SUFFIXES
from counterplay.games.user_code import describe_failure, load_object

GameSource: TypeAlias = Game | Rules | type[Rules] | str | os.PathLike[str]

SUFFIXES = (*TABLE_SUFFIXES, ".nfg", ".npz")


def load(
    source: GameSource | None = None,
    *,
    horizon: float | str | None = None,
    discount: float | None = None,
    max_size: float | str | None = None,
    **arrays: Any,
) -> Game:
    """A game from the catalog, a file, rules, OpenSpiel or named arrays.

    `horizon` and `discount` override the game's own, and a horizon of `inf` removes it.
    `max_size` sets the limit on its outcomes.
    """
    overrides = Overrides.checked(horizon, discount, max_size)
    if source is None:
        if not arrays:
            raise InputError("name a game, or give its arrays")
        return from_arrays(**arrays | overrides.given())
    if arrays:
        raise InputError(
            f"give a game or its arrays, but not both (got {', '.join(arrays)}); "
            "a game's parameters go after its name, as in 'soccer:rows=5'"
        )
    if isinstance(source, Game):
        return _varied(source, overrides.fields())
    if isinstance(source, Rules):
        return _from_object(source, type(source).__name__, {}, overrides)
    if isinstance(source, type):
        return _from_object(source, source.__name__, {}, overrides)
    if isinstance(source, str):
        return _from_text(source, overrides)
    if isinstance(source, os.PathLike):
        return _from_file(source, overrides)
    raise InputError(f"a game is a name, a path, a Game or a subclass of Rules, not {type(source).__name__}")


def _from_text(text: str, overrides: Overrides) -> Game:
    head, colon, rest = text.strip().partition(":")
    if colon and head.lower() == "openspiel":
        from counterplay.games.openspiel import from_openspiel

        return from_openspiel(rest.strip(), *overrides)
    names_code = bool(colon) and head.lower().endswith(".py")
    if not names_code and not catalog.has(head) and (Path(head).suffix or os.sep in head or os.path.lexists(text)):
        return _from_file(text, overrides)
    spec = parse_spec(text)
    if is_infinite(spec.options.get("horizon")):
        del spec.options["horizon"]
        overrides = overrides._replace(horizon=overrides.horizon or math.inf)
    target = load_object(spec.file, spec.name) if spec.file else catalog.builder(spec.name)
    return _from_object(target, text.strip(), spec.options, overrides)


def _from_object(target: Any, name: str, options: Mapping[str, str], overrides: Overrides) -> Game:
    """The game of a `Rules` or a `Game`, or of a class or function that makes one."""
    is_builder = issubclass(target, Rules) if isinstance(target, type) else callable(target)
    if is_builder and not isinstance(target, Rules):
        target = _call(target, name, options, overrides)
    elif options and not isinstance(target, type):
        raise InputError(f"{name}: an object takes no options; name its class")
    if isinstance(target, Rules):
        return from_rules(target, name, *overrides)
    if isinstance(target, Game):
        return _varied(target, overrides.fields() | {"name": name})
    raise InputError(f"{name} is not a game; make it a subclass of counterplay.Rules")


def _varied(game: Game, fields: Mapping[str, Any]) -> Game:
    changes = {key: value for key, value in fields.items() if value != getattr(game, key)}
    varied = replace(game, **changes) if changes else game
    _ = varied.pairs  # refuses a game past the size limit now, not in the middle of a command
    return varied


def _call(build: Callable[..., Any], name: str, options: Mapping[str, str], overrides: Overrides) -> Any:
    """A builder that has a parameter `horizon`, `discount` or `max_size` is told of the override."""
    parameters = inspect.signature(build).parameters
    told = {key: value for key, value in overrides.fields().items() if key in parameters and value is not None}
    arguments = bind_options(build, {key: options[key] for key in options if key not in told}, name, given=told)
    try:
        return build(**arguments, **told)
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    except Exception as error:
        raise InputError(f"{name} could not be made: {describe_failure(error)}") from error


def _from_file(given: str | os.PathLike[str], overrides: Overrides) -> Game:
    path = user_path(given)
    if not os.path.lexists(path):
        raise InputError(f"{path}: no such file")
    if path.is_dir():
        raise InputError(f"{path} is a folder, not a game")
    read = _read(path, overrides)
    game = replace(read, name=path.name, path=path.resolve())
    vars(game)["pairs"] = read.pairs  # not found a second time
    return game


def _read(path: Path, overrides: Overrides) -> Game:
    suffix = path.suffix.lower()
    if suffix == ".py":
        raise InputError(f"say which class of the file holds the rules, as in {path}:MyGame")
    if suffix in TABLE_SUFFIXES:
        from counterplay.games.tables.reading import read_table_game

        return read_table_game(path, overrides)
    if suffix == ".nfg":
        from counterplay.games.nfg import read_nfg

        return read_nfg(path, overrides)
    if suffix != ".npz":
        raise InputError(f"{path}: a game file must end in {', '.join(SUFFIXES)}, or be rules, as in rules.py:MyGame")
    given: dict[str, Any] = read_arrays(path) | overrides.given() | {"name": path.name, "max_size": overrides.limit}
    with reading(path):
        return from_arrays(**given)
