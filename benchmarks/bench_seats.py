"""Outside players, against a V-learning actor on Ray."""

import queue
import time
from collections.abc import Iterator

import psutil
from harness import Live, Row
from peers import SECONDS, dm_env_rpc_steps_per_second

import counterplay
from counterplay.protocol.channels import open_channel
from counterplay.protocol.invite import Invite
from counterplay.v1 import game_pb2 as pb
from counterplay.v1.game_pb2_grpc import GameServiceStub

ONE_SEAT_OPEN = ("soccer", "--agent", "remote", "--agent", "v-learning", "--seed", 0)


@counterplay.batched
def wander(view):
    return view.rng.integers(view.legal.shape[1], size=len(view.states), dtype="int32")


def measure() -> Iterator[Row]:
    peer = dm_env_rpc_steps_per_second()
    with Live(*ONE_SEAT_OPEN, "--episodes", "1e7") as run:
        counterplay.join(run.out / "invite-0.json", wander)
        result = run.result()
    ours = result["steps"] / result["play_seconds"]
    yield Row(
        "A batched bot through join: steps a second ÷ dm_env_rpc's",
        ours / peer,
        500,
        detail=f"{ours:,.0f} and {peer:,.0f}",
    )

    for where, options in (("on Ray", ()), ("in the server's process", ("--in-process",))):
        with Live(*ONE_SEAT_OPEN, "--episodes", "1e12", *options) as run:
            invite = Invite.read(run.out / "invite-0.json")
            _readable_steps_per_second(invite, 1.0)  # loads the kernels
            ours = _readable_steps_per_second(invite, SECONDS)
        peer = dm_env_rpc_steps_per_second()
        yield Row(
            f"The readable RPC ÷ dm_env_rpc, with the opponent {where}",
            ours / peer,
            0.5,
            detail=f"{ours:,.0f} and {peer:,.0f}",
        )

    with Live(*ONE_SEAT_OPEN, "--episodes", "1e12") as run:
        server = psutil.Process(run.pids()["server"])
        before, after = (_after_joins(run, server, count) for count in (100, 1000))
    for what, first, last, allowed in zip(
        ("memory, MiB", "threads", "open files"), before, after, (5, 2, 2), strict=True
    ):
        yield Row(
            f"The server's growth over 1,000 joins and leaves: {what}",
            last - first,
            at_most=allowed,
            detail=f"from {first:.0f}",
        )


def _readable_steps_per_second(invite: Invite, duration: float) -> float:
    requests = queue.SimpleQueue()
    requests.put(pb.PlayRequest(join=pb.Join(token=invite.token)))
    with open_channel(invite) as channel:
        steps, started = 0, time.perf_counter()
        for response in GameServiceStub(channel).Play(iter(requests.get, None)):
            if response.HasField("turn") and (elapsed := time.perf_counter() - started) < duration:
                requests.put(pb.PlayRequest(action=response.turn.legal[steps % 5].number))
                steps += 1
            elif response.HasField("turn"):
                requests.put(None)
    return steps / elapsed


def _after_joins(run: Live, server: psutil.Process, count: int) -> tuple[float, int, int]:
    for _ in range(count):
        counterplay.join(run.out / "invite-0.json", wander, episodes=1)
    time.sleep(1)
    return server.memory_info().rss / 2**20, server.num_threads(), server.num_fds()
