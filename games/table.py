"""The sparse table that holds the rules of every game, as kernels read it.

A *cell* is a state with one joint legal action. A state's cells lie together, ordered like the entries of
a C array over the players' legal actions. Each cell has a list of *outcomes*. Rules that vary by step
repeat all the cells once for each step.
"""

from typing import NamedTuple

import numpy as np

from counterplay.games.kernels import inlined
from counterplay.games.types import Floats, Ints

END = -1
"""The next state of an outcome that ends the episode."""


class Table(NamedTuple):
    """S states, m players with at most A actions, C cells and K outcomes. The arrays are read-only."""

    rank: Ints
    """int32 [S, m, A]: an action's place among the player's legal ones, or -1 if it is illegal."""
    legal_count: Ints
    """int32 [S, m]"""
    cell_start: Ints
    """int64 [S + 1]: each state's first cell, at step 0."""
    step_stride: int
    """The cells between one step's rules and the next's: 0 unless the rules vary by step."""
    outcome_start: Ints
    """int64 [C + 1]"""
    next_state: Ints
    """int32 [K], or END."""
    probability: Floats
    """[K], all positive. One successor may appear in several outcomes of a cell."""
    reward: Floats
    """[C, m]: expected rewards."""
    outcome_reward: Floats
    """[K, m], or [0, m] when no reward depends on the outcome."""


@inlined
def first_cell(table: Table, step: int, state: int) -> int:
    return step * table.step_stride + table.cell_start[state]  # type: ignore[no-any-return]


@inlined
def cell_count(table: Table, state: int) -> int:
    return table.cell_start[state + 1] - table.cell_start[state]  # type: ignore[no-any-return]


@inlined
def outcomes_of(table: Table, cell: int) -> range:
    """Unsigned, which spares every look-up the test for an index that counts from the end."""
    return range(np.uint64(table.outcome_start[np.uint64(cell)]), np.uint64(table.outcome_start[np.uint64(cell + 1)]))


@inlined
def paid(table: Table, cell: int, outcome: int, player: int) -> float:
    """The reward that one outcome of a cell pays."""
    if len(table.outcome_reward):
        return table.outcome_reward[outcome, player]  # type: ignore[no-any-return]
    return table.reward[cell, player]  # type: ignore[no-any-return]


@inlined
def expected_next(table: Table, cell: int, value: Floats) -> float:
    """The mean of `value` [S + 1] over a cell's successors. Its last entry, which END indexes, must be 0."""
    total = 0.0
    for outcome in outcomes_of(table, cell):
        total += table.probability[outcome] * value[table.next_state[outcome]]
    return total
