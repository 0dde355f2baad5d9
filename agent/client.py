"""Seats a player at a server, over the packed stream."""

import queue
from types import TracebackType

import grpc

from counterplay.agent.player import Player
from counterplay.games.errors import RunError
from counterplay.protocol.channels import open_channel
from counterplay.protocol.encoding import decode_seating, decode_tick, encode_actions, encode_join
from counterplay.protocol.invite import Invite
from counterplay.protocol.messages import Request, Seating
from counterplay.v1 import game_pb2 as pb
from counterplay.v1.game_pb2_grpc import GameServiceStub

DIAL_SECONDS = 15.0


class Disconnected(RunError):
    """The call ended with a status other than OK."""


def describe(invite: Invite) -> Seating:
    """Ask about the game without taking the seat."""
    with open_channel(invite) as channel:
        try:
            response = GameServiceStub(channel).Describe(pb.DescribeRequest(token=invite.token), timeout=DIAL_SECONDS)
        except grpc.RpcError as error:
            raise _disconnected(invite.address, error) from None
    return decode_seating(response.seating)


def _disconnected(address: str, error: grpc.RpcError) -> Disconnected:
    return Disconnected(f"{address}: {error.code().name}: {error.details()}")


class Connection:
    """One sitting. It holds the seat from the moment it is made until it is closed."""

    def __init__(self, invite: Invite, request: Request) -> None:
        self._address = invite.address
        self._requests: queue.SimpleQueue[pb.PlayPackedRequest | None] = queue.SimpleQueue()
        self._requests.put(pb.PlayPackedRequest(join=encode_join(invite.token, request)))
        self._channel = open_channel(invite)
        self._call = GameServiceStub(self._channel).PlayPacked(iter(self._requests.get, None))
        if (welcome := self._read()) is None:
            raise Disconnected(f"the run at {invite.address} has ended")
        self.seating = decode_seating(welcome.seating)

    def play(self, player: Player) -> bool:
        """Answer ticks until the server pauses (True) or ends the sitting (False)."""
        while response := self._read():
            tick = decode_tick(response.tick, self.seating)
            if (actions := player.handle(tick)) is not None:
                self._requests.put(encode_actions(actions))
            if tick.pause:
                return True
        return False

    def close(self) -> None:
        self._call.cancel()
        self._requests.put(None)
        self._channel.close()

    def __enter__(self) -> "Connection":
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        self.close()

    def _read(self) -> pb.PlayPackedResponse | None:
        try:
            return next(self._call, None)
        except grpc.RpcError as error:
            self.close()
            raise _disconnected(self._address, error) from None
