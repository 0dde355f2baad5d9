"""Zero-sum matrix games: a saddle-point test, then the simplex method on a compact tableau."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from counterplay.games.kernels import inlined, kernel
from counterplay.games.types import Floats, Ints

TOLERANCE = 1e-10
"""The largest duality gap accepted from the simplex, as a share of the range of the payoffs."""


class MatrixSolution(NamedTuple):
    value: float
    """To the row player, who maximizes."""
    row: Floats
    column: Floats


class Stage(NamedTuple):
    """Room to solve any matrix game up to a size, so that a loop over many allocates nothing."""

    payoff: Floats
    row: Floats
    column: Floats
    tableau: Floats
    row_labels: Ints
    column_labels: Ints


def make_stage(rows: int, columns: int) -> Stage:
    return Stage(
        np.zeros((rows, columns)),
        np.zeros(rows),
        np.zeros(columns),
        np.zeros((rows + 1, columns + 1)),
        np.zeros(rows, np.int64),
        np.zeros(columns, np.int64),
    )


def solve_matrix(payoff: ArrayLike) -> MatrixSolution:
    """An equilibrium of the zero-sum game in which `payoff` [A, B] goes to the row player."""
    matrix = np.asarray(payoff, np.float64)
    stage = make_stage(*matrix.shape)
    stage.payoff[:] = matrix
    value, exact = solve_stage(stage, *matrix.shape)
    return MatrixSolution(value, stage.row, stage.column) if exact else solve_with_highs(matrix)


def solve_with_highs(payoff: Floats) -> MatrixSolution:
    """The referee, for the rare game on which the simplex here misses its tolerance."""
    from scipy.optimize import linprog

    scaled = (payoff - payoff.min()) / (np.ptp(payoff) or 1) + 1
    options = {"primal_feasibility_tolerance": TOLERANCE, "dual_feasibility_tolerance": TOLERANCE}
    result = linprog(-np.ones(scaled.shape[1]), scaled, np.ones(len(scaled)), method="highs-ds", options=options)
    row, column = (weights.clip(0) / weights.clip(0).sum() for weights in (-result.ineqlin.marginals, result.x))
    return MatrixSolution(float(row @ payoff @ column), row, column)


solve_carefully = solve_matrix


@kernel
def solve_stage(stage: Stage, rows: int, columns: int) -> tuple[float, bool]:
    """Solve `stage.payoff[:rows, :columns]` into `stage.row` and `stage.column`.

    Return the value, and whether the answer passed the check of its duality gap.
    """
    payoff = stage.payoff
    stage.row[:rows] = 0.0
    stage.column[:columns] = 0.0
    lowest, maximin, best_row = np.inf, -np.inf, 0
    for i in range(rows):
        worst = np.inf
        for j in range(columns):
            worst = min(worst, payoff[i, j])
        lowest = min(lowest, worst)
        if worst > maximin:
            maximin, best_row = worst, i
    highest, minimax, best_column = -np.inf, np.inf, 0
    for j in range(columns):
        best = -np.inf
        for i in range(rows):
            best = max(best, payoff[i, j])
        highest = max(highest, best)
        if best < minimax:
            minimax, best_column = best, j
    if maximin == minimax:
        stage.row[best_row] = stage.column[best_column] = 1.0
        return maximin, True

    _simplex(stage, rows, columns, lowest, highest - lowest)
    floor, ceiling = np.inf, -np.inf
    for j in range(columns):
        earned = 0.0
        for i in range(rows):
            earned += stage.row[i] * (payoff[i, j] - lowest)
        floor = min(floor, earned)
    for i in range(rows):
        earned = 0.0
        for j in range(columns):
            earned += stage.column[j] * (payoff[i, j] - lowest)
        ceiling = max(ceiling, earned)
    return lowest + (floor + ceiling) / 2, abs(ceiling - floor) <= TOLERANCE * (highest - lowest)


@inlined
def _simplex(stage: Stage, rows: int, columns: int, lowest: float, spread: float) -> None:
    """Maximize Σy subject to My ≤ 1 and y ≥ 0, where M is the payoff scaled into [1, 2]."""
    tableau = stage.tableau
    for i in range(rows):
        for j in range(columns):
            tableau[i, j] = 1.0 + (stage.payoff[i, j] - lowest) / spread
        tableau[i, columns] = 1.0
        stage.row_labels[i] = columns + i
    for j in range(columns):
        tableau[rows, j] = -1.0
        stage.column_labels[j] = j
    tableau[rows, columns] = 0.0

    for _ in range(50 * (rows + columns)):  # a cycle ends here, and then fails the check of the gap
        entering, steepest = -1, -1e-13
        for j in range(columns):
            if tableau[rows, j] < steepest:
                entering, steepest = j, tableau[rows, j]
        if entering < 0:
            break
        leaving, tightest = -1, np.inf
        for i in range(rows):
            if tableau[i, entering] > 1e-11 and tableau[i, columns] < tightest * tableau[i, entering]:
                leaving, tightest = i, tableau[i, columns] / tableau[i, entering]
        if leaving < 0:
            break
        _pivot(tableau, rows, columns, leaving, entering)
        label = stage.row_labels[leaving]
        stage.row_labels[leaving] = stage.column_labels[entering]
        stage.column_labels[entering] = label

    for i in range(rows):
        if stage.row_labels[i] < columns:
            stage.column[stage.row_labels[i]] = max(tableau[i, columns], 0.0)
    for j in range(columns):
        if stage.column_labels[j] >= columns:
            stage.row[stage.column_labels[j] - columns] = max(tableau[rows, j], 0.0)
    _normalize(stage.row, rows)
    _normalize(stage.column, columns)


@inlined
def _pivot(tableau: Floats, rows: int, columns: int, leaving: int, entering: int) -> None:
    inverse = 1.0 / tableau[leaving, entering]
    tableau[leaving, entering] = 1.0
    for j in range(columns + 1):
        tableau[leaving, j] *= inverse
    for i in range(rows + 1):
        if i != leaving:
            factor = tableau[i, entering]
            tableau[i, entering] = 0.0
            for j in range(columns + 1):
                tableau[i, j] -= factor * tableau[leaving, j]


@inlined
def _normalize(weights: Floats, count: int) -> None:
    total = 0.0
    for i in range(count):
        total += weights[i]
    for i in range(count):
        weights[i] /= total
