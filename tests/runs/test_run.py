"""Runs in one process: results, the folder, bad input and resuming."""

import json
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import assert_same_run, lines_of, quick_run

import counterplay
from counterplay.agent.v_learning import VLearning
from counterplay.coordinator import loop
from counterplay.coordinator.folder import RunFolder
from counterplay.coordinator.stage import Fault
from counterplay.coordinator.strikes import Strikes


def test_the_json_has_the_promised_keys_and_agrees_with_evaluate(cli):
    result = cli("run", "random", "--episodes", "2e4", "--in-process", "--out", "run", "--json").json
    again = cli("evaluate", "random", "run/policy-0.npz", "run/policy-1.npz", "--json").json
    for key in ("values", "gains", "nash_conv", "exploitability"):
        assert result[key] == pytest.approx(again[key], abs=1e-12)
    assert (result["episodes"], result["steps"]) == (20_000, 100_000)
    assert result["nash_conv"] < 0.5 and result["play_seconds"] > 0
    assert (result["cce_gap"], result["ce_gap"], result["regret"]) == (None, None, None)
    assert [each["role"] for each in result["processes"]] == ["coordinator", "server", "agent-0", "agent-1"]
    record = json.loads(Path(result["out"], "run.json").read_text())
    assert (record["status"], record["settings"]["seed"]) == ("finished", result["seed"])


def test_a_seed_repeats_a_run_and_pauses_change_nothing(monkeypatch):
    quick_run("soccer", episodes=5000, out="one")
    other_seed = quick_run("soccer", episodes=5000, seed=1)
    monkeypatch.setattr(loop, "STRETCH_SECONDS", 0.0)
    quick_run("soccer", episodes=5000, out="two", checkpoint_seconds=0.01)
    assert_same_run("one", "two")
    assert lines_of(other_seed.out) != lines_of("one")


def test_until_stops_at_the_first_evaluation_that_reaches_it():
    result = quick_run("random", until=0.3)
    gaps = [line["nash_conv"] for line in lines_of(result.out)]
    assert gaps[-1] == result.nash_conv <= 0.3 < min(gaps[:-1])


def test_the_sample_is_bounded_even_and_part_of_the_whole():
    whole, sample = (
        pd.read_parquet(quick_run("soccer", episodes=5000, keep_episodes=keep).out / "episodes")
        for keep in ("all", 100)
    )
    assert whole.episode.nunique() == whole.ended.sum() == 5000
    assert sample.episode.unique().tolist() == list(range(0, 5000, 64))
    assert sample.astype(object).equals(whole[whole.episode % 64 == 0].reset_index(drop=True).astype(object))
    goals = whole[whole.reward_0 == 1]
    assert len(goals) and (goals.action_name_0 == "right").all() and goals.ended.all()
    assert whole.state_name[0].startswith("A(2,1) B(1,3)")


def test_fixed_policies_are_evaluated_as_they_are():
    counterplay.solve("soccer", out="solved")
    assert quick_run("soccer", ["solved/policy-0.npz", "nash"], episodes=10).nash_conv == pytest.approx(0, abs=1e-9)
    assert quick_run("soccer", "uniform", episodes=10).nash_conv == pytest.approx(1.63915685)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["socer"], "did you mean 'soccer'"),
        (["soccer", "--agent", "v-lerning"], "did you mean 'v-learning'"),
        (["soccer", "--agent", "v-learning:presett=paper"], "did you mean 'preset'"),
        (["soccer", *["--agent", "uniform"] * 3], "2 seats"),
        (["soccer", "--agent", "nash-q", "--agent", "uniform"], "centralized"),
        (["soccer", "--agent", "missing.npz"], "missing.npz"),
        (["soccer", "--agent", "missing.py:Mine"], "no such file"),
        (["soccer", "--agent", "human"], "one human"),
        (["soccer", "--public-host", "example.invalid"], "--listen"),
        (["soccer", "--agent", "posterior", "--agent", "best-response", "--until", 0.1], "regret"),
        (["soccer", "--agent", "remote", "--until", 0.1], "--until"),
        (["soccer", "--agent", "best-response"], "current_policy"),
        (["soccer", "--episodes", "1.5"], "whole number"),
        (["soccer", "--episodes", "0"], "episodes"),
        (["soccer", "--until", "nan"], "until"),
        (["soccer", "--seed", "-1"], "seed"),
        (["soccer", "--keep-episodes", "some"], "keep"),
        (["soccer", "--horizon", "1e9"], "horizon"),
        (["soccer", "--horizon", "inf", "--discount", 0.9], "--horizon 44"),
        (["soccer", "--in-process", "--address", "auto"], "--address"),
        (["soccer", "--place", "agent-2:a=b"], "unknown role"),
        (["soccer", "--listen", "host:port"], "--listen"),
        (["soccer", "--listen", "127.0.0.1:99999"], "--listen"),
        (["traffic-light", "--agent", "nash"], "zero-sum"),
    ],
)
def test_bad_input_is_refused_before_anything_starts(cli, monkeypatch, arguments, words):
    monkeypatch.setattr("counterplay.coordinator.plan.ray_session", None)
    cli("run", *arguments).refused(words)
    assert not list(Path().iterdir())


def test_a_folder_that_holds_a_run_is_never_overwritten(cli):
    quick_run("random", episodes=10, out="run")
    before = Path("run/run.json").read_bytes()
    cli("run", "soccer", "--out", "run").refused("already holds", "counterplay resume")
    assert Path("run/run.json").read_bytes() == before


