"""The two ways of saying the same things: packed arrays, and named fields for one episode."""

from collections.abc import Sequence
from typing import Any, Protocol, TypeVar

import numpy as np
from google.protobuf.message import DecodeError

from counterplay.games.types import Bools, Ints
from counterplay.protocol.encoding import Malformed, decode_actions, decode_join, encode_seating, encode_tick
from counterplay.protocol.messages import Request, Seating, Tick, View
from counterplay.server.sight import list_legal
from counterplay.v1 import game_pb2 as pb

Message = TypeVar("Message", pb.PlayRequest, pb.PlayPackedRequest)


class Dialect(Protocol):
    def join(self, first: bytes) -> tuple[str, Request]:
        """The token and the request in a call's first message."""

    def welcome(self, seating: Seating) -> Any: ...

    def say(self, tick: Tick, seating: Seating) -> Any: ...

    def hear(self, answer: bytes, view: View, seating: Seating) -> Ints:
        """The actions, [seats, n], in the answer to `view`."""


class Packed:
    def join(self, first: bytes) -> tuple[str, Request]:
        join = _parse(pb.PlayPackedRequest, first, is_first=True).join
        return join.join.token, decode_join(join)

    def welcome(self, seating: Seating) -> pb.PlayPackedResponse:
        return pb.PlayPackedResponse(seating=encode_seating(seating))

    def say(self, tick: Tick, seating: Seating) -> pb.PlayPackedResponse:
        return encode_tick(tick)

    def hear(self, answer: bytes, view: View, seating: Seating) -> Ints:
        return decode_actions(_parse(pb.PlayPackedRequest, answer), (len(seating.seats), len(view.states)))


class Readable:
    def join(self, first: bytes) -> tuple[str, Request]:
        join = _parse(pb.PlayRequest, first, is_first=True).join
        return join.token, decode_join(pb.PackedJoin(join=join, largest_batch=1, sees_others=True, sees_text=True))

    def welcome(self, seating: Seating) -> pb.PlayResponse:
        return pb.PlayResponse(seating=encode_seating(seating))

    def say(self, tick: Tick, seating: Seating) -> pb.PlayResponse:
        response = pb.PlayResponse(voided=tick.voided)
        if result := tick.result:
            assert result.moves is not None
            outcome = response.outcome
            for names, move in zip(seating.action_names, result.moves[:, 0].tolist(), strict=True):
                outcome.moves.add(number=move, name=names[move])
            outcome.reward, outcome.ended = result.rewards.item(), result.ended.item()
        if view := tick.view:
            assert view.state_names and view.boards
            turn = response.turn
            turn.step, turn.state = view.step, view.states.item()
            turn.state_name, turn.board = view.state_names[0], view.boards[0]
            for number, name in _legal(view.legal[0], seating.action_names[seating.seat]).items():
                turn.legal.add(number=number, name=name)
        return response

    def hear(self, answer: bytes, view: View, seating: Seating) -> Ints:
        request, names = _parse(pb.PlayRequest, answer), seating.action_names[seating.seat]
        field = request.WhichOneof("request")
        if field not in ("action", "action_name"):
            raise Malformed(f"action or action_name is missing; {list_legal(view.legal[0], names)}")
        said = getattr(request, field)
        for number, name in _legal(view.legal[0], names).items():
            if said in (number, name):
                return np.array([[number]], np.int32)
        raise Malformed(f"{field} is {said!r:.100}, which is illegal here; {list_legal(view.legal[0], names)}")


def _parse(kind: type[Message], data: bytes, is_first: bool = False) -> Message:
    try:
        request = kind.FromString(data)
    except DecodeError:
        raise Malformed(f"the request is not a valid {kind.__name__}") from None
    if is_first and not request.HasField("join"):
        raise Malformed("join: the first request of a call must be a join")
    return request


def _legal(mask: Bools, names: Sequence[str]) -> dict[int, str]:
    return {number: names[number] for number, legal in enumerate(mask.tolist()) if legal}
