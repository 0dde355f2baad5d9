import subprocess
import sys
from pathlib import Path

import pytest

import counterplay


def test_solve_writes_policies_that_evaluate_reads(cli):
    solved = cli("solve", "jamming", "--out", "best", "--json").json
    assert solved["values"][0] == pytest.approx(2.726039886476)
    assert solved["out"] == str(Path("best").resolve())
    assert 0 < solved["solve_seconds"] < 1
    assert solved["cce_gap"] is solved["tolerance"] is None
    for policies in (["best/policy-0.npz", "best/policy-1.npz"], ["best"]):
        checked = cli("evaluate", "jamming", *policies, "--json").json
        assert (checked["values"], checked["unlisted"]) == (solved["values"], [0, 0])
        assert checked["nash_conv"] < 1e-12


def test_a_general_sum_game_gets_a_joint_policy(cli):
    solved = cli("solve", "shapley", "--equilibrium", "CE", "--out", "best", "--json").json
    assert (solved["equilibrium"], solved["nash_conv"]) == ("ce", None)
    assert [path.name for path in Path("best").iterdir()] == ["joint-policy.npz"]
    for policy in ("best/joint-policy.npz", "best"):
        assert cli("evaluate", "shapley", policy, "--json").json["ce_gap"] < 1e-12
    cli("evaluate", "shapley", "best/joint-policy.npz", "--player", 0).refused("joint-policy.npz", "without --player")


def test_stationary_policies_read_back(cli):
    endless = ("big-match", "--horizon", "inf", "--discount", 0.999)
    assert "Tolerance" in cli("solve", *endless, "--out", "best").out
    checked = cli("evaluate", *endless, "best", "--player", 0, "--json").json
    assert abs(checked["worst_case"] - 500) <= checked["tolerance"] + 1e-6


def test_the_text_shows_the_first_move_and_no_rounding_noise(cli):
    text = cli("solve", "rock-paper-scissors").out
    assert "rock: 0.3333" in text
    assert "e-1" not in cli("solve", "soccer").out
    assert "(go, stop): 1" in cli("solve", "traffic-light", "--weights", "1,0").out


def test_a_folder_with_policies_is_not_overwritten(cli):
    cli("solve", "soccer", "--out", "best")
    before = Path("best/policy-0.npz").read_bytes()
    cli("solve", "jamming", "--out", "best").refused("already holds")
    assert Path("best/policy-0.npz").read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["shapley", "--equilibrium", "nash"], "--equilibrium cce"),
        (["shapley", "--equilibrium", "cee"], "did you mean"),
        (["shapley", "--weights", "1"], "2 finite numbers"),
        (["shapley", "--weights", "1,x"], "2 finite numbers"),
        (["soccer", "--weights", "1,0"], "correlated"),
    ],
)
def test_bad_options(cli, arguments, words):
    cli("solve", *arguments, "--out", "best").refused(words)
    assert not Path("best").exists()


def test_results_hide_their_policies_when_shown():
    assert "probabilities" not in repr(counterplay.solve("soccer"))


def test_quick_commands_load_nothing_heavy():
    script = (
        "import sys, counterplay; counterplay.solve('soccer', out='best'); counterplay.evaluate('soccer', 'best');"
        "print([name for name in ('ray', 'rich', 'pydantic', 'grpc', 'scipy.optimize') if name in sys.modules])"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"


def test_a_horizon_whose_policies_would_be_past_the_limit_is_refused(cli):
    game = ("random:states=4,actions=5,horizon=100", "--max-size", "1000")
    for finished in (cli("solve", *game), cli("evaluate", *game, "uniform")):
        assert (finished.status, "a policy of this game has" in finished.err) == (2, True)
