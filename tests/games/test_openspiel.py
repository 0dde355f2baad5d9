"""Converted games against OpenSpiel's own answers."""

import itertools
import pickle
import random

import numpy as np
import pytest

import counterplay
from counterplay import InputError
from counterplay.games import openspiel
from counterplay.solvers.nash import nash_value_iteration

pyspiel = pytest.importorskip("pyspiel")

SMALL = {
    "breakthrough": "rows=4,columns=2",
    "catch": "",
    "cliff_walking": "horizon=8",
    "clobber": "rows=3,columns=3",
    "connect_four": "rows=3,columns=3,x_in_row=3",
    "dots_and_boxes": "num_rows=1,num_cols=3",
    "gomoku": "size=3,connect=3",
    "goofspiel": "num_cards=4,returns_type=point_difference",
    "havannah": "board_size=2,swap=True",
    "hex": "board_size=3,swap=True",
    "laser_tag": "horizon=6,grid=S.S",
    "markov_soccer": "horizon=5",
    "mnk": "m=3,n=3,k=3",
    "nim": "",
    "oshi_zumo": "coins=5,horizon=4",
    "pathfinding": "horizon=6,players=2,grid=A.a.b.B",
    "pig": "horizon=9,winscore=8",
    "tic_tac_toe": "",
    "y": "board_size=3",
}


@pytest.mark.parametrize(
    "text",
    [
        "matrix_brps",
        "matching_pennies_3p",
        "blotto(coins=4,fields=2,players=3)",
        "goofspiel(num_cards=3)",
        "goofspiel(num_cards=4,points_order=descending)",
        "goofspiel(num_cards=3,players=3,points_order=ascending,returns_type=total_points)",
        "goofspiel(num_cards=4,num_turns=2,returns_type=point_difference)",
        "oshi_zumo(coins=5,size=1,min_bid=1)",
        "oshi_zumo(coins=3,size=1,horizon=3,alesia=True)",
        "laser_tag(horizon=1,grid=S.S)",
        "repeated_game(stage_game=matrix_pd(),num_repetitions=3)",
        "nim(pile_sizes=1;2;3)",
        "pig(winscore=5,horizon=5,diceoutcomes=3)",
        "catch(rows=4,columns=3)",
        "dots_and_boxes(num_rows=1,num_cols=2)",
    ],
)
def test_uniform_play_agrees_with_a_walk_of_the_whole_tree(text):
    ours, game = counterplay.evaluate(f"openspiel:{text}", "uniform"), pyspiel.load_game(text)
    for player in range(game.num_players()):
        value, best = walk(game.new_initial_state(), player)
        assert (ours.values[player], ours.gains[player]) == pytest.approx((value, best - value), abs=1e-9)


def walk(state, player):
    """A player's return under uniform play, and under its best response, with no history merged."""
    if state.is_terminal():
        return state.returns()[player], state.returns()[player]
    if state.is_chance_node():
        groups = {None: [(chance, state.child(move)) for move, chance in state.chance_outcomes()]}
    elif state.is_simultaneous_node():
        groups = {}
        for move in state.legal_actions():
            child = state.child(move)
            groups.setdefault(child.history()[len(state.history()) + player], []).append((1, child))
    elif state.current_player() == player:
        groups = {move: [(1, state.child(move))] for move in state.legal_actions()}
    else:
        groups = {None: [(1, state.child(move)) for move in state.legal_actions()]}
    means = []
    for group in groups.values():
        weights, results = [weight for weight, _ in group], [walk(child, player) for _, child in group]
        means.append(np.average(results, axis=0, weights=weights))
    return np.mean(means, axis=0)[0], np.max(means, axis=0)[1]


@pytest.mark.parametrize(
    "text",
    [
        "goofspiel(num_cards=4,points_order=descending)",
        "oshi_zumo(coins=5,size=1,min_bid=1)",
        "matrix_brps",
    ],
)
def test_nash_conv_agrees_with_openspiels(text):
    game, uniform = pyspiel.load_game(text), pyspiel.UniformPolicy()
    theirs = pyspiel.TabularBestResponseMDP(game, uniform).nash_conv().nash_conv
    assert theirs > 0.1
    assert counterplay.evaluate(f"openspiel:{text}", "uniform").nash_conv == pytest.approx(theirs)


