"""A real gRPC server on loopback, with its match in a thread, and clients that speak raw protobuf to it."""

import queue
import threading
from contextlib import contextmanager

import grpc
import pytest

import counterplay
from counterplay.agent.player import request_of
from counterplay.agent.recipes import recipe_of
from counterplay.coordinator.roles import ServerRole
from counterplay.protocol.channels import open_channel
from counterplay.server.gateway import Endpoint
from counterplay.server.links import DirectLink, Ending
from counterplay.server.match import Terms
from counterplay.server.service import Ticket
from counterplay.server.sight import seating_of
from counterplay.v1 import game_pb2 as pb
from counterplay.v1.game_pb2_grpc import GameServiceStub


class Host:
    def __init__(self, game, residents, episodes, endpoint, **terms):
        self.game = counterplay.load(game)
        seats = range(self.game.players)
        tickets = {f"token-{seat}": Ticket(seating_of(self.game, (seat,)), resident=False) for seat in seats}
        self.role = ServerRole(self.game, Terms(seed=7, episodes=episodes, **terms), tickets, endpoint)
        self.match = self.role.match
        self.invites = [self.role.door().invite(seat, f"token-{seat}") for seat in seats]
        self.players = {}
        for seat, source in residents.items():
            recipe = recipe_of(source)
            player = self.players[seat] = recipe.build(seating_of(self.game, (seat,)), seed=seat)
            self.match.seats.sit(DirectLink((seat,), request_of(player.agent, recipe.name), player.handle))
        self.stop = threading.Event()
        self.thread = threading.Thread(target=self._play)

    def _play(self):
        while self.match.tally.episodes < self.match.terms.episodes and not self.stop.is_set():
            self.match.play(self.match.terms.episodes, 0.05)
        self.role.clear_seats(Ending.DONE, "")

    def sittings(self, seat):
        return [(each.name, each.episodes, each.voided) for each in self.match.tally.sittings if each.seat == seat]


@contextmanager
def hosting(game="soccer", residents=None, episodes=10**9, endpoint=None, **terms):
    """By default seat 0 is open, and uniform play holds seat 1."""
    host = Host(game, {1: "uniform"} if residents is None else residents, episodes, endpoint or Endpoint(), **terms)
    host.thread.start()
    try:
        yield host
    finally:
        host.stop.set()
        host.role.close(failed=False)
        host.thread.join()


class RawCall:
    def __init__(self, invite, method="Play"):
        self.channel = open_channel(invite)
        self.requests = queue.SimpleQueue()
        self.call = getattr(GameServiceStub(self.channel), method)(iter(self.requests.get, None), timeout=60)

    def read(self):
        return next(self.call)

    def move(self, **fields):
        self.requests.put(pb.PlayRequest(**fields))
        return self.read()

    def finish_episode(self):
        """Stays put in soccer until the episode ends, and reads on to the next turn if one comes."""
        while not (response := self.move(action=4)).outcome.ended:
            pass
        if not response.HasField("turn"):
            next(self.call, None)

    def refusal(self):
        """The status that ends the call."""
        with pytest.raises(grpc.RpcError) as raised:
            list(self.call)
        self.close()
        return raised.value.code().name, raised.value.details()

    def close(self):
        self.call.cancel()
        self.requests.put(None)
        self.channel.close()


def sit(invite, **join):
    """A readable call that has sent its Join."""
    call = RawCall(invite)
    call.requests.put(pb.PlayRequest(join=pb.Join(**{"token": invite.token, "name": "guest"} | join)))
    return call


def seated(invite, **join):
    """A readable call, and its first turn."""
    call = sit(invite, **join)
    assert call.read().HasField("seating")
    return call, call.read().turn
