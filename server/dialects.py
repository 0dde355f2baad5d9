"""The two ways of saying the same things: packed arrays, and named fields for one episode."""

from typing import Any, Protocol

import numpy as np

from counterplay.games.types import Ints
from counterplay.protocol.encoding import Malformed, decode_actions, decode_join, encode_seating, encode_tick
from counterplay.protocol.messages import Request, Seating, Tick, View
from counterplay.v1 import game_pb2 as pb


class Dialect(Protocol):
    def join(self, first: Any) -> tuple[str, Request]:
        """The token and the request in a call's first message."""

    def welcome(self, seating: Seating) -> Any: ...

    def say(self, tick: Tick, seating: Seating) -> Any: ...

    def hear(self, answer: Any, view: View, seating: Seating) -> Ints:
        """The actions, [seats, n], in the answer to `view`."""


class Packed:
    def join(self, first: pb.PlayPackedRequest) -> tuple[str, Request]:
        return first.join.join.token, decode_join(first.join)

    def welcome(self, seating: Seating) -> pb.PlayPackedResponse:
        return pb.PlayPackedResponse(seating=encode_seating(seating))

    def say(self, tick: Tick, seating: Seating) -> pb.PlayPackedResponse:
        return encode_tick(tick)

    def hear(self, answer: pb.PlayPackedRequest, view: View, seating: Seating) -> Ints:
        return decode_actions(answer, (len(seating.seats), len(view.states)))


class Readable:
    def join(self, first: pb.PlayRequest) -> tuple[str, Request]:
        as_packed = pb.PackedJoin(join=first.join, largest_batch=1, sees_others=True, sees_text=True)
        return first.join.token, decode_join(as_packed)

    def welcome(self, seating: Seating) -> pb.PlayResponse:
        return pb.PlayResponse(seating=encode_seating(seating))

    def say(self, tick: Tick, seating: Seating) -> pb.PlayResponse:
        response = pb.PlayResponse(voided=tick.voided)
        if result := tick.result:
            assert result.moves is not None
            for names, move in zip(seating.action_names, result.moves[:, 0].tolist(), strict=True):
                response.outcome.moves.add(number=move, name=names[move])
            response.outcome.reward, response.outcome.ended = result.rewards.item(), result.ended.item()
        if view := tick.view:
            assert view.state_names and view.boards
            turn = response.turn
            turn.step, turn.state = view.step, view.states.item()
            turn.state_name, turn.board = view.state_names[0], view.boards[0]
            for number, name in _legal(view, seating).items():
                turn.legal.add(number=number, name=name)
        return response

    def hear(self, answer: pb.PlayRequest, view: View, seating: Seating) -> Ints:
        legal = _legal(view, seating)
        field = answer.WhichOneof("request")
        for number, name in legal.items():
            if (field == "action" and answer.action == number) or (
                field == "action_name" and answer.action_name == name
            ):
                return np.array([[number]], np.int32)
        said = (
            f"{field} is {getattr(answer, field)!r:.100}" if field in ("action", "action_name") else "action is missing"
        )
        listed = ", ".join(f"{number} ({name})" for number, name in list(legal.items())[:50])
        raise Malformed(f"{said}; the legal actions are {listed}{', …' if len(legal) > 50 else ''}")


def _legal(view: View, seating: Seating) -> dict[int, str]:
    names = seating.action_names[seating.seat]
    return {number: names[number] for number, legal in enumerate(view.legal[0].tolist()) if legal}
