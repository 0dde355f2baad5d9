"""Whole commands, each with a Ray of its own, that are interrupted or killed. `KILLS=50` makes the long form."""

import json
import os
import random
import re
import signal
import subprocess
import time
from pathlib import Path

import psutil
import pytest
from support import COMMAND, LiveCommand, assert_same_run, lines_of, needs, quick_run, wait_until

KILLS = int(os.environ.get("KILLS", "5"))

# The brake slows play while the test kills things, so that the run outlasts them. It changes no result.
BRAKED = """
import time
from pathlib import Path
from counterplay import Pace
from counterplay.agent.v_learning import VLearning

class Braked(VLearning):
    def __init__(self, seating, rng):
        super().__init__(seating, rng)
        self.pace = Pace(largest=50)

    def learn(self, batch):
        super().learn(batch)
        time.sleep(0.03 * Path({brake!r}).exists())
"""


def family(command):
    return psutil.Process(command.process.pid).children(recursive=True)


def assert_all_gone(processes):
    def alive(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    assert processes
    wait_until(lambda: not any(map(alive, processes)), seconds=60)


def await_checkpoint_write(folder):
    deadline = time.monotonic() + 60
    while not (folder.exists() and any(name.endswith(".partial") for name in os.listdir(folder))):  # noqa: PTH208
        assert time.monotonic() < deadline


@pytest.mark.timeout(300 + 30 * KILLS)
def test_a_disturbed_run_ends_bit_identical_to_a_calm_one():
    brake = Path("brake").resolve()
    Path("braked.py").write_text(BRAKED.format(brake=str(brake)))
    episodes = 6000 * KILLS
    quick_run("random", "braked.py:Braked", episodes=episodes, keep_episodes="all", out="calm")
    brake.touch()
    rng = random.Random(1)
    options = ["--seed", 0, "--episodes", episodes, "--keep-episodes", "all", "--checkpoint-seconds", 0.2]
    command = LiveCommand("run", "random", "--agent", "braked.py:Braked", "--out", "live", *options)
    try:
        for number in range(KILLS):
            role = ["agent-0", "server", "coordinator", "agent-1"][number] if number < 4 else None
            role = role or rng.choice(["agent-0", "agent-1", "server", "server", "coordinator"])
            pids = wait_until(command.pids)
            actors = [psutil.Process(pid) for pid in pids.values()]
            if number:  # the first comes before any checkpoint
                await_checkpoint_write(command.out / "checkpoints")
                time.sleep(0.2 + rng.uniform(0, 1))
            if number % 3 == 2:
                await_checkpoint_write(command.out / "checkpoints")
            if role == "coordinator":
                command.__exit__()
                assert_all_gone(actors)
                command = LiveCommand("resume", "live")
            else:
                os.kill(pids[role], signal.SIGKILL)
                wait_until(lambda: command.pids()[role] != pids[role])  # noqa: B023
                assert sum(pid != pids[each] for each, pid in command.pids().items()) == 1
        brake.unlink()
        finished = command.finish()
    finally:
        command.__exit__()
    assert finished.json["episodes"] == episodes
    restarts = re.findall(r"(?:died. Going back to|Resuming from) episode ([\d,]+)\.", finished.err)
    assert len(restarts) == KILLS and restarts[0] == "0" and len(set(restarts)) > KILLS // 2
    assert_same_run("calm", "live")


def test_ctrl_c_keeps_the_results_and_leaves_no_process(cli):
    with LiveCommand("run", "soccer", "--episodes", "1e12", "--out", "live", start_new_session=True) as run:
        wait_until(lambda: run.pids() and len(lines_of("live")) > 5)
        children = family(run)
        os.killpg(run.process.pid, signal.SIGINT)  # as a terminal sends it: to the whole group
        finished = run.finish()
    assert_all_gone(children)
    assert finished.status == 130 and "Traceback" not in finished.err
    result = json.loads(finished.out)
    assert result["status"] == "interrupted" and Path(result["report"]).exists()
    kept = cli("evaluate", "soccer", "live/policy-0.npz", "live/policy-1.npz", "--json").json
    assert kept["nash_conv"] == pytest.approx(result["nash_conv"])


def can_make_namespaces():
    return subprocess.run("unshare --net true", shell=True, capture_output=True).returncode == 0


@needs("strace")
@pytest.mark.skipif(not can_make_namespaces(), reason="needs root, to run with no route out")
def test_a_local_run_keeps_to_loopback_with_a_bare_home_and_a_proxy():
    Path("home").mkdir()
    proxy = "http://127.0.0.1:3128"
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(Path("home").resolve()),
        "http_proxy": proxy,
        "https_proxy": proxy,
    }
    trace = "strace -f -qq --seccomp-bpf -e trace=connect,bind,sendto -o trace.txt"
    script = f"ip link set lo up && {trace} {COMMAND} run random --episodes 1000 --json"
    output = subprocess.check_output(["unshare", "--net", "sh", "-c", script], env=environment)
    assert json.loads(output)["episodes"] == 1000
    calls = [line for line in Path("trace.txt").read_text().splitlines() if "sa_family=AF_INET" in line]
    assert len(calls) > 10
    assert [line for line in calls if '127.0.0.1"' not in line and '"::1"' not in line] == []
    assert not any("htons(3128)" in line for line in calls)
    assert not (Path("home/.ray").exists() or Path("home/ray_bootstrap_config.yaml").exists())