def test_a_run_that_cannot_start_spoils_nothing(cli):
    Path("run").mkdir()
    others = [Path("run/invite-party.json"), Path("run/.thesis.partial")]
    for path in others:
        path.touch()
    with socket.create_server(("127.0.0.1", 0)) as busy:
        listen = f":{busy.getsockname()[1]}"
        cli("serve", "random", "--listen", listen, "--out", "run").refused("cannot listen")
        quick_run("random", horizon=np.int64(3), episodes=10, out="run")
        before = Path("run/run.json").read_bytes()
        cli("resume", "run", "--episodes", 20, "--listen", listen).refused("cannot listen")
    assert Path("run/run.json").read_bytes() == before and all(path.exists() for path in others)
    assert cli("resume", "run", "--episodes", 20, "--json").json["steps"] == 60


def test_an_exception_counts_only_while_play_gets_no_further():
    strikes, fault = Strikes(), Fault("agent-0 raised OSError", is_exception=True)
    for start in range(0, 1000, 200):
        strikes.note_stretch(start, start + 100)
        strikes.note_stretch(start + 100, start + 200)
        strikes.count(fault)
    strikes.note_stretch(900, 1010)
    strikes.count(fault)
    with pytest.raises(counterplay.RunError, match="3 times running"):
        strikes.count(fault)


def test_two_commands_cannot_write_one_folder(cli):
    quick_run("random", episodes=10, out="run")
    held = RunFolder(Path("run"))
    cli("resume", "run").refused("another command")
    held.close()


class Fragile(VLearning):
    """Raises `failure` once its seat has played 3,000 episodes."""

    failure = None
    played = 0

    def learn(self, batch):
        super().learn(batch)
        self.played += len(batch[0].actions)
        if self.failure and self.played > 3000:
            raise self.failure


@pytest.mark.parametrize("keep", ["all", 50])
@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_broken_run_keeps_its_results_and_resumes_exactly(monkeypatch, failure, keep):
    monkeypatch.setattr(loop, "CHECKPOINT_SHARE", 1.0)
    options = {"episodes": 6000, "keep_episodes": keep, "report": False}
    quick_run("random", Fragile, out="calm", **options)
    with monkeypatch.context() as patch, pytest.raises(type(failure)):
        patch.setattr(Fragile, "failure", failure)
        quick_run("random", Fragile, out="run", checkpoint_seconds=1e-6, **options)
    kept = counterplay.evaluate("random", "run/policy-0.npz", "run/policy-1.npz")
    assert kept.nash_conv == pytest.approx(lines_of("run")[-1]["nash_conv"])
    assert json.loads(Path("run/run.json").read_text())["status"] in ("interrupted", "failed")
    newest = max(Path("run/checkpoints").iterdir())
    damaged = bytearray(newest.read_bytes())
    damaged[len(damaged) // 2] ^= 0xFF
    newest.write_bytes(damaged)
    assert counterplay.resume("run", agents=Fragile, progress=False).episodes == 6000
    assert newest.with_suffix(".damaged").exists()
    assert_same_run("calm", "run")


def test_resume_extends_a_finished_run_from_anywhere(cli, monkeypatch):
    counterplay.export(counterplay.load("random"), "game.npz")
    first = quick_run("game.npz", episodes=2000, out="run")
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert cli("resume", "../run", "--json").json["nash_conv"] == first.nash_conv
    longer = cli("resume", "../run", "--episodes", "3e4", "--json").json
    assert (longer["episodes"], longer["steps"]) == (30_000, 150_000)
    assert longer["nash_conv"] < first.nash_conv and longer["play_seconds"] > first.play_seconds
    assert pd.read_parquet("../run/episodes").episode.unique().tolist() == list(range(0, 30_000, 4))
    cli("resume", "../run", "--episodes", 100).refused("30,000")
    Path("../game.npz").unlink()
    counterplay.export(counterplay.load("random:seed=1"), "../game.npz")
    cli("resume", "../run", "--episodes", "1e5").refused("has changed")
    cli("resume", ".").refused("holds no run")


def test_a_learner_without_a_snapshot_cannot_be_resumed():
    class Forgetful(counterplay.Agent):
        def act(self, view):
            return np.zeros(len(view.states), int)

    out = quick_run("random", Forgetful, episodes=100).out
    with pytest.raises(counterplay.InputError, match="from Python"):
        counterplay.resume(out)
    with pytest.raises(counterplay.InputError, match="no snapshot"):
        counterplay.resume(out, agents=Forgetful, episodes=200)
    assert lines_of(out)[-1]["episodes"] == 100


def test_what_a_learner_prints_stays_out_of_the_json(cli):
    Path("noisy.py").write_text("def bot(view):\n    print('thinking')\n    return 0\n")
    finished = cli("run", "random", "--agent", "noisy.py:bot", "--episodes", 2, "--in-process", "--json")
    assert finished.json["episodes"] == 2 and "thinking" in finished.err


@pytest.mark.parametrize(
    ("statement", "absent"),
    [
        ("import counterplay.agent", ("ray", "numba", "grpc", "counterplay.coordinator", "counterplay.server")),
        ("import counterplay.cli; counterplay.cli.make_app()", ("ray", "numpy", "pydantic")),
        ("import counterplay; counterplay.run('random', episodes=1, in_process=True)", ("ray",)),
    ],
)
def test_heavy_libraries_load_only_where_used(statement, absent):
    script = f"{statement}; import sys; print([name for name in {absent} if name in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
