"""Decides when a run should stop recovering from faults."""

from counterplay.coordinator.stage import Fault
from counterplay.games.errors import RunError

MAX_SAME_EXCEPTION = 3
MAX_FAULTS = 10


class Strikes:
    def __init__(self) -> None:
        self._furthest = 0
        self._faults = 0
        self._exception, self._repeats, self._raised_after = "", 0, 0

    def note_stretch(self, first: int, last: int) -> None:
        """Episodes `first` to `last` were played without a fault."""
        if last > self._furthest:
            self._furthest, self._faults = last, 0
        # A bug lies somewhere in the stretch that raised it, so only a whole later stretch shows that it is passed.
        if last > first > self._raised_after:
            self._repeats = 0

    def count(self, fault: Fault) -> None:
        """Raise `RunError` if this is one too many."""
        self._faults += 1
        if fault.is_exception:
            self._repeats = self._repeats + 1 if str(fault) == self._exception else 1
            self._exception, self._raised_after = str(fault), self._furthest
        if self._repeats >= MAX_SAME_EXCEPTION:
            raise RunError(f"{MAX_SAME_EXCEPTION} times running, {fault}") from None
        if self._faults >= MAX_FAULTS:
            raise RunError(f"{MAX_FAULTS} faults came with no progress between them; the last: {fault}") from None
