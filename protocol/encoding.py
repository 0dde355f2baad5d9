"""Messages to and from their protobuf form. Arrays travel in the narrowest type that holds them exactly."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from counterplay.games.types import Bools, Ints
from counterplay.protocol.messages import (
    MAX_BATCH,
    Bounds,
    Pace,
    Request,
    Result,
    Seating,
    Tick,
    View,
    all_legal,
)
from counterplay.v1 import game_pb2 as pb

MAX_NAME_LENGTH = 100
_DTYPES: dict[Any, np.dtype[Any]] = {
    pb.NUMBER_TYPE_INT8: np.dtype("<i1"),
    pb.NUMBER_TYPE_INT16: np.dtype("<i2"),
    pb.NUMBER_TYPE_INT32: np.dtype("<i4"),
    pb.NUMBER_TYPE_FLOAT64: np.dtype("<f8"),
}


class Malformed(ValueError):
    """A client broke the protocol or the rules. The message names the field."""


def encode_join(token: str, request: Request) -> pb.PackedJoin:
    return pb.PackedJoin(
        join=pb.Join(token=token, name=request.name[-MAX_NAME_LENGTH:], episodes=request.episodes or 0),
        largest_batch=request.pace.largest,
        batch_share=request.pace.share,
        batch_root=request.pace.root,
        batch_doubles_after=request.pace.doubles_after or 0,
        sees_others=request.sees_others,
        sees_text=request.sees_text,
    )


def decode_join(message: pb.PackedJoin) -> Request:
    name = message.join.name
    if len(name) > MAX_NAME_LENGTH or not name.isprintable():
        raise Malformed(f"join.name must be at most {MAX_NAME_LENGTH} printable characters")
    share = message.batch_share if message.HasField("batch_share") else None
    root = message.batch_root if message.HasField("batch_root") else None
    if not all(limit is None or 0 <= limit < math.inf for limit in (share, root)):
        raise Malformed("join.batch_share and join.batch_root must be finite and not negative")
    pace = Pace(message.largest_batch or MAX_BATCH, share, root, message.batch_doubles_after or None)
    return Request(name or "remote", pace, message.sees_others, message.sees_text, message.join.episodes or None)


def encode_seating(seating: Seating) -> pb.Seating:
    players = zip(seating.player_names, seating.action_names, strict=True)
    return pb.Seating(
        game=seating.game,
        seats=seating.seats,
        players=[pb.Player(name=name, actions=actions) for name, actions in players],
        state_count=seating.state_count,
        horizon=seating.horizon,
        discount=seating.discount,
        by_step=seating.by_step,
        zero_sum=seating.zero_sum,
        bounds=[pb.Bounds(**bounds._asdict()) for bounds in seating.bounds],
        observation_count=seating.observation_count or 0,
    )


def decode_seating(message: pb.Seating) -> Seating:
    return Seating(
        game=message.game,
        seats=tuple(message.seats),
        player_names=tuple(player.name for player in message.players),
        action_names=tuple(tuple(player.actions) for player in message.players),
        state_count=message.state_count,
        horizon=message.horizon,
        discount=message.discount,
        by_step=message.by_step,
        zero_sum=message.zero_sum,
        bounds=tuple(
            Bounds(np.array(each.return_low), np.array(each.return_high), each.reward_low, each.reward_high)
            for each in message.bounds
        ),
        observation_count=message.observation_count or None,
    )


def encode_tick(tick: Tick) -> pb.PlayPackedResponse:
    response = pb.PlayPackedResponse()
    message = response.tick
    message.voided, message.pause = tick.voided, tick.pause
    if result := tick.result:
        are_bytes = result.rewards.dtype.itemsize == 1
        _pack(result.rewards, pb.NUMBER_TYPE_INT8 if are_bytes else pb.NUMBER_TYPE_FLOAT64, message.result.rewards)
        message.result.ended = _pack_bits(result.ended)
        if result.moves is not None:
            _pack_integers(result.moves, message.result.moves)
    if view := tick.view:
        message.view.step = view.step
        _pack_integers(view.states, message.view.states)
        masks = view.all_legal or (view.legal,)
        message.view.legal.extend(b"" if all_legal.made(mask) else _pack_bits(mask) for mask in masks)
        message.view.state_names.extend(view.state_names or ())
        message.view.boards.extend(view.boards or ())
    return response


def decode_tick(message: pb.Tick, seating: Seating) -> Tick:
    return Tick(
        _decode_result(message.result, seating) if message.HasField("result") else None,
        message.voided,
        _decode_view(message.view, seating) if message.HasField("view") else None,
        message.pause,
    )


def encode_actions(actions: Ints) -> pb.PlayPackedRequest:
    request = pb.PlayPackedRequest()
    _pack_integers(actions, request.actions)
    return request


def decode_actions(request: pb.PlayPackedRequest, shape: tuple[int, int]) -> Ints:
    if not request.HasField("actions"):
        raise Malformed("actions: every request after the join must carry actions")
    dtype, data = _DTYPES.get(request.actions.type), request.actions.data
    if dtype is None or dtype.kind != "i":
        raise Malformed("actions.type must be NUMBER_TYPE_INT8, NUMBER_TYPE_INT16 or NUMBER_TYPE_INT32")
    if len(data) != (due := math.prod(shape) * dtype.itemsize):
        raise Malformed(f"actions.data has {len(data)} bytes, and {math.prod(shape)} actions take {due}")
    return np.frombuffer(data, dtype).reshape(shape)


def _decode_result(message: pb.Result, seating: Seating) -> Result:
    rewards = _unpack(message.rewards, np.float64).reshape(len(seating.seats), -1)
    moves = _unpack(message.moves, np.int32).reshape(seating.players, -1) if message.HasField("moves") else None
    return Result(rewards, _unpack_bits(message.ended, rewards.shape[1]), moves)


def _decode_view(message: pb.View, seating: Seating) -> View:
    states = _unpack(message.states, np.int32)
    sees_others = len(message.legal) == seating.players
    counts = seating.action_counts if sees_others else (seating.action_count,)
    masks = tuple(
        _unpack_bits(bits, len(states), count) if bits else all_legal.mask(len(states), count)
        for bits, count in zip(message.legal, counts, strict=True)
    )
    for mask in masks:
        mask.flags.writeable = False
    return View(
        message.step,
        states,
        masks[seating.seat if sees_others else 0],
        masks if sees_others else None,
        tuple(message.state_names) or None,
        tuple(message.boards) or None,
    )


def _pack_integers(values: Ints, message: pb.Array) -> None:
    size = max(int(values.max()), -int(values.min()))
    fitting = pb.NUMBER_TYPE_INT8 if size < 2**7 else pb.NUMBER_TYPE_INT16 if size < 2**15 else pb.NUMBER_TYPE_INT32
    _pack(values, fitting, message)


def _pack(values: NDArray[Any], number_type: pb.NumberType.ValueType, message: pb.Array) -> None:
    message.type, message.data = number_type, values.astype(_DTYPES[number_type], copy=False).tobytes()


def _unpack(message: pb.Array, dtype: type[np.generic]) -> NDArray[Any]:
    return np.frombuffer(message.data, _DTYPES[message.type]).astype(dtype)


def _pack_bits(flags: Bools) -> bytes:
    return np.packbits(flags).tobytes()


def _unpack_bits(data: bytes, *shape: int) -> Bools:
    return np.unpackbits(np.frombuffer(data, np.uint8), count=math.prod(shape)).view(np.bool_).reshape(shape)
