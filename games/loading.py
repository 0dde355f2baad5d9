"""From whatever names a game to the game itself."""

import inspect
import math
import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from counterplay.games import catalog
from counterplay.games.arrays import from_arrays
from counterplay.games.enumeration import from_rules
from counterplay.games.errors import InputError
from counterplay.games.model import MAX_HORIZON, MAX_SIZE, Game
from counterplay.games.rules import Rules
from counterplay.games.specs import bind_options, parse_count, parse_spec
from counterplay.games.storage import read_arrays, reading
from counterplay.games.tables import TABLE_SUFFIXES
from counterplay.games.user_code import describe_failure, load_object

GameSource: TypeAlias = Game | Rules | type[Rules] | str | os.PathLike[str]

SUFFIXES = (*TABLE_SUFFIXES, ".nfg", ".npz")


class Overrides(NamedTuple):
    """What the caller sets in place of the game's own. None leaves a setting alone."""

    horizon: float | None
    """A whole number, or infinity for no horizon."""
    discount: float | None
    max_size: int | None

    def fields(self) -> dict[str, Any]:
        """Those that are set, as fields of `Game`."""
        given = {key: value for key, value in self._asdict().items() if value is not None}
        return given | ({"horizon": None} if self.horizon == math.inf else {})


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
    overrides = Overrides(_horizon(horizon), _discount(discount), _max_size(max_size))
    if source is None:
        if not arrays:
            raise InputError("name a game, or give its arrays")
        return from_arrays(**arrays | overrides.fields())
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
        return _from_file(Path(source), overrides)
    raise InputError(f"a game is a name, a path, a Game or a subclass of Rules, not {type(source).__name__}")


def _from_text(text: str, overrides: Overrides) -> Game:
    head, colon, rest = text.strip().partition(":")
    if colon and head.lower() == "openspiel":
        from counterplay.games.openspiel import from_openspiel

        return from_openspiel(rest.strip(), *overrides)
    names_code = bool(colon) and head.lower().endswith(".py")
    if not names_code and not catalog.has(head) and (Path(head).suffix or os.sep in head or os.path.lexists(text)):
        return _from_file(Path(text), overrides)
    spec = parse_spec(text)
    if _is_infinite(spec.options.get("horizon")):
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


def _from_file(path: Path, overrides: Overrides) -> Game:
    suffix = path.suffix.lower()
    if not os.path.lexists(path):
        raise InputError(f"{path}: no such file")
    if path.is_dir():
        raise InputError(f"{path} is a folder, not a game")
    if suffix == ".py":
        raise InputError(f"say which class of the file holds the rules, as in {path}:MyGame")
    limits: dict[str, Any] = overrides._replace(max_size=overrides.max_size or MAX_SIZE)._asdict()
    if suffix in TABLE_SUFFIXES:
        from counterplay.games.tables.reading import read_table_game

        return read_table_game(path, **limits)
    if suffix == ".nfg":
        from counterplay.games.nfg import read_nfg

        return read_nfg(path, **limits)
    if suffix != ".npz":
        raise InputError(f"{path}: a game file must end in {', '.join(SUFFIXES)}, or be rules, as in rules.py:MyGame")
    given: dict[str, Any] = read_arrays(path) | overrides.fields()
    given |= {"name": path.name, "max_size": limits["max_size"]}
    with reading(path):
        return from_arrays(**given)


def _is_infinite(given: float | str | None) -> bool:
    return str(given).strip().lower() in ("inf", "infinity")


def _horizon(given: float | str | None) -> float | None:
    if _is_infinite(given):
        return math.inf
    horizon = _count(given, "the horizon")
    if horizon is not None and not 1 <= horizon <= MAX_HORIZON:
        raise InputError(f"the horizon is {horizon:,}; it must lie between 1 and {MAX_HORIZON:,}, or be inf")
    return horizon


def _discount(given: float | None) -> float | None:
    if given is not None and not (isinstance(given, Real) and 0 <= given <= 1):
        raise InputError(f"the discount is {given!r}; it must lie between 0 and 1")
    return None if given is None else float(given)


def _max_size(given: float | str | None) -> int | None:
    size = _count(given, "--max-size")
    if size is not None and size < 1:
        raise InputError(f"--max-size is {size:,}; it must be at least 1")
    return size


def _count(given: float | str | None, what: str) -> int | None:
    try:
        return None if given is None else parse_count(given)
    except InputError as error:
        raise InputError(f"{what}: {error}") from error
