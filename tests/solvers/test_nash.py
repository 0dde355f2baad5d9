import numpy as np
import pytest
from solver_oracles import Dense, matrix_game

import counterplay
from counterplay.solvers import nash
from counterplay.solvers.nash import nash_value_iteration


@pytest.mark.parametrize(
    ("game", "value"),
    [("jamming:horizon=5", 2.726039886476), ("big-match:horizon=7", 3.5), ("big-match:horizon=200", 100)],
)
def test_known_values(game, value):
    """Jamming's value is that of PRISM-games' test jamming4."""
    solution = counterplay.solve(game)
    assert solution.values == pytest.approx([value, -value], abs=1e-9)
    assert solution.nash_conv < 1e-10


def test_soccer_from_each_start():
    game = counterplay.load("soccer:horizon=10")
    values = nash_value_iteration(game).value[game.pairs.rows(0)]
    assert sorted(values) == pytest.approx([-0.43638483, 0.43638483], abs=1e-8)


@pytest.mark.parametrize("seed", range(8))
def test_random_games_agree_with_highs(seed):
    dense = Dense(seed, (3, 4), zero_sum=True, discount=[0.9, 1.0, 0.0][seed % 3])
    solution = counterplay.solve(dense.game)
    assert solution.values[0] == pytest.approx(dense.nash_value(), abs=1e-8)
    assert solution.nash_conv < 1e-12
    assert counterplay.evaluate(dense.game, solution.policies).values == solution.values


@pytest.mark.parametrize("scale", [1e-12, 1e12])
def test_rewards_of_any_scale(scale):
    dense = Dense(0, (3, 4), zero_sum=True)
    solution = counterplay.solve(dense.changed(rewards=dense.rewards * scale))
    assert solution.values[0] / scale == pytest.approx(dense.nash_value())
    assert solution.nash_conv / scale < 1e-12


def test_a_constant_sum_is_solved_like_zero():
    own = np.array([[3, 0], [0, 1]])
    solution = counterplay.solve(matrix_game(own, 2 - own, horizon=3))
    assert solution.equilibrium == "nash"
    assert solution.values == pytest.approx([2.25, 3.75])
    assert solution.nash_conv < 1e-14


def test_misses_in_a_markov_game_are_mended(monkeypatch):
    """Among many penalties of 10¹² the simplex method fails its check in some states."""
    rng, misses = np.random.default_rng(0), []
    mend = nash.solve_matrix
    monkeypatch.setattr(nash, "solve_matrix", lambda payoff: misses.append(1) or mend(payoff))
    grid = (200, 5, 5)
    legal = np.tile([True, False, True, True, True], (200, 1))
    game = counterplay.load(
        next_states=rng.integers(200, size=(*grid, 1)),
        next_probs=np.ones((*grid, 1)),
        rewards=rng.random(grid) - 1e12 * (np.arange(25).reshape(5, 5) == rng.integers(25, size=(200, 1, 1))),
        legal_0=legal,
        initial=np.full(200, 1 / 200),
        horizon=3,
    )
    assert counterplay.solve(game).nash_conv < 1e-10
    assert misses


def test_threads_do_not_change_the_result(monkeypatch):
    monkeypatch.setattr(nash, "CELLS_PER_THREAD", 100)
    game = counterplay.load("random:states=300,horizon=6")
    alone, shared = nash_value_iteration(game, threads=1), nash_value_iteration(game, threads=3)
    np.testing.assert_array_equal(alone.value, shared.value)
    np.testing.assert_array_equal(alone.strategies, shared.strategies)


@pytest.mark.parametrize("horizon", [3, None])
def test_one_player_gets_an_optimal_policy(horizon):
    dense = Dense(2, (3,), horizon=horizon)
    best = dense.backward(lambda _, state, q: dense.legal_part(state, q).max())
    assert counterplay.solve(dense.game).values == pytest.approx(best)
