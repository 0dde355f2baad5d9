"""Outside players, through the commands."""

import io
import json
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hosting import hosting, seated
from support import COMMAND, ROOT, LiveCommand, lines_of, needs, quick_run, wait_until

import counterplay
from counterplay.protocol.invite import Invite
from counterplay.server.tls import make_credentials

BOTS = ROOT / "examples" / "bots.py"
NODE_CLIENT = ROOT / "examples" / "node" / "client.js"


@pytest.fixture
def invite():
    """Seat 0 of soccer against uniform play."""
    with hosting() as host:
        host.invites[0].write(Path("invite.json"))
        yield "invite.json"


def typing(monkeypatch, *lines):
    monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in lines)))


def test_two_clients_play_a_served_game_to_the_end():
    with LiveCommand("serve", "soccer", "--episodes", 3000, "--out", "live") as server:
        tokens = [Invite.read(server.invite(seat)).token for seat in (0, 1)]
        command = [COMMAND, "join", server.invite(1), "--agent", f"{BOTS}:first_legal", "--name", "idle", "--json"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as other:
            visit = counterplay.join(server.invite(0), f"{BOTS}:attacker")
            assert json.load(other.stdout)["mean_return"] == pytest.approx(-visit.mean_return)
        finished = server.finish()
    assert other.returncode == 0
    assert (visit.episodes, finished.json["episodes"], finished.json["nash_conv"]) == (3000, 3000, None)
    assert finished.json["scores"][0] == pytest.approx(visit.mean_return) and visit.mean_return > 0.3
    assert "counterplay join" in finished.err
    assert lines_of("live")[-1]["seated"][1] == "idle"
    assert not list(Path("live").glob("invite-*"))
    written = [path.read_bytes() for path in Path("live").rglob("*") if path.is_file()]
    assert not any(token.encode() in data for token in tokens for data in [*written, finished.err.encode()])


@pytest.mark.parametrize(("options", "score"), [((), 1.0), (("--forfeit",), 1 / 3)])
def test_leaving_is_counted_and_can_be_a_forfeit(options, score):
    Path("rock.py").write_text("def bot(view):\n    return 'rock'\n")
    agents = ("--agent", "remote", "--agent", "rock.py:bot")
    with LiveCommand(
        "run", "rock-paper-scissors", *agents, "--episodes", 2, "--in-process", "--out", "live", *options
    ) as run:
        call, _ = seated(Invite.read(run.invite(0)))
        call.requests.put(None)
        assert list(call.call) == []
        counterplay.join(run.invite(0), lambda view: "paper")
        result = run.finish().json
    assert (result["episodes"], result["voided"]) == (2, [1, 0])
    assert result["scores"] == pytest.approx([score, -score])


def test_ctrl_c_does_not_wait_for_a_person_or_blame_them():
    with LiveCommand("run", "soccer", "--in-process", "--episodes", "1e12", "--out", "live") as run:
        call, _ = seated(Invite.read(run.invite(0)))
        run.process.send_signal(signal.SIGINT)
        assert list(call.call) == []
        call.close()
        finished = run.finish()
    assert finished.status == 130 and json.loads(finished.out)["voided"] == [0, 0]
    assert list(Path("live/checkpoints").iterdir())


def test_a_joining_bot_imports_neither_ray_nor_numba(invite):
    script = (
        f"import sys, counterplay; counterplay.join({invite!r}, lambda view: 'stay', episodes=1);"
        "print([name for name in ('ray', 'numba', 'scipy', 'pyarrow') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


def test_any_agent_can_join(cli, invite):
    counterplay.solve("soccer", out="solved")
    for agent in (["solved/policy-0.npz"], ["nash", "--game", "soccer"]):
        visit = cli("join", invite, "--episodes", 2000, "--json", "--agent", *agent).json
        assert visit["episodes"] == 2000 and visit["mean_return"] > 0.3
    assert counterplay.join(invite, "v-learning", episodes=50).policy.probabilities.shape[1] == 5


def test_an_agent_that_does_not_fit_never_takes_the_seat(cli, invite):
    counterplay.solve("soccer:horizon=3", out="other")
    cli("join", invite, "--agent", "other/policy-0.npz").refused("not a policy for seat 0")
    cli("join", invite, "--agent", "nash").refused("--game")
    cli("join", invite, "--agent", "nash", "--game", "soccer:rows=3").refused("not the game")
    cli("join", invite, "--agent", "nash-q").refused("every seat")
    cli("join", invite, "--episodes", 0).refused("at least 1")


def test_a_person_can_join(cli, invite, monkeypatch):
    typing(monkeypatch, *["stay"] * 12)
    finished = cli("join", invite, "--episodes", 1)
    assert finished.status == 0 and "Episode over" in finished.out and "+-----" in finished.out


def test_a_person_in_a_run_quits_with_everything_kept(cli):
    command = [COMMAND, "run", "rock-paper-scissors", "--agent", "human", "--agent", "v-learning", "--in-process"]
    finished = subprocess.run([*command, "--out", "run", "--json"], input="r\np\nq\n", text=True, capture_output=True)
    result = json.loads(finished.stdout)
    assert (result["episodes"], result["seated"][0]) == (2, "human") and "you: paper" in finished.stderr
    assert Path("run/policy-1.npz").exists()
    shutil.rmtree("run/checkpoints")
    cli("resume", "run").refused("would erase")
    assert lines_of("run")[-1]["episodes"] == 2


def test_play_shows_moves_asks_again_and_keeps_score(cli, monkeypatch):
    Path("rock.py").write_text("def bot(view):\n    return 'rock'\n")
    typing(monkeypatch, "lizard", "", "PAPER", "7", "s", "1", "q")
    finished = cli("play", "rock-paper-scissors", "--against", "rock.py:bot")
    assert finished.status == 0
    assert finished.out.count("is not a legal move") == 3
    assert re.findall(r"you: (\w+), .*: rock. Your reward: (\S+)", finished.out) == [
        ("paper", "1"),
        ("scissors", "-1"),
        ("paper", "1"),
    ]
    assert "0.3333 an episode over 3; the game's value to you is 0." in finished.out


def test_play_against_solved_saved_and_learning_opponents(cli, monkeypatch):
    folder = quick_run("soccer", episodes=100).out
    for against in ([], ["--against", folder], ["--against", "v-learning"]):
        typing(monkeypatch, *["stay"] * 20)
        assert cli("play", "soccer", "--seat", 1, "--episodes", 2, "--json", *against).json["episodes"] == 2
    cli("play", "soccer", "--seat", 2).refused("0 to 1")
    cli("play", "traffic-light").refused("--against")


def test_a_bot_is_told_what_is_legal():
    with pytest.raises(counterplay.RunError, match=r"answered 'fly' in state .*0 \(up\)"):
        quick_run("soccer", lambda view: "fly", episodes=1)


def test_own_certificate_goes_into_the_invite_without_its_key(cli):
    Path("both.pem").write_text("".join(make_credentials("localhost")))
    tls = ("--tls-certificate", "both.pem", "--tls-key", "both.pem", "--public-host", "localhost")
    with LiveCommand("run", "soccer", "--in-process", "--episodes", "1e12", "--out", "live", *tls) as run:
        assert "PRIVATE" not in run.invite(0).read_text()
        assert counterplay.join(run.invite(0), "uniform", episodes=5).episodes == 5
    Path("junk.pem").write_text("junk")
    cli("serve", "soccer", "--tls-certificate", "junk.pem", "--tls-key", "both.pem").refused("junk.pem")


@pytest.fixture(scope="session")
def node_client():
    if not (NODE_CLIENT.parent / "node_modules").exists():
        install = ["npm", "install", "--no-package-lock", "--no-audit", "--no-fund"]
        subprocess.run(install, cwd=NODE_CLIENT.parent, check=True)
    return ["node", NODE_CLIENT]


@needs("npm")
def test_the_node_client_plays_over_tls(node_client):
    from counterplay.server.gateway import Endpoint

    with hosting(endpoint=Endpoint(credentials=make_credentials("127.0.0.1"))) as host:
        host.invites[0].write(Path("invite.json"))
        output = subprocess.check_output([*node_client, "invite.json", "5"], text=True, timeout=60)
        assert output.count("ended with reward") == 5
        assert host.sittings(0) == [("node", 5, 0)]


@needs("npm")
def test_a_person_and_then_a_killed_script_leave_a_true_report(node_client):
    """The story of docs/outside-players.md, over Ray."""
    Path("slow.py").write_text(
        "import time\nfrom pathlib import Path\nfrom counterplay.agent.v_learning import VLearning\n"
        f"class Slow(VLearning):\n    def learn(self, batch):\n        super().learn(batch)\n"
        f"        time.sleep(0 if Path({str(Path('go').resolve())!r}).exists() else 0.05)\n"
    )
    with LiveCommand("run", "soccer", "--agent", "slow.py:Slow", "--episodes", 20_000, "--out", "live") as run:
        person = subprocess.run([COMMAND, "join", run.invite(0)], input="stay\n" * 10 + "q\n", text=True, timeout=100)
        with subprocess.Popen([*node_client, run.invite(0)], stdout=subprocess.PIPE, text=True) as script:
            for _ in range(3):
                assert "ended" in script.stdout.readline()
            script.kill()
        wait_until(lambda: sum(each["seat"] == 0 for each in run.record["sittings"]) >= 4)
        Path("go").touch()
        result = run.finish().json
    sittings = [each for each in result["sittings"] if each["seat"] == 0]
    assert person.returncode == 0
    assert [each["name"] for each in sittings if each["outside"]] == ["human", "node"]
    assert sum(each["episodes"] for each in sittings) == result["episodes"] == 20_000
    assert result["voided"][0] >= 1 and result["voided"][1] == 0 and result["nash_conv"] > 0
    assert all(name in Path(result["report"]).read_text() for name in ("human", "node"))
