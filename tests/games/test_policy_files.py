from pathlib import Path

import numpy as np
import pytest
from support import ROOT

from counterplay import InputError, Policy, export, load
from counterplay.games.policy_files import read_owned_policy, read_policy, write_policy
from counterplay.games.strategy import fit


@pytest.fixture(scope="module")
def patrol():
    return load(ROOT / "examples/patrol.csv", horizon=3)


def typed(game, text, player=0):
    Path("policy.csv").write_text(text)
    return read_policy("policy.csv", game, player)


def plays(game, policy, step, state, player=0):
    """The actions played there, by name."""
    (row,) = np.flatnonzero((game.pairs.step == step) & (game.pairs.state == game.state_names.index(state)))
    shares = fit(game, policy, player).strategy[row].tolist()
    return {name: share for name, share in zip(game.named_actions(player), shares, strict=True) if share}


@pytest.mark.parametrize(
    "text",
    [
        "state,gate,fence,dock\noutside,0.25,0.75,0\nyard,0,0,1\n",
        "Our plan\n\nSTATE;Dock;Fence;Gate;note\r\n Outside ;;75%;0,25;why not\r\nyard;1;;\r\n",
        "state,action,probability\noutside,gate,1/4\nyard,dock,\noutside,fence,3/4\n",
        "patrol action,prob,state\ngate,1/4,outside\ndock,1,yard\nfence,3/4,outside\n",
    ],
)
def test_a_typed_stationary_policy(patrol, text):
    policy = typed(patrol, text)
    assert policy.step is None
    assert plays(patrol, policy, 2, "outside") == {"gate": 0.25, "fence": 0.75}
    assert plays(patrol, policy, 1, "yard") == {"dock": 1}
    assert plays(patrol, policy, 2, "store") == {"vault": 0.5, "shelves": 0.5}
    assert fit(patrol, policy, 0).unlisted == 1


def test_a_row_for_one_step_goes_before_a_row_for_any(patrol):
    policy = typed(patrol, "step,state,action\n1,outside,fence\nany,outside,gate\n")
    assert [plays(patrol, policy, step, "outside") for step in range(3)] == [{"gate": 1}, {"fence": 1}, {"gate": 1}]


def test_a_game_with_one_state_needs_no_state_column():
    game = load("rock-paper-scissors", horizon=2)
    assert fit(game, typed(game, "rock,paper\n0.4,0.6\n"), 0).strategy.tolist() == [[0.4, 0.6, 0]] * 2
    assert fit(game, typed(game, "step,action\n0,paper\n1,rock\n"), 0).strategy.tolist() == [[0, 1, 0], [1, 0, 0]]


def test_a_joint_policy_is_read_by_its_players_names(patrol):
    text = "state,intruder action,patrol action,probability\noutside,wait,gate,0.7\noutside,gate,fence,0.3\n"
    policy = typed(patrol, text, None)
    assert policy.joint
    assert (policy.probabilities[0, 0, 2], policy.probabilities[0, 1, 0]) == (0.7, 0.3)
    with pytest.raises(InputError, match="joint policy of all the players"):
        fit(patrol, policy, 0)


@pytest.mark.parametrize(
    ("text", "owner"),
    [
        ("player,intruder\nstate,action\noutside,gate\n", 1),
        ("player,1\nstate,action\noutside,gate\n", 1),
        ("state,patrol action\noutside,gate\n", 0),
        ("state,gate,wait\noutside,0.5,0.5\n", 1),
    ],
)
def test_a_table_tells_whose_it_is(patrol, text, owner):
    Path("policy.csv").write_text(text)
    assert read_owned_policy("policy.csv", patrol, None).player == owner


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("state,gate,fence\noutside,0.5,0.4\n", "row 2: state outside: .*add up to 0.9"),
        ("state,gate,fence\noutside,1.5,-0.5\n", "row 2: .*-0.5"),
        ("state,gate,dock\noutside,1,0\nyard,1,0\n", "row 3: state yard: the policy plays gate, which is illegal"),
        ("state,gate,fense\noutside,1,0\n", "row 1, column C: .*did you mean 'fence'"),
        ("state,gate,Gate\noutside,1,0\n", "second column"),
        ("state,action\noutsde,gate\n", "row 2, column A: .*did you mean 'outside'"),
        ("state,action\noutside,gate\noutside,fence\n", "rows 2, 3: .*twice"),
        ("step,state,action\n3,outside,gate\n", "row 2, column A: .*from 0 to 2"),
        ("step,state,action\n,outside,gate\n", "the word any"),
        ("state,action,weight\noutside,gate,2\n", "unknown column 'weight'"),
        ("player,intruder\nstate,action\noutside,gate\n", "made for intruder, and is used for patrol"),
        ("fingerprint,abc\nstate,action\noutside,gate\n", "row 1: .*another game.*delete this row"),
        ("0.5,0.5\n", "needs a header such as: state, gate"),
        ((ROOT / "examples/patrol.csv").read_text(), "a game, not of a policy"),
    ],
)
def test_a_fault_in_a_table_is_named_with_its_place(patrol, text, message):
    with pytest.raises(InputError, match=f"policy.csv: .*{message}"):
        typed(patrol, text)


@pytest.mark.parametrize("name", ["policy.npz", "policy.xlsx"])
def test_a_saved_policy_is_refused_for_another_game(patrol, name):
    export(patrol, name, policy="uniform", player=0)
    with pytest.raises(InputError, match=f"{name}: .*another game"):
        read_policy(name, load(patrol, horizon=4), 0)


