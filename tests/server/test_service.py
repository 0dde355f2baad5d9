"""The gRPC service, from the outside."""

import socket
import threading
import time
from dataclasses import replace

import grpc
import numpy as np
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from hosting import RawCall, hosting, seated, sit
from support import wait_until

import counterplay
from counterplay.agent.client import Connection, Disconnected, describe
from counterplay.agent.player import request_of
from counterplay.agent.recipes import recipe_of
from counterplay.protocol.channels import MAX_CONNECTIONS, MAX_REQUEST_BYTES, MAX_WAITING_CALLS, open_channel
from counterplay.server.gateway import Endpoint
from counterplay.server.tls import make_credentials
from counterplay.v1 import game_pb2 as pb


def messages_to(agent, game, monkeypatch, episodes=200):
    """Every response that crosses the wire to `agent` in seat 0."""
    received, read = [], Connection._read
    monkeypatch.setattr(Connection, "_read", lambda self: received.append(read(self)) or received[-1])
    with hosting(game, episodes=episodes) as host:
        player = recipe_of(agent).build(describe(host.invites[0]), seed=0)
        with Connection(host.invites[0], request_of(player.agent, agent)) as connection:
            connection.play(player)
    assert player.episodes == episodes
    return received[:-1]


def fields_set(message, prefix=""):
    found = set()
    for field, value in message.ListFields():
        nested = field.message_type and field.message_type.name != "Array"
        for each in (value if field.is_repeated else [value]) if nested else ():
            found |= fields_set(each, f"{prefix}{field.name}.")
        found |= set() if nested else {prefix + field.name}
    return found


def test_v_learning_is_sent_no_tables_and_no_moves(monkeypatch):
    welcome, *ticks = messages_to("v-learning", "soccer", monkeypatch)
    sent = set().union(*(fields_set(each.tick) for each in ticks))
    assert sent == {"view.step", "view.states", "view.legal", "result.rewards", "result.ended"}
    assert all(len(each.tick.view.legal) <= 1 for each in ticks)
    assert welcome.ByteSize() < 400


def test_what_a_seat_is_told_does_not_grow_with_the_game(monkeypatch):
    small, large = (messages_to("uniform", f"random:states={count}", monkeypatch, 1)[0] for count in (200, 2000))
    assert large.ByteSize() - small.ByteSize() <= 1  # one more digit in the name


def test_nobody_is_told_anything_until_all_have_moved():
    with hosting("rock-paper-scissors", residents={}) as host:
        first, second = sit(host.invites[0]), sit(host.invites[1])
        for call in (first, second):
            call.read()
            assert call.read().HasField("turn")
        first.requests.put(pb.PlayRequest(action_name="paper"))
        heard = []
        listeners = [threading.Thread(target=lambda c=call: heard.append(c.read())) for call in (first, second)]
        for listener in listeners:
            listener.start()
        time.sleep(0.3)
        assert not heard
        second.requests.put(pb.PlayRequest(action=0))
        for listener in listeners:
            listener.join()
        assert sorted(each.outcome.reward for each in heard) == [-1, 1]
        assert [move.name for move in heard[0].outcome.moves] == ["paper", "rock"]
        first.close(), second.close()


def test_the_server_is_healthy():
    with hosting() as host, open_channel(host.invites[0]) as channel:
        request = health_pb2.HealthCheckRequest(service="counterplay.v1.GameService")
        assert health_pb2_grpc.HealthStub(channel).Check(request).status == health_pb2.HealthCheckResponse.SERVING


@pytest.mark.parametrize("token", ["", "token-", "token-0 ", "töken"])
def test_a_wrong_token_opens_nothing(token):
    with hosting() as host:
        assert sit(host.invites[0], token=token).refusal()[0] == "UNAUTHENTICATED"
        with pytest.raises(Disconnected, match="UNAUTHENTICATED"):
            describe(replace(host.invites[0], token=token))


def test_a_token_opens_its_own_seat_and_cannot_displace_a_guest():
    with hosting() as host:
        assert describe(replace(host.invites[0], seat=1)).seats == (0,)
        call, _ = seated(host.invites[0])
        assert sit(host.invites[0]).refusal() == ("ALREADY_EXISTS", "another client holds seat 0")
        assert call.move(action=4).HasField("outcome")
        call.close()


@pytest.mark.parametrize(
    ("fields", "named"),
    [({"action": 5}, "action is 5"), ({"action_name": "fly"}, "action_name is 'fly'"), ({}, "action or action_name")],
)
def test_an_illegal_move_names_the_field_and_harms_no_other_seat(fields, named):
    with hosting(residents={}) as host:
        other = sit(host.invites[1])
        call, _ = seated(host.invites[0])
        other.read(), other.read()
        call.requests.put(pb.PlayRequest(**fields))
        code, details = call.refusal()
        assert code == "INVALID_ARGUMENT"
        assert named in details and "0 (up), 1 (down)" in details
        assert other.move(action=0).voided
        again, _ = seated(host.invites[0])
        assert other.read().turn.step == 0
        assert (host.sittings(0), host.sittings(1)) == ([("guest", 0, 1)], [("guest", 0, 0)])
        again.close(), other.close()


