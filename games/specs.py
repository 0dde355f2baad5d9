"""The `NAME:key=value,…` notation for games, agents and model classes."""

import inspect
import re
import typing
from collections.abc import Callable, Container, Mapping
from contextlib import suppress
from decimal import Decimal, DecimalException
from pathlib import Path
from typing import Any, NamedTuple

from counterplay.games.errors import InputError, unknown


class Spec(NamedTuple):
    name: str
    options: dict[str, str]
    file: Path | None = None
    """The Python file that defines `name`, when the text was `file.py:name`."""


def parse_spec(text: str) -> Spec:
    """Split `NAME[:key=value,…]` or `file.py:NAME[:key=value,…]`."""
    file = None
    head, _, rest = text.strip().partition(":")
    if head.lower().endswith(".py"):
        if not rest:
            raise InputError(f"say which object of the file to use, as in {head}:NAME")
        file = Path(head).expanduser()
        head, _, rest = rest.partition(":")
    options: dict[str, str] = {}
    # A comma inside parentheses belongs to the value, so that one spec can hold another.
    for item in filter(str.strip, re.split(r",(?![^()]*\))", rest)):
        key, equals, value = (part.strip() for part in item.partition("="))
        key = key.lower().replace("-", "_")
        if not equals:
            raise InputError(f"{text}: write the option {item.strip()!r} as key=value")
        if key in options:
            raise InputError(f"{text}: the option {key!r} is given twice")
        options[key] = value[1:-1] if value.startswith("(") and value.endswith(")") else value
    return Spec(head.strip(), options, file)


def parse_count(text: str | float) -> int:
    """A whole number, which may be written `1e6` or `1_000_000`."""
    try:
        number = Decimal(str(text))
        if abs(number) < 2**63 and number == int(number):
            return int(number)
    except DecimalException:
        pass
    raise InputError(f"{text!r} is not a whole number of a usable size")


def bind_options(
    target: Callable[..., Any], options: Mapping[str, Any], owner: str, skip: int = 0, given: Container[str] = ()
) -> dict[str, Any]:
    """Check `options` against the parameters of `target`, and convert each to its declared type.

    A parameter with no annotation takes the type of its default. The first `skip` parameters are not options,
    nor are those in `given`, which the caller supplies.
    """
    listed = list(inspect.signature(target).parameters.values())
    parameters = {
        parameter.name.lower(): parameter
        for parameter in listed[skip:]
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD) and parameter.name not in given
    }
    for name, parameter in parameters.items():
        if parameter.default is parameter.empty and name not in map(str.lower, options):
            raise InputError(f"{owner} needs the option {name}=…")
    bound = {}
    for name, value in options.items():
        if name.lower() not in parameters:
            raise InputError(f"{owner}: {unknown('option', name, parameters)}")
        parameter = parameters[name.lower()]
        try:
            bound[parameter.name] = _convert(value, _declared_type(target, parameter))
        except InputError as error:
            raise InputError(f"{owner}: option {name}={value}: {error}") from error
    return bound


def _declared_type(target: Callable[..., Any], parameter: inspect.Parameter) -> Any:
    if isinstance(parameter.annotation, str):
        function = target.__init__ if isinstance(target, type) else target  # type: ignore[misc]
        with suppress(NameError):  # a name imported for type checkers alone leaves the default to go by
            return typing.get_type_hints(function, include_extras=True)[parameter.name]
    elif parameter.annotation is not parameter.empty:
        return parameter.annotation
    if parameter.default is None or parameter.default is parameter.empty:
        return int | float | bool | str
    return int | float if type(parameter.default) is int else type(parameter.default)


def _convert(value: Any, declared: Any) -> Any:
    from pydantic import ConfigDict, TypeAdapter, ValidationError

    config = ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False)
    # Wrapped in a list because pydantic takes no configuration for a bare dataclass.
    adapter = TypeAdapter(list[declared], config=config)
    problem = None
    for reading in _readings(value):
        try:
            return adapter.validate_python([reading])[0]
        except ValidationError as error:
            problem = error.errors()[0]["msg"].removeprefix("Value error, ")
    raise InputError(problem)


def _readings(value: Any) -> list[Any]:
    """What typed text may mean, most specific first."""
    if not isinstance(value, str):
        return [value]
    if value.lower() == "none":
        return [None, value]
    for parse in (parse_count, float):
        try:
            return [parse(value), value]
        except ValueError:
            continue
    if "," in value:
        return [value, [_readings(part.strip())[0] for part in value.split(",") if part.strip()]]
    return [value]
