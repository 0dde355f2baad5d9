"""Discounted games with no horizon: the returns of stationary play, and policy iteration."""

import math
from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from counterplay.games.kernels import lean_kernel
from counterplay.games.model import Game
from counterplay.games.table import Table
from counterplay.games.types import Floats, Ints
from counterplay.solvers.linear import largest, solve_chain
from counterplay.solvers.play import Play, cell_chances

PRECISION = 1e-13
"""Iteration ends once a Bellman update moves no value by more than this share of the largest."""

Choice = TypeVar("Choice")


class FixedPoint(NamedTuple, Generic[Choice]):
    values: Floats
    choice: Choice
    """What is best against `values`."""
    error: float
    """No value is further than this from the true fixed point."""


def policy_iteration(
    values: Floats,
    improve: Callable[[Floats], tuple[Floats, Choice]],
    evaluate: Callable[[Choice, Floats], Floats],
    discount: float,
    rounds: int = 100,
) -> FixedPoint[Choice]:
    """The fixed point of `improve`, a Bellman update that also returns the choices that it made.

    Each round replaces the values with those of the choices, which `evaluate` finds from a guess. That usually ends
    in a few rounds whatever the discount. The updates between two evaluations grow in number, so that a game in which
    news travels one state a round takes little longer than by value iteration.
    """
    better, choice = improve(values)
    for done in range(rounds):
        residual = largest(better - values)
        if residual <= PRECISION * largest(values):
            break
        for _ in range(updates_in_round(done) - 1):
            better, choice = improve(better)
        before, values = values, evaluate(choice, better)
        better, choice = improve(values)
        if largest(values - before) < residual / 2:  # only rounding error is left
            break
    return FixedPoint(values, choice, error_bound(values, better, discount))


def updates_in_round(number: int, first: int = 1) -> int:
    return int(first * 1.3**number)


def error_bound(values: Floats, updated: Floats, discount: float) -> float:
    """How far `values` can be from the fixed point of the Bellman update that turns them into `updated`."""
    rounding = 2 * math.ulp(largest(values))
    return (largest(updated - values) + rounding) / (1 - discount)


class Chain:
    """The Markov chain over the reachable states that stationary play makes."""

    def __init__(self, game: Game, play: Play) -> None:
        from scipy.sparse import csr_array, eye_array

        table, states = game.table, game.pairs.state
        chances = np.zeros(len(table.reward))
        _fill_chances(table, play, states, chances)
        self._rewards = np.add.reduceat(chances[:, None] * table.reward, table.cell_start[:-1])[states]
        weights = np.repeat(chances, np.diff(table.outcome_start)) * table.probability
        taken = np.flatnonzero((weights > 0) & (table.next_state >= 0))
        row_of = np.zeros(game.state_count, np.int32)
        row_of[states] = np.arange(len(states))
        starts = np.append(np.searchsorted(taken, table.outcome_start[table.cell_start[states]]), len(taken))
        moves = csr_array((weights[taken], row_of[table.next_state[taken]], starts), shape=(len(states),) * 2)
        self._system = eye_array(len(states), format="csr") - game.discount * moves
        self._discount = game.discount

    def returns(self, player: int, guess: Floats | None = None) -> Floats:
        """[N]: the player's return from each state."""
        return solve_chain(self._system, self._rewards[:, player], guess, self._discount)

    def visits(self, start: Floats) -> Floats:
        """[N]: the discounted number of visits to each state, from the distribution `start`."""
        return solve_chain(self._system.T, start, None, self._discount).clip(0)


@lean_kernel
def _fill_chances(table: Table, play: Play, states: Ints, chances: Floats) -> None:
    for row in range(len(states)):
        cell_chances(table, play, row, states[row], chances[table.cell_start[states[row]] :])
