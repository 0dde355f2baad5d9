"""A stage is where the server and the agents live. The run's loop is the same on every stage."""

import secrets
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from counterplay.coordinator.lineup import Entry
from counterplay.coordinator.roles import AgentRole, Door, Process, ServerRole, this_process
from counterplay.games.model import Game
from counterplay.games.types import Arrays
from counterplay.protocol.invite import Invite
from counterplay.server.gateway import Endpoint
from counterplay.server.links import DirectLink
from counterplay.server.match import Stretch, Terms
from counterplay.server.service import Ticket
from counterplay.server.sight import seating_of

T = TypeVar("T")


class Fault(Exception):
    """Something died, was cut off or raised an exception. Going back to a checkpoint may mend it."""

    def __init__(self, message: str, is_exception: bool) -> None:
        super().__init__(message)
        self.is_exception = is_exception


class Stage(ABC):
    def __init__(self, game: Game, terms: Terms, entries: Sequence[Entry], endpoint: Endpoint | None) -> None:
        self.entries = entries
        self.failed = True
        """What guests are told on closing."""
        self._game, self._terms, self._endpoint = game, terms, endpoint
        self._guest_tokens = [secrets.token_hex(16) for _ in range(game.players)]
        self._tickets = {
            token: Ticket(seating_of(game, (seat,)), resident=False) for seat, token in enumerate(self._guest_tokens)
        }
        self._door: Door | None = None

    def invites(self) -> list[Invite]:
        return [self._door.invite(seat, token) for seat, token in enumerate(self._guest_tokens)] if self._door else []

    @abstractmethod
    def set_up(self, snapshots: dict[str, Arrays]) -> list[Process]:
        """Start whatever is not running, put each role in the state of its snapshot or at its start, and seat all."""

    @abstractmethod
    def play(self, until: int, seconds: float) -> tuple[Stretch, float]:
        """A stretch of play, and the seconds of it that other processes spent loading kernels."""

    @abstractmethod
    def ask_server(self, method: Callable[..., T], *arguments: Any) -> T:
        """Call a method of `ServerRole`."""

    @abstractmethod
    def ask_agents(self, method: Callable[..., T], *arguments: Any, only: Entry | None = None) -> list[T]:
        """Call a method of `AgentRole` on every agent, or on one."""

    @abstractmethod
    def send_guests_home(self) -> None:
        """Any thread may call this, at any time."""

    @abstractmethod
    def close(self) -> None:
        """End every sitting, and stop whatever was started."""


class InProcessStage(Stage):
    """Everything in this process, joined by plain calls. Exceptions reach the caller as they are."""

    _server: ServerRole | None = None

    def set_up(self, snapshots: dict[str, Arrays]) -> list[Process]:
        self._server = ServerRole(self._game, self._terms, self._tickets, self._endpoint)
        self._server.restore(snapshots.get("server"))
        self._door = self._server.door()
        self._agents = {entry.role: AgentRole(entry) for entry in self.entries}
        for entry in self.entries:
            agent = self._agents[entry.role]
            agent.restore(snapshots.get(entry.role))
            self._server.match.seats.sit(DirectLink(entry.seats, agent.request, agent.player.handle))
        return [this_process(role) for role in ("server", *self._agents)]

    def play(self, until: int, seconds: float) -> tuple[Stretch, float]:
        return self.ask_server(ServerRole.play, until, seconds)[0], 0.0

    def ask_server(self, method: Callable[..., T], *arguments: Any) -> T:
        return method(self._server, *arguments)

    def ask_agents(self, method: Callable[..., T], *arguments: Any, only: Entry | None = None) -> list[T]:
        return [method(self._agents[entry.role], *arguments) for entry in ([only] if only else self.entries)]

    def send_guests_home(self) -> None:
        if self._server:
            self._server.send_guests_home()

    def close(self) -> None:
        if self._server:
            self._server.close(self.failed)
