"""The simplex method for matrix games, on a compact tableau."""

from typing import NamedTuple

import numpy as np

from counterplay.games.kernels import inlined
from counterplay.games.types import Floats, Ints

LEAST_PIVOT = 1e-11
LEAST_SLOPE = 1e-14
LEEWAY = 1e-14
"""A constraint may be overstepped by this, so that a tie in the ratio test goes to the largest pivot."""


class Stage(NamedTuple):
    """Room to solve any matrix game up to a size, so that a loop over many allocates nothing."""

    payoff: Floats
    row: Floats
    column: Floats
    tableau: Floats
    pivot_row: Floats
    row_labels: Ints
    column_labels: Ints


@inlined
def simplex(stage: Stage, rows: int, columns: int, origin: float, unit: float, entering: int) -> None:
    """Maximize Σy subject to My ≤ 1 and y ≥ 0, where M = 1 + (payoff − origin) ÷ unit.

    `origin` must not exceed the game's value. Then y, and its dual, are the strategies up to a factor.
    The first pivot is in the column `entering`.
    """
    tableau, scale = stage.tableau, 1.0 / unit
    for i in range(rows):
        for j in range(columns):
            tableau[i, j] = 1.0 + (stage.payoff[i, j] - origin) * scale
        tableau[i, columns], stage.row_labels[i], stage.row[i] = 1.0, columns + i, 0.0
    for j in range(columns):
        tableau[rows, j], stage.column_labels[j], stage.column[j] = -1.0, j, 0.0
    tableau[rows, columns] = 0.0

    for _ in range(50 * (rows + columns)):  # a cycle ends here, and then fails the check of the answer
        leaving, widest = -1, 0.0
        for i in range(rows):
            pivot = tableau[i, entering]
            tightness = (pivot > LEAST_PIVOT) * pivot / (abs(tableau[i, columns]) + LEEWAY)
            if tightness > widest:
                leaving, widest = i, tightness
        if leaving < 0:
            break
        _pivot(tableau, stage.pivot_row, rows, columns, leaving, entering)
        label = stage.row_labels[leaving]
        stage.row_labels[leaving] = stage.column_labels[entering]
        stage.column_labels[entering] = label
        entering, steepest = -1, -LEAST_SLOPE
        for j in range(columns):
            if tableau[rows, j] < steepest:
                entering, steepest = j, tableau[rows, j]
        if entering < 0:
            break

    for i in range(rows):
        if stage.row_labels[i] < columns:
            stage.column[stage.row_labels[i]] = max(tableau[i, columns], 0.0)
    for j in range(columns):
        if stage.column_labels[j] >= columns:
            stage.row[stage.column_labels[j] - columns] = max(tableau[rows, j], 0.0)
    _normalize(stage.row, rows)
    _normalize(stage.column, columns)


@inlined
def _pivot(tableau: Floats, pivot_row: Floats, rows: int, columns: int, leaving: int, entering: int) -> None:
    """The pivot row is kept outside the tableau meanwhile, which lets the compiler use vector instructions."""
    inverse = 1.0 / tableau[leaving, entering]
    for j in range(columns + 1):
        pivot_row[j] = tableau[leaving, j] * inverse
    for i in range(rows + 1):
        factor = tableau[i, entering]
        for j in range(columns + 1):
            tableau[i, j] -= factor * pivot_row[j]
        tableau[i, entering] = -factor * inverse
    for j in range(columns + 1):
        tableau[leaving, j] = pivot_row[j]
    tableau[leaving, entering] = inverse


@inlined
def _normalize(weights: Floats, count: int) -> None:
    """Weights that a breakdown has made useless become uniform, so that a caller always gets a distribution."""
    total = 0.0
    for i in range(count):
        total += weights[i]
    for i in range(count):
        weights[i] = weights[i] / total if 0 < total < np.inf else 1.0 / count