@pytest.mark.parametrize(
    ("actions", "expected"),
    [
        (pb.Array(type=pb.NUMBER_TYPE_INT8, data=bytes([0, 9])), "actions[1] is 9"),
        (pb.Array(type=pb.NUMBER_TYPE_INT8, data=bytes(3)), "actions.data has 3 bytes"),
        (pb.Array(type=pb.NUMBER_TYPE_FLOAT64, data=bytes(16)), "actions.type"),
        (None, "actions: "),
    ],
)
def test_malformed_packed_actions_are_named(actions, expected):
    with hosting() as host:
        call = RawCall(host.invites[0], "PlayPacked")
        call.requests.put(pb.PlayPackedRequest(join=pb.PackedJoin(join=pb.Join(token="token-0"), largest_batch=2)))
        call.requests.put(pb.PlayPackedRequest(actions=actions))
        code, details = call.refusal()
        assert code == "INVALID_ARGUMENT" and expected in details


def test_bad_first_messages_are_refused():
    with hosting() as host, open_channel(host.invites[0]) as channel:
        play = channel.stream_stream("/counterplay.v1.GameService/Play")
        for data, status in [
            (b"\xff\xff\xff", "INVALID_ARGUMENT"),
            (pb.PlayRequest(action=1).SerializeToString(), "INVALID_ARGUMENT"),
            (pb.PlayRequest(join=pb.Join(token="token-0", name="\x1b[2J")).SerializeToString(), "INVALID_ARGUMENT"),
            (bytes(MAX_REQUEST_BYTES + 1), "RESOURCE_EXHAUSTED"),
        ]:
            with pytest.raises(grpc.RpcError) as raised:
                list(play(iter([data]), timeout=30))
            assert raised.value.code().name == status


def test_a_hanging_client_loses_its_seat_at_the_deadline():
    with hosting(residents={0: "uniform", 1: "uniform"}, move_deadline=0.2) as host:
        call, _ = seated(host.invites[0])
        assert call.refusal()[0] == "DEADLINE_EXCEEDED"
        wait_until(lambda: len(host.sittings(0)) > 1 and host.sittings(0)[-1][0] == "uniform")
        assert ("guest", 0, 1) in host.sittings(0)


def test_no_learner_trains_on_a_voided_batch():
    class Counter(counterplay.Agent):
        learned = dropped = 0

        def act(self, view):
            return np.full(len(view.states), 4)

        def learn(self, batch):
            assert [step.view.step for step in batch] == list(range(10))
            self.learned += len(batch[0].actions)

        def drop(self):
            self.dropped += 1

    with hosting(residents={1: Counter}, episodes=3) as host:
        call, _ = seated(host.invites[0])
        call.move(action=4)
        call.close()
        wait_until(lambda: host.players[1].agent.dropped)
        call, _ = seated(host.invites[0])
        for _ in range(3):
            call.finish_episode()
        assert list(call.call) == []
        call.close()
        assert (host.players[1].agent.learned, host.match.tally.steps) == (3, 30)
        assert host.sittings(0) == [("guest", 3, 1)]


def test_a_benched_learner_comes_back_unchanged():
    with hosting(residents={0: "v-learning", 1: "uniform"}) as host:
        wait_until(lambda: host.match.tally.episodes > 100)
        call, _ = seated(host.invites[0], episodes=3)
        time.sleep(0.1)  # so that a pause, which hands the learner its last result, follows this episode
        call.finish_episode()
        wait_until(lambda: host.players[0].episodes == host.sittings(0)[0][1])
        before = host.players[0].snapshot()
        call.finish_episode()
        np.testing.assert_equal(host.players[0].snapshot(), before)
        call.finish_episode()
        assert list(call.call) == []
        call.close()
        wait_until(lambda: len(host.sittings(0)) == 3 and host.sittings(0)[2][1])
        assert [each[0] for each in host.sittings(0)] == ["v-learning", "guest", "v-learning"]
        assert host.sittings(0)[1] == ("guest", 3, 0)


def test_silent_calls_cannot_lock_a_player_out():
    with hosting() as host:
        silent = [RawCall(host.invites[0]) for _ in range(MAX_WAITING_CALLS + 8)]
        wait_until(lambda: sum(call.call.done() for call in silent) >= 8)
        assert any(call.call.done() and call.call.code().name == "RESOURCE_EXHAUSTED" for call in silent)
        call, _ = seated(host.invites[0])
        assert call.move(action=4).HasField("outcome")
        for each in [call, *silent]:
            each.close()


def test_play_goes_on_through_a_flood_of_connections():
    with hosting() as host:
        call, _ = seated(host.invites[0])
        port = int(host.invites[0].address.rpartition(":")[2])
        flood = [socket.create_connection(("127.0.0.1", port), timeout=3) for _ in range(MAX_CONNECTIONS + 20)]
        assert flood[-1].recv(1) == b""  # closed at once, with no greeting
        assert call.move(action=4).HasField("outcome")
        for each in [call, *flood]:
            each.close()


def test_tls_needs_the_invites_certificate():
    with hosting(endpoint=Endpoint(credentials=make_credentials("127.0.0.1"))) as host:
        invite = host.invites[0]
        assert describe(invite).game == "soccer"
        assert "PRIVATE" not in invite.certificate
        for certificate in (None, make_credentials("127.0.0.1").certificate):
            with pytest.raises(Disconnected, match="UNAVAILABLE"):
                describe(replace(invite, certificate=certificate))


def test_a_port_in_use_is_refused():
    with hosting() as host, pytest.raises(counterplay.InputError, match="cannot listen"):
        port = int(host.invites[0].address.rpartition(":")[2])
        hosting(endpoint=Endpoint(port=port)).__enter__()
