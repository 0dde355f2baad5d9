"""Whether the players' returns add up to a constant, in a discounted game with no horizon."""

import numpy as np

from counterplay.games.table import Table
from counterplay.games.types import Floats, Ints


def sum_spread(table: Table, sums: Floats, reachable: Ints, initial: Floats, discount: float) -> tuple[float, float]:
    """Two numbers that are both the sum of the returns if it is a constant, and that differ if it is not.

    `sums` adds up the rewards of each cell, or of each outcome if they vary by outcome. The sum of the returns is a
    constant if every outcome leaves it where one reference path from the same state puts it.
    """
    if not len(table.outcome_reward):
        sums = np.repeat(sums, np.diff(table.outcome_start))
    starts = table.outcome_start[table.cell_start]
    to_come = _along_paths(table.next_state[starts[:-1]], sums[starts[:-1]], discount)
    through = sums + discount * to_come[table.next_state]
    counted = reachable if discount else np.flatnonzero(initial)
    least, most = ((pick.reduceat(through, starts[:-1]) - to_come[:-1])[counted] for pick in (np.minimum, np.maximum))
    at_start = to_come[:-1][initial > 0]
    return float(at_start.min() + least.min()), float(at_start.max() + most.max())


def _along_paths(successor: Ints, reward: Floats, discount: float) -> Floats:
    """[S + 1]: the discounted sum along each state's path of successors, whose length doubles at each round."""
    successor, total = np.append(successor, -1), np.append(reward, 0.0)
    steps = 1
    while (weight := discount**steps) > 1e-20:
        total, successor, steps = total + weight * total[successor], successor[successor], 2 * steps
    return total
