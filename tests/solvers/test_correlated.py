import numpy as np
import pytest
from solver_oracles import Dense, best_total, matrix_game, obedience_rows

import counterplay
from counterplay import InputError
from counterplay.solvers.mediator import correlate, make_mediator

CHICKEN = np.array([[6, 2], [7, 0]])
COUNTS = [(2, 2), (3, 4), (1, 3), (2, 3, 2), (2, 2, 2, 2)]


def random_payoffs(counts, games):
    rng = np.random.default_rng(len(counts))
    shape = (games, *counts, len(counts))
    return [*rng.random(shape), *rng.integers(-1, 2, shape).astype(float)]


def gap_of(solution):
    return getattr(solution, f"{solution.equilibrium}_gap")


@pytest.mark.parametrize("swap", [False, True])
@pytest.mark.parametrize("counts", COUNTS)
def test_the_mediator_is_obeyed(counts, swap):
    mediator = make_mediator([4] * len(counts), swap)
    mediator.counts[:], cells = counts, np.prod(counts)
    for payoff in random_payoffs(counts, 20):
        mediator.payoff[:cells] = payoff.reshape(cells, -1)
        correlate(mediator)
        assert mediator.joint[:cells].sum() == pytest.approx(1)
        assert (obedience_rows(payoff, swap) @ mediator.joint[:cells]).max() < 1e-10


@pytest.mark.parametrize("kind", ["cce", "ce"])
@pytest.mark.parametrize("counts", COUNTS)
def test_the_best_total_agrees_with_highs(counts, kind):
    for payoff in random_payoffs(counts, 6):
        solution = counterplay.solve(matrix_game(*np.moveaxis(payoff, -1, 0)), equilibrium=kind)
        assert sum(solution.values) == pytest.approx(best_total(payoff, kind == "ce"), abs=1e-7)
        assert gap_of(solution) < 1e-10


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-12, 0), (1e12, 0), (1, 1e9)])
def test_chicken(scale, offset):
    """Obeying "yield" needs p(yield, yield) ≤ 2·p(yield, dare), so the best total puts a half on both yielding."""
    solution = counterplay.solve(matrix_game(CHICKEN * scale + offset, CHICKEN.T * scale + offset), equilibrium="ce")
    np.testing.assert_allclose(solution.joint_policy.probabilities[0], [[0.5, 0.25], [0.25, 0]], atol=1e-10)


def test_weights_choose_the_equilibrium():
    assert counterplay.solve(matrix_game(CHICKEN, CHICKEN.T), weights=[0, 1]).values == pytest.approx([2, 7])


@pytest.mark.parametrize("temptation", [1e-2, 1e-5, 1e-8, 1e-11])
def test_a_tiny_temptation_still_rules_out_cooperation(temptation):
    own = np.array([[1, -temptation], [1 + temptation, 0]])
    solution = counterplay.solve(matrix_game(own, own.T))
    assert solution.values == pytest.approx([0, 0], abs=1e-4)


def test_one_huge_penalty_does_not_drown_the_rest():
    for payoff in random_payoffs((3, 3), 10):
        payoff[0, 0] = -1e12
        assert counterplay.solve(matrix_game(*np.moveaxis(payoff, -1, 0)), equilibrium="ce").ce_gap < 1e-9


@pytest.mark.parametrize("kind", ["cce", "ce"])
@pytest.mark.parametrize(("seed", "counts"), list(enumerate(COUNTS)))
def test_markov_games(seed, counts, kind):
    dense = Dense(seed, counts)
    solution = counterplay.solve(dense.game, equilibrium=kind)
    policy, joint = solution.joint_policy, np.zeros((dense.horizon, dense.states, *counts))
    joint[policy.step, policy.state] = policy.probabilities
    for player, value in enumerate(dense.values(joint)):
        assert dense.best_deviation(joint, player, kind == "ce") <= value + 1e-10
    assert counterplay.evaluate(dense.game, policy).values == solution.values


def test_a_repeated_game_with_no_horizon():
    solution = counterplay.solve(matrix_game(CHICKEN, CHICKEN.T, horizon=None, discount=0.999), equilibrium="ce")
    assert solution.values == pytest.approx([5250, 5250])
    assert solution.tolerance < 1e-6


def test_a_stationary_answer_that_fails_its_check_is_refused(monkeypatch):
    monkeypatch.setattr("counterplay.solvers.correlated.STATIONARY_ROUNDS", 0)
    with pytest.raises(InputError, match=r"no stationary CCE.*--horizon 44"):
        counterplay.solve("random:general_sum=true", horizon="inf", discount=0.9)


def test_sizes_past_the_limit_are_refused():
    with pytest.raises(InputError, match=r"joint policy.*--max-size"):
        counterplay.solve(matrix_game(CHICKEN, CHICKEN.T, horizon=100, max_size=200))
    with pytest.raises(InputError, match=r"linear program.*CCE needs fewer"):
        counterplay.solve(matrix_game(*np.random.default_rng(0).random((2, 200, 200))), equilibrium="ce")
