"""What the solvers assume of a game: its reachable pairs, the bounds on its returns and whether they add up."""

import numpy as np
import pytest
from solver_oracles import Dense, matrix_game

import counterplay

ENDINGS = [{"horizon": 4}, {"horizon": None, "discount": 0.999}]


def all_paths(dense, step, state):
    """The returns of every path from a pair, and the pairs on the way."""
    if step == dense.horizon or state == dense.states - 1:
        return np.zeros((1, len(dense.counts))), set()
    returns, pairs = [], {(step, state)}
    for move in np.ndindex(dense.counts):
        if all(legal[state, action] for legal, action in zip(dense.legal, move, strict=True)):
            for successor in np.flatnonzero(dense.transitions[step, state][move]):
                later, met = all_paths(dense, step + 1, successor)
                returns.append(dense.rewards[step, state][move] + dense.discount * later)
                pairs |= met
    return np.concatenate(returns), pairs


@pytest.mark.parametrize("seed", range(4))
def test_pairs_and_bounds_against_every_path(seed):
    dense = Dense(seed, (2, 2), zero_sum=seed < 2)
    (first, met), (second, more) = all_paths(dense, 0, 0), all_paths(dense, 0, 1)
    returns = np.concatenate([first, second])
    returns = np.column_stack([returns, returns.sum(axis=1)])
    pairs, (low, high) = dense.game.pairs, dense.game.return_bounds
    assert list(zip(pairs.step, pairs.state, strict=True)) == sorted(met | more)
    np.testing.assert_allclose([low[:, 0], high[:, 0]], [returns.min(axis=0), returns.max(axis=0)], atol=1e-14)


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_constant_sum_per_step_is_not_enough_if_play_can_end_early(ending):
    transitions = np.zeros((2, 2, 1, 2))
    transitions[:, 0, 0, 0] = transitions[:, 1, 0, 1] = 1
    arrays = {"transitions": transitions, "rewards": np.tile([0.1, 1.9], (2, 2, 1, 1)), "initial": [1, 0]}
    assert counterplay.load(**arrays, **ending).constant_sum == pytest.approx(8 if ending["horizon"] else 2000)
    assert counterplay.load(**arrays, terminal=[False, True], **ending).constant_sum is None


@pytest.mark.parametrize("discount", [0.5, 0.9999])
def test_sums_that_vary_by_step_may_still_add_up(discount):
    """Each reward is a difference of potentials, so every path from state 0 earns that state's potential."""
    rng = np.random.default_rng(0)
    potential, successors = rng.random(30), rng.integers(30, size=(30, 2, 2, 1))
    own = rng.random((30, 2, 2))
    total = potential[:, None, None] - discount * potential[successors[..., 0]]
    arrays = {"next_states": successors, "next_probs": np.ones((30, 2, 2, 1)), "initial": np.arange(30) == 0}
    game = counterplay.load(**arrays, rewards=np.stack([own, total - own], axis=-1), discount=discount)
    assert game.constant_sum == pytest.approx(potential[0])
    solution = counterplay.solve(game)
    assert solution.nash_conv <= solution.tolerance < 1e-5


@pytest.mark.parametrize("ending", ENDINGS)
def test_neither_scale_nor_one_huge_entry_makes_a_game_zero_sum(ending):
    own = np.array([[3, 0], [5, 1]])
    assert not matrix_game(own * 1e-12, own.T * 1e-12, **ending).zero_sum
    assert not matrix_game([[3, 0], [1e12, 1]], [[3, 5], [-1e12, 1]], **ending).zero_sum
    assert matrix_game(own / 7 + 1e9, 0.3 - own / 7, **ending).zero_sum