def test_a_policy_may_serve_a_player_with_the_same_actions_and_a_warning(caplog):
    game = load("rock-paper-scissors")
    write_policy(Path("first.npz"), game, Policy(None, np.array([0]), np.array([[1.0, 0, 0]])), 0)
    assert read_policy("first.npz", game, 1).probabilities.tolist() == [[1, 0, 0]]
    assert "is used for" in caplog.text


GOOD = {"step": [0], "state": [0], "probabilities": [[1.0, 0, 0, 0, 0, 0]]}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"probabilities": [[0.45, 0.9, 0, 0, 0, 0]]}, "step 0, state outside: .*1.35"),
        ({"probabilities": [[np.nan, 1, 0, 0, 0, 0]]}, "nan"),
        ({"probabilities": [[1.0, 0]]}, r"shape \[1, 2\]"),
        ({"probabilities": 1.0}, r"shape \[\]"),
        ({"probabilities": [["a"] * 6]}, "needs numbers"),
        ({"state": [9]}, "lists state 9"),
        ({"state": [0.5]}, "whole numbers"),
        ({"step": [3]}, "lists step 3"),
        ({"step": [0, 1]}, "one for each row"),
        ({key: value * 2 for key, value in GOOD.items()}, "listed twice"),
        ({"steps": [0]}, "did you mean 'step'"),
        ({"player": 5}, "player 5"),
        ({"transitions": [1]}, "a game, not a policy"),
    ],
)
def test_a_fault_in_arrays_is_named(patrol, changes, message):
    np.savez("policy.npz", **GOOD | changes)
    with pytest.raises(InputError, match=message):
        fit(patrol, read_policy("policy.npz", patrol, 0), 0)


def test_rows_are_laid_on_the_pairs_in_any_order():
    game = load("rock-paper-scissors", horizon=3)
    fitted = fit(game, Policy(np.array([2, 0]), np.array([0, 0]), np.array([[0, 0, 1], [1, 0, 0]])), 0)
    assert (fitted.strategy.tolist(), fitted.unlisted) == ([[1, 0, 0], [1 / 3] * 3, [0, 0, 1]], 1)


@pytest.mark.parametrize(("source", "message"), [("unifrom", "the word uniform"), ("absent.csv", "No such file")])
def test_what_is_no_policy_is_refused(patrol, source, message):
    with pytest.raises(InputError, match=message):
        read_policy(source, patrol, 0)


def test_rows_where_there_is_no_move_to_make_may_be_left_as_they_come():
    transitions = np.full((3, 2, 3), 1 / 3)
    legal, rewards = [[1, 1], [0, 0], [1, 1]], np.zeros((3, 2))
    game = load(
        transitions=transitions, rewards=rewards, legal_0=legal, terminal=[0, 0, 1], initial=[1, 0, 0], horizon=2
    )
    policy = Policy(None, np.arange(3), np.array([[0.2, 0.8], [0, 0], [0.5, 0.5]]))
    assert fit(game, policy, 0).strategy.tolist() == [[0.2, 0.8], [0.2, 0.8], [1, 0]]


@pytest.mark.parametrize(
    "text",
    [
        (ROOT / "examples/patrol_schedule.csv").read_text(),
        "step,state,patrol action,intruder action,probability\nany,outside,gate,wait,1/2\nany,outside,gate,gate,1/2\n",
    ],
    ids=["wide", "joint"],
)
def test_a_damaged_table_is_read_or_refused_but_never_crashes(text):
    game, rng, outcomes = load(ROOT / "examples/patrol.csv"), np.random.default_rng(0), set()
    pieces = [*',;"\n-./%#:0', "", "", "any", "state,", "step,", "action,", "patrol,", "player,", "probability,"]
    for _ in range(300):
        damaged = text
        for at in rng.integers(len(text), size=rng.integers(1, 3)):
            damaged = damaged[:at] + pieces[rng.integers(len(pieces))] + damaged[at + rng.integers(8) :]
        try:
            outcomes.add(len(typed(game, damaged, [0, None][rng.integers(2)]).state) > 0)
        except InputError as error:
            outcomes.add(str(error).partition(":")[0])
    assert outcomes == {True, "policy.csv"}


def test_actions_named_like_columns_are_still_actions():
    Path("game.csv").write_text(",x,y\nmove left,1,0\nmove right,0,1\n")
    game = load("game.csv")
    assert typed(game, "state,move left,move right,why\n0,1/4,3/4,habit\n").probabilities.tolist() == [[0.25, 0.75]]
    with pytest.raises(InputError, match="did you mean 'move left'"):
        typed(game, "state,move lfet,move right\n0,1/4,3/4\n")


def test_indices_may_be_whole_floats():
    game = load("matching-pennies")
    np.savez("floats.npz", step=np.zeros(1), state=np.zeros(1), probabilities=[[0, 1]])
    assert fit(game, read_policy("floats.npz", game, 0), 0).strategy.tolist() == [[0, 1]]
    np.savez("halves.npz", state=[0.5], probabilities=[[0, 1]])
    with pytest.raises(InputError, match="whole numbers"):
        fit(game, read_policy("halves.npz", game, 0), 0)


def test_a_state_column_under_another_title_is_not_skipped(patrol):
    with pytest.raises(InputError, match="unknown column 'current state'"):
        typed(patrol, "current state,action\noutside,gate\n")
