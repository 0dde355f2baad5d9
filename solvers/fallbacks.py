"""Slower ways to solve a matrix game, for the rare one on which the simplex method fails its check."""

import math
from collections.abc import Iterator

import numpy as np

from counterplay.games.types import Floats

QUICK_INTEGER_WORK = 50_000
MAX_INTEGER_WORK = 20_000_000
"""Work is entries × the shorter side², since both the pivots and the digits of each number grow with that side."""


def candidates(payoff: Floats) -> Iterator[tuple[Floats, Floats]]:
    """Strategies for both players, cheapest first, to be checked in turn."""
    work = payoff.size * min(payoff.shape) ** 2
    if work > QUICK_INTEGER_WORK:
        # HiGHS works to absolute tolerances, so a huge entry can drown the rest. Seldom does its size matter.
        centred = payoff - payoff.min(axis=1).max()
        spread, undecided = np.ptp(payoff), centred.max(axis=0).min()
        for reach in (spread, *(factor * undecided for factor in (1e3, 1e7) if factor * undecided < spread)):
            if found := solve_with_highs(centred.clip(-reach, reach)):
                row, column = found
                yield row, column
                yield _equalizing(centred, row, column), _equalizing(-centred.T, column, row)
    if work <= MAX_INTEGER_WORK:
        yield solve_with_integers(payoff)


def _equalizing(payoff: Floats, row: Floats, column: Floats) -> Floats:
    """The strategy on the support of `row` that earns the same against all of the support of `column`."""
    played = payoff[np.ix_(row > 0, column > 0)]
    sizes = np.abs(played).max(axis=1)
    units = sizes.clip(min=sizes.min() or 1.0)  # so that a huge payoff gets its tiny probability to full precision
    system = np.block([[(played / units[:, None]).T, -np.ones((played.shape[1], 1))], [1 / units, 0]])
    adds_up_to_one = np.append(np.zeros(played.shape[1]), 1.0)
    weights = np.zeros(len(row))
    weights[row > 0] = np.linalg.lstsq(system, adds_up_to_one)[0][:-1].clip(0) / units
    return weights / weights.sum() if weights.any() else row


def solve_with_highs(payoff: Floats) -> tuple[Floats, Floats] | None:
    """Minimize v subject to My ≤ v, Σy = 1 and y ≥ 0. None if HiGHS gives up."""
    from scipy.optimize import linprog

    rows, columns = payoff.shape
    centred = payoff - payoff.min(axis=1).max()
    unit = max(centred.max(axis=0).min(), 1e-7 * np.ptp(payoff)) or 1.0
    is_value = np.append(np.zeros(columns), 1.0)
    result = linprog(
        is_value,
        np.column_stack([centred / unit, -np.ones(rows)]),
        np.zeros(rows),
        [1 - is_value],
        [1.0],
        bounds=[(0, None)] * columns + [(None, None)],
        method="highs-ds",
        options={"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10},
    )
    if not result.success:
        return None
    row, column = (-result.ineqlin.marginals).clip(0), result.x[:-1].clip(0)
    return row / row.sum(), column / column.sum()


def solve_with_integers(payoff: Floats) -> tuple[Floats, Floats]:
    """The simplex method without rounding: integer pivoting, and Bland's rule at degenerate steps against cycles."""
    rows, columns = payoff.shape
    ratios = [entry.as_integer_ratio() for entry in payoff.ravel().tolist()]
    common = math.lcm(*(below for _, below in ratios))
    whole = np.array([above * (common // below) for above, below in ratios], object).reshape(rows, columns)
    tableau = np.ones((rows + 1, columns + 1), object)
    tableau[:rows, :columns], tableau[rows], tableau[rows, columns] = whole - whole.min() + 1, -1, 0
    basic, free, divisor = list(range(columns, columns + rows)), list(range(columns)), 1
    while rising := [j for j in range(columns) if tableau[rows, j] < 0]:
        degenerate = (tableau[:rows, columns] == 0).any()
        entering = min(rising, key=free.__getitem__ if degenerate else tableau[rows].__getitem__)
        slopes, room = tableau[:, entering].copy(), tableau[:, columns]
        leaving, *others = sorted((i for i in range(rows) if slopes[i] > 0), key=basic.__getitem__)
        for i in others:
            if room[i] * slopes[leaving] < room[leaving] * slopes[i]:
                leaving = i
        kept = tableau[leaving]
        tableau = (tableau * slopes[leaving] - np.outer(slopes, kept)) // divisor
        tableau[leaving], tableau[:, entering], tableau[leaving, entering] = kept, -slopes, divisor
        divisor, basic[leaving], free[entering] = slopes[leaving], free[entering], basic[leaving]
    weights = np.zeros(columns + rows)
    for label, weight in zip(basic, tableau[:rows, columns], strict=True):
        weights[label] = weight / tableau[rows, columns] if label < columns else 0.0
    for label, weight in zip(free, tableau[rows, :columns], strict=True):
        weights[label] = weight / tableau[rows, columns] if label >= columns else 0.0
    return weights[columns:], weights[:columns]
