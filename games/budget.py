"""The limits on enumerating a game, and the progress bar that shows while it takes long."""

import operator
import resource
import sys
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING, TypeVar

from counterplay.games.console import error_console
from counterplay.games.errors import InputError

if TYPE_CHECKING:
    from rich.progress import Progress

MAX_OUTCOMES = 2_000_000
MAX_SECONDS = 12
"""This and `MAX_BYTES` stop rules whose states grow, or that are slow, short of the count."""
MAX_BYTES = 1_500_000_000
QUIET_SECONDS = 0.5
"""An enumeration that is over sooner shows no bar."""
REVIEW_SECONDS = 0.1

Item = TypeVar("Item")


class TooLarge(InputError):
    """The game is past a limit on enumeration."""


class Budget:
    """Counts outcomes against a limit. Whoever sets `max_size` expects a large game, so only the count applies."""

    def __init__(self, max_size: int | None) -> None:
        self.limit = max_size or MAX_OUTCOMES
        self.listed = 0
        """The outcomes written down."""
        self.expected = 0
        """Those, and one for each joint action in the states that are waiting: the least that the game can have."""
        self._is_default = max_size is None
        self._clocks_before, self._bytes_before = _clocks(), _peak_bytes()
        self._next_review = time.monotonic() + QUIET_SECONDS
        self._bar: Progress | None = None

    def expect(self, outcomes: int) -> None:
        self.expected += outcomes
        if self.expected > self.limit:
            raise TooLarge(f"it has more than {self.limit:,} outcomes")
        self.check()

    def check(self) -> None:
        if time.monotonic() > self._next_review:
            self._review()

    def collect(self, items: Iterable[Item], what: str) -> list[Item]:
        """`list(items)`, for an iterable that may never end."""
        collected = []
        for item in items:
            collected.append(item)
            if len(collected) > self.limit:
                raise TooLarge(f"it lists more than {self.limit:,} {what}")
            self.check()
        return collected

    def close(self) -> None:
        if self._bar:
            self._bar.stop()

    def _seconds(self) -> float:
        """Processor time, so that a busy machine refuses no game; but time on the clock for rules that wait."""
        processor, wall, waits, interruptions = map(operator.sub, _clocks(), self._clocks_before)
        return float(wall if waits > interruptions else processor)

    def _review(self) -> None:
        self._next_review = time.monotonic() + REVIEW_SECONDS
        if self._is_default and self._seconds() > MAX_SECONDS:
            raise TooLarge(f"it was not finished after {MAX_SECONDS} s and {self.listed:,} outcomes")
        if self._is_default and _peak_bytes() - self._bytes_before > MAX_BYTES:
            raise TooLarge(f"its states took {MAX_BYTES / 1e9:.2g} GB after {self.listed:,} outcomes")
        if error_console().is_terminal:
            self._bar = self._bar or _start_bar()
            self._bar.update(self._bar.task_ids[0], completed=self.listed, total=self.expected, refresh=True)


def _start_bar() -> "Progress":
    from rich.progress import BarColumn, Progress

    counts = "{task.completed:,} of at least {task.total:,} outcomes"
    bar = Progress(
        "Enumerating",
        BarColumn(),
        counts,
        console=error_console(),
        transient=True,
        auto_refresh=False,
        redirect_stdout=False,
    )
    bar.add_task("")
    bar.start()
    return bar


def _clocks() -> tuple[float, float, int, int]:
    usage = resource.getrusage(getattr(resource, "RUSAGE_THREAD", resource.RUSAGE_SELF))  # macOS lacks the first
    return time.thread_time(), time.monotonic(), usage.ru_nvcsw, usage.ru_nivcsw


def _peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