@pytest.mark.parametrize(
    "text",
    ["nim(pile_sizes=1;2;4)", "nim(pile_sizes=1;2;3)", "pig(winscore=5,horizon=5,diceoutcomes=3)", "hex(board_size=2)"],
)
def test_values_agree_with_openspiels_search(text):
    from open_spiel.python.algorithms.minimax import expectiminimax

    value, _ = expectiminimax(pyspiel.load_game(text).new_initial_state(), 99, None, 0)
    assert counterplay.solve(f"openspiel:{text}").values[0] == pytest.approx(value)


def test_markov_soccer_keeps_the_step_that_its_string_leaves_out():
    game = counterplay.load("openspiel:markov_soccer(horizon=10)")
    assert game.horizon == 9
    assert nash_value_iteration(game).value[:2] == pytest.approx([-0.413902643, 0.413902643])


def test_markov_soccer_by_hand():
    """OpenSpiel's best response is no oracle here: it merges states by their strings, and gives 0."""
    result = counterplay.evaluate("openspiel:markov_soccer(horizon=4,grid=..\nAO\n.B)", "uniform")
    # A scores by going right twice, unless B goes up (⅕) and gets to the ball first (½).
    assert (result.values[0], result.values[0] + result.gains[0]) == pytest.approx((0.9 / 25, 0.9))


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("goofspiel:cards=4,order=random", "goofspiel(num_cards=4)"),
        ("goofspiel:cards=4,order=ascending", "goofspiel(num_cards=4,points_order=ascending)"),
        ("oshi-zumo:coins=7,size=1,min_bid=2", "oshi_zumo(coins=7,size=1,min_bid=2)"),
    ],
)
def test_the_catalog_agrees(ours, theirs):
    gaps = [counterplay.evaluate(game, "uniform").nash_conv for game in (ours, f"openspiel:{theirs}")]
    assert gaps[0] == pytest.approx(gaps[1])


def merges_and_conflicts(text, position, episodes):
    """Play at random. Count the times that two histories met in one key, and that the same move then differed."""
    game, rng = pyspiel.load_game(text), random.Random(0)
    seen, merges, conflicts = {}, 0, 0

    def keyed(state):
        return [
            (chance, (live.is_terminal() or position(live), mover, tuple(live.returns())), live)
            for chance, live, mover in openspiel.after_chance(state)
        ]

    for _ in range(episodes):
        reached = keyed(game.new_initial_state())
        for step in itertools.count():
            _, key, state = rng.choice(reached)
            if state.is_terminal():
                break
            move = rng.choice(state.legal_actions())
            reached = keyed(state.child(move))
            future = state.legal_actions(), [each[:2] for each in reached]
            history, known = seen.setdefault((step, key, move), (state.history(), future))
            merges += history != state.history()
            conflicts += known != future
    return merges, conflicts


@pytest.mark.parametrize("name", openspiel.POSITIONS)
def test_merged_histories_have_one_future(name):
    merges, conflicts = merges_and_conflicts(f"{name}({SMALL[name]})", openspiel.POSITIONS[name], 1200)
    assert merges > 10 and not conflicts


def test_a_game_that_hides_its_past_is_not_merged():
    assert merges_and_conflicts("go(board_size=2)", str, 1000)[1] > 0
    start = pyspiel.load_game("go(board_size=2)").new_initial_state()
    layers = [[start]]
    for _ in range(3):
        children = (state.child(move) for state in layers[-1] for move in state.legal_actions())
        layers.append([child for child in children if not child.is_terminal()])
    assert counterplay.load("openspiel:go(board_size=2)", horizon=4).state_count == sum(map(len, layers))


def test_a_converted_game_travels_without_openspiel():
    pickled = pickle.dumps(counterplay.load("openspiel:tic_tac_toe", horizon=3))
    assert b"pyspiel" not in pickled
    assert pickle.loads(pickled).render(1) == "x..\n...\n..."


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("kuhn_poker", "private information"),
        ("goofspiel(imp_info=True)", "private information"),
        ("mfg_garnet", "mean-field"),
        ("stones_and_gems", "without giving their probabilities"),
        ("gofspiel", "did you mean 'goofspiel'"),
        ("goofspiel(cards=3)", "Unknown parameter 'cards'"),
        ("goofspiel(num_cards=3", "closing bracket"),
        ("chess", "too large"),
    ],
)
def test_refusals_give_one_reason(text, message, capfd):
    with pytest.raises(InputError, match=message):
        counterplay.load(f"openspiel:{text}", max_size=50_000)
    assert not capfd.readouterr().err
