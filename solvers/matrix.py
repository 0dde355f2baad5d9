"""Zero-sum matrix games: a saddle-point test, then the simplex method, and a check of every answer."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from counterplay.games.errors import InputError
from counterplay.games.kernels import larger, lean_kernel, smaller
from counterplay.games.types import Floats
from counterplay.solvers.fallbacks import candidates
from counterplay.solvers.simplex import Stage as Stage
from counterplay.solvers.simplex import simplex

TOLERANCE = 1e-11
"""What a reply may gain on the value, as a share of the payoffs that it meets, weighted by their probabilities.

A huge payoff that neither side plays therefore costs no accuracy.
"""
ROUNDING = 4e-16


class MatrixSolution(NamedTuple):
    value: float
    """To the row player, who maximizes."""
    row: Floats
    column: Floats


def make_stage(rows: int, columns: int) -> Stage:
    return Stage(
        np.zeros((rows, columns)),
        np.zeros(rows),
        np.zeros(columns),
        np.zeros((rows + 1, columns + 1)),
        np.zeros(columns + 1),
        np.zeros(rows, np.int64),
        np.zeros(columns, np.int64),
    )


def solve_matrix(payoff: ArrayLike) -> MatrixSolution:
    """An equilibrium of the zero-sum game in which `payoff` [A, B] goes to the row player."""
    matrix = np.asarray(payoff, np.float64)
    if matrix.ndim != 2 or not matrix.size or not np.isfinite(matrix).all():
        raise InputError("a matrix game needs finite payoffs in at least one row and one column")
    rows, columns = matrix.shape
    stage = make_stage(rows, columns)
    stage.payoff[:] = matrix
    value, exact = solve_stage(stage, rows, columns)
    if exact:
        return MatrixSolution(value, stage.row, stage.column)
    maximin = float(matrix.min(axis=1).max())
    tried = [MatrixSolution(value, stage.row.copy(), stage.column.copy())]
    for stage.row[:], stage.column[:] in candidates(matrix):
        value, exact = check_answer(stage, rows, columns, maximin, 0.0)
        tried.append(MatrixSolution(value, stage.row.copy(), stage.column.copy()))
        if exact:
            return tried[-1]
    centred = matrix - maximin
    return min(tried, key=lambda each: (centred @ each.column).max() - (each.row @ centred).min())


@lean_kernel
def solve_stage(stage: Stage, rows: int, columns: int) -> tuple[float, bool]:
    """Solve `stage.payoff[:rows, :columns]` into `stage.row` and `stage.column`.

    Return the value, and whether the answer passed its check. If it did not, `solve_matrix` finds a better one.
    """
    payoff = stage.payoff
    lowest, maximin, best_row = np.inf, -np.inf, 0
    for i in range(rows):
        worst = np.inf
        for j in range(columns):
            worst = smaller(worst, payoff[i, j])
        lowest = smaller(lowest, worst)
        if worst > maximin:
            maximin, best_row = worst, i
    highest, minimax, best_column = -np.inf, np.inf, 0
    for j in range(columns):
        best = -np.inf
        for i in range(rows):
            best = larger(best, payoff[i, j])
        highest = larger(highest, best)
        if best < minimax:
            minimax, best_column = best, j
    undecided = minimax - maximin
    if undecided <= ROUNDING * abs(maximin):
        for i in range(rows):
            stage.row[i] = i == best_row
        for j in range(columns):
            stage.column[j] = j == best_column
        return maximin, True

    # The value lies between maximin and minimax, so that span is the first choice of unit. The range is the safer.
    value, exact, unit = 0.0, False, larger(undecided, 1e-9 * (highest - lowest))
    for _ in range(2):
        simplex(stage, rows, columns, maximin, unit, best_column)
        value, exact = check_answer(stage, rows, columns, maximin, 1e-14 * undecided)
        if exact:
            break
        unit = highest - lowest
    return value, exact


@lean_kernel
def check_answer(stage: Stage, rows: int, columns: int, origin: float, leeway: float) -> tuple[float, bool]:
    """What the stage's strategies are worth, and whether no reply gains more than `leeway` and `TOLERANCE` allow.

    Payoffs are measured from `origin`, which should be near the value, so that an offset costs no accuracy.
    """
    value, floor, ceiling = 0.0, np.inf, -np.inf
    for j in range(columns):
        earned, met = 0.0, 0.0
        for i in range(rows):
            term = stage.row[i] * (stage.payoff[i, j] - origin)
            earned, met = earned + term, met + abs(term)
        value, floor = value + stage.column[j] * earned, smaller(floor, earned + TOLERANCE * met)
    for i in range(rows):
        earned, met = 0.0, 0.0
        for j in range(columns):
            term = stage.column[j] * (stage.payoff[i, j] - origin)
            earned, met = earned + term, met + abs(term)
        ceiling = larger(ceiling, earned - TOLERANCE * met)
    return origin + value, ceiling - floor <= leeway + ROUNDING * abs(origin)
