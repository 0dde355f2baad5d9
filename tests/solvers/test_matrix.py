import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from solver_oracles import highs_value

from counterplay import InputError
from counterplay.solvers import matrix
from counterplay.solvers.fallbacks import solve_with_highs, solve_with_integers
from counterplay.solvers.matrix import check_answer, make_stage, solve_matrix, solve_stage

TOURNAMENT = [
    [0, -1, -1, -1, 1, -1],
    [1, 0, 1, -1, -1, -1],
    [1, -1, 0, -1, -1, 1],
    [1, 1, 1, 0, -1, -1],
    [-1, 1, 1, 1, 0, -1],
    [1, 1, -1, 1, 1, 0],
]
PENALTIES = [[-100, 0, 0, -100], [0, 0, 0, -100], [-100, 0, 0, 0], [0, 0, 0, -33.3333333]]
small_integers = arrays(float, array_shapes(min_dims=2, max_dims=2, max_side=7), elements=st.integers(-2, 2))


def gap(payoff, row, column):
    for strategy in (row, column):
        assert strategy.min() >= 0
        assert strategy.sum() == pytest.approx(1, abs=1e-14)
    return (payoff @ column).max() - (row @ payoff).min()


def staged(payoff):
    stage = make_stage(*payoff.shape)
    stage.payoff[:] = payoff
    return stage


@pytest.mark.parametrize(
    ("payoff", "value"), [(TOURNAMENT, 0), (PENALTIES, -25), ([[7]], 7), ([[3, 1, 2]], 1), (np.ones((3, 4)), 1)]
)
def test_degenerate_games(payoff, value):
    solution = solve_matrix(payoff)
    assert solution.value == pytest.approx(value, abs=1e-7)
    assert gap(np.array(payoff), solution.row, solution.column) < 1e-12


def test_biased_rock_paper_scissors():
    """The answer is from OpenSpiel's lp_solver_test.py."""
    solution = solve_matrix([[0, -0.25, 0.5], [0.25, 0, -0.05], [-0.5, 0.05, 0]])
    np.testing.assert_allclose([solution.row, solution.column], np.array([[1, 10, 5]] * 2) / 16)


@given(small_integers, st.sampled_from([0, 1e-17, 1e-13, 1e-9, 1]))
def test_ties_and_near_ties(payoff, noise):
    payoff = payoff + noise * np.random.default_rng(0).random(payoff.shape)
    solution = solve_matrix(payoff)
    assert solution.value == pytest.approx(highs_value(payoff), abs=1e-6)
    assert gap(payoff, solution.row, solution.column) < 1e-10


@pytest.mark.parametrize(("scale", "offset"), [(1e-12, 0), (1e12, 0), (1e-90, 0), (1e90, 0), (1, 1e12), (1, -1e12)])
def test_scale_and_offset_change_nothing(scale, offset):
    for payoff in np.random.default_rng(1).integers(-9, 10, (30, 5, 4)).astype(float):
        solution = solve_matrix(payoff * scale + offset)
        assert gap(payoff, solution.row, solution.column) < 1e-10
        assert solution.value == pytest.approx(
            solve_matrix(payoff).value * scale + offset, rel=1e-15, abs=1e-12 * scale
        )


@pytest.mark.parametrize("size", [3, 6, 20, 90])
@pytest.mark.parametrize("huge", [1e12, -1e12])
def test_one_huge_entry_does_not_drown_the_rest(size, huge):
    for payoff in np.random.default_rng(size).random((8, size, size)):
        payoff[0, 1] = huge
        solution = solve_matrix(payoff)
        assert gap(payoff, solution.row, solution.column) < 1e-9


@pytest.mark.parametrize("shape", [(300, 300), (3, 2000), (800, 10)])
def test_big_games(shape):
    rng = np.random.default_rng(2)
    for payoff in (rng.random(shape), rng.integers(-1, 2, shape).astype(float)):
        stage = staged(payoff)
        assert solve_stage(stage, *shape)[1]
        assert gap(payoff, stage.row, stage.column) < 1e-10


@given(small_integers)
def test_each_fallback_solves_a_game(payoff):
    assert gap(payoff, *solve_with_highs(payoff)) < 1e-9
    assert gap(payoff / 10, *solve_with_integers(payoff / 10)) < 1e-15


@pytest.mark.parametrize("size", [4, 80])
def test_a_miss_goes_to_a_fallback(size, monkeypatch):
    monkeypatch.setattr(matrix, "solve_stage", lambda *_: (0.0, False))
    payoff = np.random.default_rng(3).random((size, size))
    solution = solve_matrix(payoff)
    assert gap(payoff, solution.row, solution.column) < 1e-10


def test_a_wrong_fallback_is_passed_over(monkeypatch):
    wrong, right = (np.array([0.5, 0.5]),) * 2, (np.array([0.25, 0.75]),) * 2
    monkeypatch.setattr(matrix, "solve_stage", lambda *_: (0.0, False))
    monkeypatch.setattr(matrix, "candidates", lambda _: [wrong, right, wrong])
    assert solve_matrix([[3, 0], [0, 1]]).row.tolist() == [0.25, 0.75]


def test_the_check_sees_a_small_error_beside_a_huge_entry():
    stage = staged(np.array([[1, 0, 1e12], [0, 1, 1e12]]))
    stage.row[:], stage.column[:] = [0.5, 0.5], [0.5, 0.5, 0]
    assert check_answer(stage, 2, 3, 0.0, 0.0) == (0.5, True)
    stage.row[:] = [0.5 + 1e-9, 0.5 - 1e-9]
    assert not check_answer(stage, 2, 3, 0.0, 0.0)[1]
    stage.row[:] = np.nan
    assert not check_answer(stage, 2, 3, 0.0, 0.0)[1]


@pytest.mark.parametrize("payoff", [[], [1, 2], [[np.nan]], [[np.inf, 0]]])
def test_what_is_no_game_is_refused(payoff):
    with pytest.raises(InputError):
        solve_matrix(payoff)
