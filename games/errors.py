"""The errors that end a command with one message and no traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Something that the user supplied is wrong. The message names the cause and the place."""


class RunError(RuntimeError):
    """The input was accepted, but the work could not be finished."""


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the nearest one suggested."""
    choices = sorted(known)
    if close := get_close_matches(name.lower(), choices, n=1):
        return InputError(f"unknown {kind} {name!r}; did you mean {close[0]!r}?")
    if not choices:
        return InputError(f"unknown {kind} {name!r}; there are none")
    listed = ", ".join(choices[:20]) + (", …" if len(choices) > 20 else "")
    return InputError(f"unknown {kind} {name!r}; choose from {listed}")
