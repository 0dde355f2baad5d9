"""The real `ray up`, with the shipped cluster file and the commands of docs/clusters.md."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from hosts import booted_hosts
from pages import blocks
from support import ROOT, assert_same_run, lines_of, quick_run, wait_until

import counterplay

pytestmark = [pytest.mark.cluster, pytest.mark.timeout(1800)]

UP, RUN, DOWN = (block.text for block in blocks("docs/clusters.md") if block.language == "sh")


@pytest.fixture(scope="module")
def hosts():
    with booted_hosts() as hosts:
        (hosts.home("worker-a") / ".counterplay-labels").write_text("rack=a")
        hosts.run("launcher", UP)
        hosts.run("launcher", RUN)
        yield hosts
        hosts.run("launcher", DOWN)
        wait_until(lambda: "raylet" not in hosts.run("head", "ps -e -o stat,comm | grep -v ^Z"))


def hosts_by_role(folder):
    return {each["role"]: each["host"] for each in json.loads((folder / "run.json").read_text())["processes"]}


def test_soccer_is_learned_on_three_hosts_as_in_one_process(hosts):
    folder = hosts.home("launcher") / "soccer-run"
    placed = hosts_by_role(folder)
    assert sorted(placed[role] for role in ("server", "agent-0", "agent-1")) == ["head", "worker-a", "worker-b"]
    assert lines_of(folder)[-1]["nash_conv"] < 0.25
    assert_same_run(folder, quick_run("soccer", episodes=1e6).out)


def test_own_files_reach_pinned_nodes_with_no_shared_disk(hosts):
    for example in ("inspection.py", "my_learner.py"):
        shutil.copy(ROOT / "examples" / example, ".")
    game, agents = "inspection.py:Smuggling", ["my_learner.py:MyLearner", "solved/policy-1.npz"]
    counterplay.solve(game, out="solved")
    shutil.copytree(".", hosts.home("head"), dirs_exist_ok=True)
    options = f"--agent {agents[0]} --agent {agents[1]} --place server:rack=a --place agent-1:rack=a --seed 0"
    hosts.run("head", f"counterplay run {game} --address auto --episodes 2000 --out own {options}")
    placed = hosts_by_role(hosts.home("head") / "own")
    assert placed["server"] == placed["agent-1"] == "worker-a" != placed["agent-0"]
    assert_same_run(hosts.home("head") / "own", quick_run(game, agents, episodes=2000).out)
    compared = json.loads(
        hosts.run(
            "head", f"counterplay compare {game} {agents[0]} v-learning --seeds 3 --episodes 2000 --address auto --json"
        )
    )
    assert len(compared["summaries"]) == 2


def test_a_class_joins_a_hosted_game_from_other_machines(hosts):
    folder = hosts.home("head") / "class"
    server = hosts.start("head", "counterplay serve soccer --listen 0.0.0.0:7000 --episodes 2 --out class")
    wait_until((folder / "invite-1.json").exists)
    for seat, name in enumerate(("worker-a", "worker-b")):
        assert "BEGIN CERTIFICATE" in (folder / f"invite-{seat}.json").read_text()
        shutil.copy(folder / f"invite-{seat}.json", hosts.home(name) / "invite.json")
    shutil.copy(ROOT / "examples" / "bots.py", hosts.home("worker-a"))
    bot = hosts.start("worker-a", "counterplay join invite.json --agent bots.py:attacker --name student")
    assert "Episode over" in hosts.run("worker-b", "yes stay | counterplay join invite.json")
    assert (bot.wait(), server.wait()) == (0, 0)
    assert lines_of(folder)[-1]["seated"] == ["student", "human"]
    assert "student" in (folder / "report.html").read_text()


def test_a_run_survives_a_cut_link_and_a_lost_machine(hosts):
    folder, log = hosts.home("head") / "faults", hosts.home("head") / "faults.log"
    command = "counterplay run soccer --address auto --episodes 2e7 --seed 0 --out faults --checkpoint-seconds 1"
    run = hosts.start("head", f"{command} 2> faults.log", stdout=subprocess.DEVNULL)
    wait_until(lambda: list(folder.glob("checkpoints/*.npz")))
    invite = json.loads((folder / "invite-0.json").read_text())
    assert invite["address"].startswith("192.0.2.") and "BEGIN CERTIFICATE" in invite["certificate"]
    for lose, name in ((hosts.cut, "worker-a"), (hosts.power_off, "worker-b")):
        assert name in hosts_by_role(folder).values()
        lose(name)
        wait_until(lambda: name not in hosts_by_role(folder).values() or run.poll(), seconds=300)  # noqa: B023
    assert run.wait() == 0, log.read_text()
    assert set(hosts_by_role(folder).values()) == {"head"}
    assert log.read_text().count("Going back to episode") >= 2
    assert_same_run(folder, quick_run("soccer", episodes=2e7, out=Path("calm")).out)
