"""Notes and progress bars on standard error. Users' text is shown as text, never as markup or control codes."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: object) -> str:
    """`text` with every character that could steer a terminal written out as an escape."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), str(text))


@cache
def error_console() -> "Console":
    from rich.console import Console

    return Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        error_console().print(printable(record.getMessage()))


@contextmanager
def showing_notes() -> Iterator[None]:
    """Print what Counterplay logs, above any progress bar."""
    logger = logging.getLogger("counterplay")
    before = (logger.handlers, logger.level, logger.propagate)
    logger.handlers, logger.propagate = [_Notes()], False
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.handlers, level, logger.propagate = before
        logger.setLevel(level)
