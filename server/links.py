"""A link is the match's end of a line to one player."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable
from enum import Enum, auto

from counterplay.games.types import Ints
from counterplay.protocol.messages import Request, Result, Tick


class Ending(Enum):
    """Why the server ends a sitting."""

    DONE = auto()
    ILLEGAL = auto()
    LATE = auto()
    STOPPED = auto()


class Link(ABC):
    def __init__(self, seats: tuple[int, ...], request: Request, resident: bool) -> None:
        self.seats = seats
        self.request = request
        self.resident = resident
        """True for the run's own agents; false for a guest, who came with an invite."""
        self.episodes_left = request.episodes
        self.ending: Ending | None = None
        """Why the server ended the sitting, if it has."""
        self.unsent: Result | None = None
        """The last step's result, held back so that it travels with the next view."""

    def tell(self, tick: Tick) -> None:
        self.send(tick._replace(result=self.unsent))
        self.unsent = None

    @abstractmethod
    def send(self, tick: Tick) -> None:
        """Pass a tick on, without waiting for an answer."""

    @abstractmethod
    def receive(self, timeout: float | None) -> Ints | None:
        """The answer to the last view, [seats, n], or None if the player has gone. May raise `TimeoutError`."""

    @abstractmethod
    def close(self, ending: Ending, reason: str = "") -> None:
        """End the sitting. Any thread may call this."""


class DirectLink(Link):
    """A player in this process, reached by a plain call."""

    def __init__(self, seats: tuple[int, ...], request: Request, handle: Callable[[Tick], Ints | None]) -> None:
        super().__init__(seats, request, resident=True)
        self._handle = handle
        self._answer: Ints | None = None

    def send(self, tick: Tick) -> None:
        # Copies, so that the player shares no array with the server, just as if it were in another process.
        view, result = tick.view, tick.result
        if view:
            view = view._replace(states=view.states.copy())
        if result:
            result = Result(result.rewards.astype(float), result.ended.copy(), copy.copy(result.moves))
        self._answer = self._handle(tick._replace(view=view, result=result))

    def receive(self, timeout: float | None) -> Ints | None:
        return self._answer

    def close(self, ending: Ending, reason: str = "") -> None:
        """There is no line to hang up."""
