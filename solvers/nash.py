"""Nash value iteration (Shapley 1953): backward induction with a matrix game at each (step, state)."""

from typing import NamedTuple

import numpy as np

from counterplay.games.kernels import inlined, kernel
from counterplay.games.model import Game
from counterplay.games.table import Table, expected_next, first_cell
from counterplay.games.types import Floats, Ints
from counterplay.solvers.matrix import Stage, make_stage, solve_stage, solve_with_highs
from counterplay.solvers.play import independent_play
from counterplay.solvers.response import stationary_deviation
from counterplay.solvers.stationary import policy_iteration


class Equilibrium(NamedTuple):
    """One row for each reachable pair."""

    value: Floats
    """[N]: player 0's return from there on."""
    strategies: tuple[Floats, Floats]
    """[N, A] and [N, B]"""
    error: float = 0.0
    """With no horizon, a bound on the error of `value`."""


def nash_value_iteration(game: Game) -> Equilibrium:
    """An equilibrium of the two-player game in which player 0 maximizes its return and player 1 minimizes it."""
    if game.horizon is not None:
        return _backward(game)
    game = game.opposed_to(0)

    # Hoffman and Karp's method: player 0 improves its strategy, and each one is worth what it guarantees.
    def improve(values: Floats) -> tuple[Floats, tuple[Floats, Floats]]:
        return _backward(game, values)[:2]

    def guaranteed(strategies: tuple[Floats, Floats], values: Floats) -> Floats:
        return -stationary_deviation(game, independent_play(game, strategies), 1, False, -values).values

    found = policy_iteration(np.zeros(game.pairs.size), improve, guaranteed, game.discount)
    return Equilibrium(found.values, found.choice, found.error)


def _backward(game: Game, final: Floats | None = None) -> Equilibrium:
    """Backward induction. A game with no horizon has one step, after which its states are worth `final`."""
    pairs = game.pairs
    stage = make_stage(*game.action_counts)
    value = np.zeros(pairs.size)
    first, second = (np.zeros((pairs.size, count)) for count in game.action_counts)
    later = np.zeros(game.state_count + 1)
    if final is not None:
        later[pairs.state] = final
    for step in reversed(range(game.horizon or 1)):
        rows = pairs.rows(step)
        states = pairs.state[rows]
        layer = Equilibrium(value[rows], (first[rows], second[rows]))
        row = 0
        while (row := _solve_layer(game.table, step, states, game.discount, later, stage, layer, row)) < len(states):
            legal = [mask[states[row]] for mask in game.legal]
            answer = solve_with_highs(stage.payoff[: legal[0].sum(), : legal[1].sum()])
            layer.value[row], first[rows][row, legal[0]], second[rows][row, legal[1]] = answer
            row += 1
        later[states] = layer.value
    return Equilibrium(value, (first, second))


@kernel
def _solve_layer(
    table: Table,
    step: int,
    states: Ints,
    discount: float,
    later: Floats,
    stage: Stage,
    layer: Equilibrium,
    start: int,
) -> int:
    """Solve the states from row `start` on. Stop at one that the simplex misses, and return its row."""
    for row in range(start, len(states)):
        state = states[row]
        rows, columns = table.legal_count[state, 0], table.legal_count[state, 1]
        cell = first_cell(table, step, state)
        for i in range(rows):
            for j in range(columns):
                stage.payoff[i, j] = table.reward[cell, 0] + discount * expected_next(table, cell, later)
                cell += 1
        layer.value[row], exact = solve_stage(stage, np.int64(rows), np.int64(columns))  # type: ignore[arg-type]
        if not exact:
            return row
        _spread(table, state, 0, stage.row, layer.strategies[0], row)
        _spread(table, state, 1, stage.column, layer.strategies[1], row)
    return len(states)


@inlined
def _spread(table: Table, state: int, player: int, by_rank: Floats, strategy: Floats, row: int) -> None:
    for action in range(strategy.shape[1]):
        rank = table.rank[state, player, action]
        strategy[row, action] = by_rank[rank] if rank >= 0 else 0.0
