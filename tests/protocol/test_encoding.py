import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import counterplay
from counterplay.protocol.encoding import decode_seating, decode_tick, encode_seating, encode_tick
from counterplay.protocol.invite import Invite
from counterplay.protocol.messages import Pace, Result, Tick, View
from counterplay.server.sight import seating_of
from counterplay.v1 import game_pb2 as pb

EDGES = [0, 127, 128, 32_767, 32_768, 2**31 - 1]
rewards = st.one_of(st.integers(-130, 130).map(float), st.floats(-1e100, 1e100))


@given(st.lists(st.tuples(st.sampled_from(EDGES), rewards, st.booleans()), min_size=1, max_size=20))
def test_a_tick_crosses_the_wire_unchanged(rows):
    states, paid, flags = map(np.array, zip(*rows, strict=True))
    legal = np.stack([flags, ~flags, flags], axis=1)
    moves = np.stack([states, states[::-1]]).astype(np.int32)
    tick = Tick(Result(paid[None], flags, moves), view=View(3, states.astype(np.int32), ~legal, (legal, ~legal)))
    seating = seating_of(counterplay.load("rock-paper-scissors"), (1,))
    back = decode_tick(pb.PlayPackedResponse.FromString(encode_tick(tick).SerializeToString()).tick, seating)
    for sent, received in zip([*tick.result, *tick.view[:4]], [*back.result, *back.view[:4]], strict=True):
        np.testing.assert_array_equal(received, sent, strict=True)


def test_a_seating_crosses_the_wire_unchanged():
    seating = seating_of(counterplay.load("random:horizon=3", discount=0.9), (0, 1))
    np.testing.assert_equal(vars(decode_seating(encode_seating(seating))), vars(seating))


def test_the_tightest_limit_sets_the_batch():
    pace = Pace(largest=500, share=0.1, root=2)
    assert [pace.batch(played) for played in (0, 100, 10_000, 10**6)] == [1, 10, 200, 500]
    assert [Pace(root=2, doubles_after=100).batch(played) for played in (81, 100)] == [18, 40]


def test_an_invite_is_private_and_hides_its_token():
    invite, path = Invite("127.0.0.1:1", 0, "secret"), Path("invite.json")
    invite.write(path)
    assert path.stat().st_mode & 0o777 == 0o600
    assert Invite.read(path) == invite
    assert "secret" not in repr(invite)


@pytest.mark.parametrize("text", ["", "[]", json.dumps({"address": "a", "seat": "0", "token": "t"})])
def test_a_broken_invite_is_refused(cli, text):
    Path("invite.json").write_text(text)
    cli("join", "invite.json").refused("invite.json is not an invite")
