"""Whole runs through Ray and gRPC: speed, memory, start-up, checkpoints and recovery."""

import contextlib
import os
import signal
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from unittest.mock import patch

import numpy as np
import psutil
from harness import COMMAND, Live, Row, call, quiet_run, seconds, side_by_side
from peers import q_learner_steps_per_second

from counterplay.coordinator.loop import Loop
from counterplay.coordinator.ray_session import ray_session

EMPTY_ACTORS = """
from counterplay.coordinator.ray_session import ray_session
with ray_session(cpus=3):
    import ray
    @ray.remote(num_cpus=0)
    class Empty:
        def ping(self): pass
    actors = [Empty.remote() for _ in range(3)]
    ray.get([actor.ping.remote() for actor in actors])
"""


def measure() -> Iterator[Row]:
    quiet_run("soccer", episodes=1000)  # compiles
    yield from _short_run()
    yield from _memory()
    with ray_session(cpus=3):
        yield from _speed()
        yield from _checkpoints()
        yield from _growth()
    yield from _recovery()


def _speed() -> Iterator[Row]:
    peers, runs = [], []
    for seed in (101, 102, 103):
        peers.append(q_learner_steps_per_second())
        runs.append(quiet_run("soccer:horizon=10", episodes=1e7, seed=seed, in_process=False))
    ours, peer = statistics.median(run.steps / run.play_seconds for run in runs), statistics.median(peers)
    what = "Soccer, 10⁷ episodes, through Ray and gRPC"
    yield Row(
        f"{what}: steps a second ÷ OpenSpiel's Q-learners", ours / peer, 1000, detail=f"{ours:,.0f} and {peer:,.0f}"
    )
    yield Row("The worst gap of those three runs", max(run.nash_conv for run in runs), at_most=0.02)
    here = quiet_run("soccer:horizon=10", episodes=1e7, seed=101)
    rate = here.steps / here.play_seconds
    yield Row("The same in one process ÷ the Q-learners", rate / peer, detail=f"{rate:,.0f}")
    pairs = zip(here.policies, runs[0].policies, strict=True)
    differing = sum(np.count_nonzero(one.probabilities != other.probabilities) for one, other in pairs)
    yield Row("Policy entries that differ between Ray and one process", differing, at_most=0)


def _short_run() -> Iterator[Row]:
    def short() -> None:
        with tempfile.TemporaryDirectory() as out:
            call([COMMAND, "run", "soccer", "--episodes", "1000", "--out", out])

    ours, bare = side_by_side(short, lambda: call([sys.executable, "-c", EMPTY_ACTORS]))
    yield Row(
        "A short run, whole command ÷ Ray with three empty actors",
        ours / bare,
        at_most=1.3,
        detail=f"{ours:.2f} s and {bare:.2f} s",
    )


def _memory() -> Iterator[Row]:
    peaks = []
    for episodes in ("1e7", "1e8"):
        with Live("soccer", "--episodes", episodes, "--seed", 0) as run:
            processes, peak = [psutil.Process(pid) for pid in run.pids().values()], 0
            with contextlib.suppress(psutil.NoSuchProcess):
                while run.process.poll() is None:
                    peak = max(peak, *(process.memory_info().rss for process in processes))
                    time.sleep(0.2)
            run.result()
        peaks.append(peak / 2**20)
    yield Row("The largest process on soccer at 10⁸ episodes, MiB", peaks[1], at_most=1024)
    yield Row("That ÷ the same at 10⁷ episodes", peaks[1] / peaks[0], at_most=1.2, detail=f"{peaks[0]:.0f} MiB")


def _checkpoints() -> Iterator[Row]:
    costs, save = [], Loop._save
    with patch.object(Loop, "_save", lambda loop: costs.append(seconds(lambda: save(loop)))):
        run = quiet_run("random:states=20000,horizon=10", episodes=3e7, seed=0, in_process=False)
    detail = f"{len(costs)} of about {statistics.median(costs):.2f} s in {run.play_seconds:.0f} s"
    yield Row(
        "Checkpoints on a game of 20,000 states, % of play",
        100 * sum(costs) / run.play_seconds,
        at_most=5,
        detail=detail,
    )


def _growth() -> Iterator[Row]:
    """Time per step, so that 1 means that time grows just as the job does."""

    def pace(game: str, episodes: float = 1e6) -> float:
        run = quiet_run(game, episodes=episodes, seed=0, in_process=False)
        return run.play_seconds / run.steps

    base = pace("random:states=200")
    for what, game, episodes, allowed in (
        ("states", "random:states=2000", 1e6, 1.5),
        ("horizon", "random:states=200,horizon=50", 1e6, 1.2),
        ("actions", "random:states=200,actions=50", 1e6, 10),
        ("episodes", "random:states=200", 1e7, 1.2),
    ):
        yield Row(f"A run's time per step, with ten times the {what}", pace(game, episodes) / base, at_most=allowed)


def _recovery() -> Iterator[Row]:
    times = []
    with Live("soccer", "--episodes", "1e12", "--checkpoint-seconds", 1) as run:
        for role in ("agent-0", "server", "agent-1"):
            time.sleep(2)
            killed, started = run.pids()[role], time.perf_counter()
            os.kill(killed, signal.SIGKILL)
            while run.pids()[role] == killed:
                time.sleep(0.005)
            times.append(time.perf_counter() - started)
    with ray_session(cpus=1):
        import ray

        from counterplay.coordinator.actor import Actor

        def start_actor() -> None:
            actor = ray.remote(num_cpus=0)(Actor).remote()
            ray.get(actor.run.remote(exec, "import counterplay.coordinator.roles", {}))
            ray.kill(actor)

        start_actor()  # uses up the worker that Ray starts ahead of need
        (start,) = side_by_side(start_actor)
    ours = statistics.median(times)
    yield Row(
        "From a kill to all being seated again ÷ starting an actor",
        ours / start,
        at_most=2,
        detail=f"{ours:.2f} s and {start:.2f} s",
    )
