"""The settings that a caller puts in place of a game's own."""

import math
from numbers import Real
from typing import Any, NamedTuple

from counterplay.games.errors import InputError
from counterplay.games.model import MAX_HORIZON, MAX_SIZE
from counterplay.games.specs import parse_count


class Overrides(NamedTuple):
    """None leaves a setting alone."""

    horizon: float | None
    """A whole number, or infinity for no horizon."""
    discount: float | None
    max_size: int | None

    @classmethod
    def checked(cls, horizon: float | str | None, discount: float | None, max_size: float | str | None) -> "Overrides":
        return cls(_horizon(horizon), _discount(discount), _max_size(max_size))

    @property
    def limit(self) -> int:
        return self.max_size or MAX_SIZE

    def given(self) -> dict[str, Any]:
        return {key: value for key, value in self._asdict().items() if value is not None}

    def fields(self) -> dict[str, Any]:
        """Those that are set, as fields of `Game`."""
        return self.given() | ({"horizon": None} if self.horizon == math.inf else {})

    def over(self, horizon: float | None, discount: float | None, usual_horizon: int | None = None) -> dict[str, Any]:
        """The fields of `Game`, given what a file says."""
        horizon = usual_horizon if horizon is None else horizon
        return {"horizon": None} | Overrides(horizon, discount, None).fields() | self.fields()


def is_infinite(given: float | str | None) -> bool:
    return str(given).strip().lower() in ("inf", "infinity")


def _horizon(given: float | str | None) -> float | None:
    if is_infinite(given):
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
