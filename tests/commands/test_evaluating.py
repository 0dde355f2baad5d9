import runpy
from pathlib import Path

import numpy as np
import pytest
from support import ROOT

import counterplay


def test_unlisted_pairs_are_counted(cli):
    np.savez("few.npz", step=[0], state=[0], probabilities=[[1, 0, 0, 0, 0]])
    unlisted = counterplay.load("random").pairs.size - 1
    assert cli("evaluate", "random", "few.npz", "uniform", "--json").json["unlisted"] == [unlisted, 0]
    assert f"{unlisted} and 0, played uniformly" in cli("evaluate", "random", "few.npz", "uniform").out


def test_the_saved_best_response_earns_the_worst_case(cli):
    alone = cli("evaluate", "soccer", "uniform", "--player", 1, "--out", "reply", "--json").json
    assert alone["shortfall"] == pytest.approx(1.63915685 / 2)
    assert alone["weak_states"][0]["name"] in cli("evaluate", "soccer", "uniform", "--player", "b").out
    together = cli("evaluate", "soccer", "reply/policy-0.npz", "uniform", "--json").json
    assert together["values"][1] == pytest.approx(alone["worst_case"])
    cli("evaluate", "soccer", "uniform", "--player", 1, "--out", "reply").refused("already holds")


def test_a_function_in_a_file(cli):
    Path("mine.py").write_text(
        "def rock(seen, share=1.0):\n    print('asked')\n    return [[share, 1 - share, 0]] * len(seen.states)\n"
    )
    assert cli("evaluate", "rock-paper-scissors", "mine.py:rock", "--json").json["nash_conv"] == 2
    mixed = cli("evaluate", "rock-paper-scissors", "mine.py:rock:share=0.5", "--player", 0, "--json").json
    assert mixed["worst_case"] == -0.5
    cli("evaluate", "rock-paper-scissors", "mine.py:rok").refused("did you mean 'rock'")


def test_the_example(capsys):
    runpy.run_path(str(ROOT / "examples" / "function_policy.py"), run_name="__main__")
    assert "Exploitability" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["soccer", "half.npz", "uniform"], ["half.npz", "add up to 0.5"]),
        (["soccer", "uniform", "none.npz"], ["none.npz"]),
        (["soccer", "half.npz"], ["half.npz", "--player"]),
        (["soccer", "uniform", "uniform", "uniform"], ["2 players", "3 policies"]),
        (["soccer", "uniform", "uniform", "--player", 0], ["alone"]),
        (["soccer", "uniform", "--player", 2], ["0 to 1"]),
        (["soccer", "uniform", "--player", "goalie"], ["unknown player"]),
        (["soccer", "uniform", "--out", "x"], ["--player"]),
        (["soccer", "."], ["policy-0.npz"]),
        (["public-goods", "uniform", "--player", 0], ["3 players"]),
    ],
)
def test_bad_input(cli, arguments, words):
    np.savez("half.npz", state=[0], probabilities=[[0.1] * 5])
    cli("evaluate", *arguments).refused(*words)


def test_a_policy_for_another_game(cli):
    cli("solve", "soccer:horizon=3", "--out", "short")
    finished = cli("evaluate", "soccer", "short")
    finished.refused("another game")
    assert finished.err.count("policy-0.npz") == 1
