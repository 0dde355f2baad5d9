import numpy as np
import pytest
from scipy.sparse.linalg import spilu
from solver_oracles import Dense

import counterplay
from counterplay.games.strategy import uniform_strategy
from counterplay.solvers import linear, nash, stationary
from counterplay.solvers.play import independent_play
from counterplay.solvers.stationary import Chain


def ring(size, discount):
    """Player 0 walks either way round a ring that pays 1 in state 0. Player 1 only watches."""
    states = np.arange(size)
    return counterplay.load(
        next_states=np.stack([(states - 1) % size, (states + 1) % size], axis=1).reshape(size, 2, 1, 1),
        next_probs=np.ones((size, 2, 1, 1)),
        rewards=np.broadcast_to((states == 0)[:, None, None], (size, 2, 1)),
        initial=states == size // 2,
        discount=discount,
    )


@pytest.mark.parametrize("seed", range(4))
def test_a_long_horizon_gives_the_same_value(seed):
    game = Dense(seed, (3, 2), zero_sum=True, horizon=None).game
    solution = counterplay.solve(game)
    assert solution.policies[0].step is None
    assert solution.tolerance < 1e-10
    assert solution.values == pytest.approx(counterplay.solve(game, horizon=400).values, abs=1e-10)


@pytest.mark.parametrize("discount", [0, 0.5, 0.999, 0.99999])
def test_the_big_match_is_within_the_reported_tolerance(discount):
    solution = counterplay.solve("big-match", horizon="inf", discount=discount)
    value = 0.5 / (1 - discount)
    assert abs(solution.values[0] - value) <= solution.tolerance <= 1e-7 * value


@pytest.mark.parametrize("game", ["soccer", "random:states=1000", "random:states=1000,successors=1"])
def test_a_discount_near_one_takes_few_updates(game, monkeypatch):
    updates, backward = [], nash._backward
    monkeypatch.setattr(nash, "_backward", lambda *given: updates.append(1) or backward(*given))
    assert counterplay.solve(game, horizon="inf", discount=0.999).tolerance < 1e-6
    assert len(updates) < 2000  # value iteration needs 20,000


def test_news_that_travels_slowly():
    solution = counterplay.solve(ring(1000, 0.999))
    assert solution.values[0] == pytest.approx(0.999**500 / (1 - 0.999**2), abs=1e-7)


@pytest.mark.parametrize("game", ["random:states=1500", "soccer"])
def test_the_krylov_solver_agrees_with_lapack(game):
    game = counterplay.load(game, horizon="inf", discount=0.999)
    system = Chain(game, independent_play(game, [uniform_strategy(game, each) for each in range(2)]))._system
    target = np.random.default_rng(0).random(game.pairs.size)
    found = linear._bicgstab(system, target, spilu(system.tocsc(), 0.05).solve, 1e-10)
    np.testing.assert_allclose(found, np.linalg.solve(system.toarray(), target), rtol=1e-8)


def test_plain_iteration_takes_over_when_the_linear_solvers_fail(monkeypatch):
    game = ring(400, 0.99)
    expected = counterplay.evaluate(game, "uniform")
    monkeypatch.setattr("counterplay.solvers.linear._bicgstab", lambda system, target, *_: target * np.nan)
    assert counterplay.evaluate(game, "uniform").gains == pytest.approx(expected.gains, abs=1e-9)


def test_the_tolerance_covers_an_iteration_cut_short(monkeypatch):
    exact = counterplay.evaluate("soccer", "uniform", horizon="inf", discount=0.9)
    monkeypatch.setattr(stationary, "PRECISION", 0.05)
    rough = counterplay.evaluate("soccer", "uniform", horizon="inf", discount=0.9)
    assert 1e-6 < abs(rough.nash_conv - exact.nash_conv) <= rough.tolerance


@pytest.mark.parametrize("scale", [0, 1e-12, 1e12])
def test_rewards_of_any_scale(scale):
    dense = Dense(0, (3, 2), zero_sum=True, horizon=None, discount=0.999)
    solution = counterplay.solve(dense.changed(rewards=dense.arrays["rewards"] * scale))
    assert solution.values[0] == pytest.approx(scale * counterplay.solve(dense.game).values[0], rel=1e-9, abs=0)
    assert solution.tolerance <= 1e-7 * scale + 1e-300


def test_a_huge_penalty_that_nobody_incurs_costs_no_accuracy():
    dense = Dense(0, (3, 2), zero_sum=True, horizon=None, discount=0.999)
    rewards = dense.arrays["rewards"][..., 0].copy()
    rewards[:, 0] = -1e12
    everything = np.ones((4, 3), bool)
    penalized = counterplay.solve(dense.changed(rewards=rewards, legal_0=everything))
    forbidden = counterplay.solve(dense.changed(rewards=rewards, legal_0=everything & [False, True, True]))
    assert penalized.values == pytest.approx(forbidden.values, abs=1e-8)
    assert penalized.tolerance < 1e-7


def test_a_game_in_which_both_sides_can_stall_takes_few_rounds(monkeypatch):
    responses, respond = [], nash.stationary_deviation
    monkeypatch.setattr(nash, "stationary_deviation", lambda *given: responses.append(0) or respond(*given))
    assert counterplay.solve("soccer:rows=6,columns=9", horizon="inf", discount=0.999).tolerance < 1e-9
    assert len(responses) <= 16  # without the Newton steps there are over 20
