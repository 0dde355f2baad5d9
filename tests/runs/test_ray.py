"""Runs over real Ray and real gRPC, on a Ray that was already started."""

import asyncio
import os
from pathlib import Path

import psutil
import pytest
from support import ROOT, assert_same_run, lines_of, quick_run, wait_until

import counterplay
from counterplay.coordinator import strikes
from counterplay.coordinator.placement import Node, place
from counterplay.server.tls import make_credentials

pytestmark = pytest.mark.usefixtures("shared_ray")


@pytest.mark.parametrize(
    ("game", "agents"),
    [
        ("soccer", ["posterior", "v-learning"]),
        ("oshi-zumo", [f"{ROOT}/examples/my_learner.py:MyLearner", "nash"]),
        ("random", ["v-learning", "best-response"]),
        ("traffic-light", "optimistic-nash-vi"),
    ],
)
def test_ray_and_in_process_agree_bit_for_bit(game, agents):
    result = quick_run(game, agents, episodes=400, out="ray", in_process=False)
    quick_run(game, agents, episodes=400, out="here")
    assert_same_run("ray", "here")
    pids = [each["pid"] for each in result.processes]
    assert len(set(pids)) == len(pids) and pids[0] == os.getpid()
    wait_until(lambda: not any(map(psutil.pid_exists, pids[1:])))


def test_it_learns_inside_a_running_event_loop_as_in_a_notebook():
    async def cell():
        return quick_run("soccer", episodes=1e6, in_process=False)

    assert asyncio.run(cell()).nash_conv < 0.25


def test_the_same_exception_three_times_stops_the_run(cli):
    Path("helper.py").write_text("def ratio(step):\n    return 1 // (2 - step)\n")
    Path("buggy.py").write_text("from helper import ratio\n\ndef bot(view):\n    return ratio(view.step)\n")
    finished = cli("run", "soccer", "--agent", "uniform", "--agent", "buggy.py:bot", "--out", "run")
    assert finished.status == 1 and "Traceback" not in finished.err
    assert finished.err.count("Going back") == 2
    assert "3 times running, agent-1 raised" in finished.err and "helper.py, line 2: ZeroDivisionError" in finished.err
    assert '"failed"' in Path("run/run.json").read_text()


def test_deaths_with_no_progress_stop_the_run(monkeypatch):
    monkeypatch.setattr(strikes, "MAX_FAULTS", 2)
    with pytest.raises(counterplay.RunError, match=r"2 faults came with no progress.*agent-0 on .* died"):
        quick_run("random", [lambda view: os._exit(1), "uniform"], in_process=False)


def test_an_illegal_action_is_not_tried_again():
    bot = counterplay.batched(lambda view: view.states * 0 + 7)
    with pytest.raises(counterplay.RunError, match=r"^<lambda> in seat 1: actions\[0\] is 7"):
        quick_run("random", ["uniform", bot], in_process=False, out="run")
    assert lines_of("run") == []


def test_own_agents_need_no_route_to_the_public_host():
    Path("both.pem").write_text("".join(make_credentials("elsewhere.invalid")))
    tls = {"tls_certificate": "both.pem", "tls_key": "both.pem", "public_host": "elsewhere.invalid"}
    assert quick_run("random", "uniform", episodes=10, in_process=False, **tls).episodes == 10


def test_a_missing_label_is_named_at_once(cli):
    finished = cli("run", "random", "--place", "agent-1:gpu=yes")
    assert finished.status == 1 and "agent-1 needs a node with a CPU and the label gpu=yes" in finished.err


def test_roles_spread_over_nodes_around_their_pins():
    a, b, c = (Node(name, name, {"rack": name}, 1) for name in "abc")
    roles, nodes = ["server", "agent-0", "agent-1"], [a, b, c, Node("idle", "0", {}, 0)]
    assert place(roles, nodes, {"agent-1": "rack=a"}, {}) == {"agent-1": a, "server": b, "agent-0": c}
    assert place(["agent-1"], nodes, {}, {"server": a, "agent-0": b}, suspects={"c"}) == {"agent-1": a}
