"""What runs in the server's process and in each agent's. A stage calls these methods, directly or through Ray."""

import os
import socket
from collections.abc import Mapping
from typing import NamedTuple, TypedDict

from counterplay.agent.client import Connection
from counterplay.agent.fixed import Fixed
from counterplay.agent.player import request_of
from counterplay.coordinator.lineup import Entry
from counterplay.games.kernels import Stopwatch
from counterplay.games.model import Game
from counterplay.games.policy import Policy
from counterplay.games.types import Arrays
from counterplay.protocol.invite import Invite
from counterplay.server.gateway import Endpoint, Gateway
from counterplay.server.links import Ending
from counterplay.server.match import Match, Stretch, Terms
from counterplay.server.service import Ticket
from counterplay.server.tally import Tally


class Process(TypedDict):
    role: str
    host: str
    pid: int


def this_process(role: str) -> Process:
    return Process(role=role, host=socket.gethostname(), pid=os.getpid())


class Door(NamedTuple):
    """How to reach a server."""

    address: str
    inner_address: str
    host: str
    certificate: str | None
    fingerprint: str

    def invite(self, seat: int, token: str) -> Invite:
        return Invite(self.address, seat, token, self.certificate, self.fingerprint)

    def inner_invite(self, seat: int, token: str) -> Invite:
        return Invite(self.inner_address, seat, token, self.certificate, server_name=self.host)


class Answer(NamedTuple):
    """What an agent has to show."""

    policies: dict[int, Policy | None]
    joint_policy: Policy | None
    figures: dict[str, float]


class ServerRole:
    def __init__(self, game: Game, terms: Terms, tickets: Mapping[str, Ticket], endpoint: Endpoint | None) -> None:
        self.match = Match(game, terms)
        self._gateway = Gateway(self.match.seats, tickets, endpoint) if endpoint else None

    def door(self) -> Door | None:
        if self._gateway is None:
            return None
        endpoint = self._gateway.endpoint
        certificate = endpoint.credentials.certificate if endpoint.credentials else None
        return Door(
            endpoint.address, endpoint.inner_address, endpoint.dialled_host, certificate, self.match.game.fingerprint
        )

    def play(self, until: int, seconds: float) -> tuple[Stretch, float]:
        """The stretch, and the seconds of it that went to loading kernels."""
        stopwatch = Stopwatch()
        return self.match.play(until, seconds), stopwatch.loading

    def tally(self) -> Tally:
        return self.match.tally

    def joint_policy(self) -> Policy | None:
        return self.match.joint_play.policy() if self.match.joint_play else None

    def snapshot(self) -> Arrays:
        return self.match.snapshot()

    def restore(self, snapshot: Arrays | None) -> None:
        self.match.restore(snapshot)

    def clear_seats(self, ending: Ending, reason: str) -> None:
        """End every sitting. This may be called during `play`, and cuts it short."""
        for link in self.match.seats.everyone():
            self.match.seats.dismiss(link, ending, reason)

    def send_guests_home(self) -> None:
        """Stop waiting for people, during `play` too, so that the run can end."""
        for link in self.match.seats.everyone():
            if not link.resident:
                self.match.seats.dismiss(link, Ending.DONE)

    def close(self, failed: bool) -> None:
        self.clear_seats(*((Ending.STOPPED, "the run failed") if failed else (Ending.DONE, "")))
        if self._gateway:
            self._gateway.close()


class AgentRole:
    def __init__(self, entry: Entry) -> None:
        self._entry = entry
        self._connection: Connection | None = None

    def restore(self, snapshot: Arrays | None) -> None:
        """Make the agent anew, and give it the snapshot if there is one."""
        self.player = self._entry.build()
        self.request = request_of(self.player.agent, self._entry.recipe.name)
        if snapshot is not None:
            self.player.restore(snapshot)

    def connect(self, invite: Invite) -> None:
        if self._connection:
            self._connection.close()
        self._connection = Connection(invite, self.request)

    def play(self) -> float:
        """Play until the server pauses. Return the seconds that went to loading kernels."""
        assert self._connection is not None
        stopwatch = Stopwatch()
        try:
            self._connection.play(self.player)
        except BaseException:
            self._connection.close()
            raise
        return stopwatch.loading

    def answer(self) -> Answer:
        agent = self.player.agent
        figures = {name: float(value) for name, value in agent.figures().items()}
        return Answer({seat: agent.policy(seat) for seat in self._entry.seats}, agent.joint_policy(), figures)

    def current_policies(self) -> dict[int, Policy | None]:
        return {seat: self.player.agent.current_policy(seat) for seat in self._entry.seats}

    def follow(self, policy: Policy) -> None:
        assert isinstance(self.player.agent, Fixed)
        self.player.agent.follow(policy)

    def record(self) -> Arrays | None:
        return self.player.agent.record()

    def snapshot(self) -> Arrays | None:
        return self.player.snapshot()
