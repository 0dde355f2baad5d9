"""One player's return under fixed strategies, and its best response to the others', by backward induction."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from counterplay.games.kernels import inlined, kernel
from counterplay.games.model import Game
from counterplay.games.table import Table, expected_next, first_cell
from counterplay.games.types import Floats, Ints


class Response(NamedTuple):
    """One row for each reachable pair."""

    value: Floats
    """The player's return from there on when everyone keeps to the strategies."""
    best_value: Floats
    """Its return when it alone switches to a best response."""
    action: Ints
    """That best response."""


def best_response(game: Game, strategies: Sequence[Floats], player: int) -> Response:
    assert game.horizon is not None
    pairs = game.pairs
    response = Response(np.zeros(pairs.size), np.zeros(pairs.size), np.zeros(pairs.size, np.int32))
    later, best_later = np.zeros((2, game.state_count + 1))
    weights = np.empty((2, np.diff(game.table.cell_start).max()))
    for step in reversed(range(game.horizon)):
        rows = pairs.rows(step)
        states = pairs.state[rows]
        layer = Response(*(array[rows] for array in response))  # type: ignore[arg-type]
        played = tuple(strategy[rows] for strategy in strategies)
        _respond(game.table, step, states, game.discount, played, player, later, best_later, weights, layer)
        later[states], best_later[states] = layer.value, layer.best_value
    return response


@kernel
def _respond(
    table: Table,
    step: int,
    states: Ints,
    discount: float,
    strategies: tuple[Floats, ...],
    player: int,
    later: Floats,
    best_later: Floats,
    weights: Floats,
    layer: Response,
) -> None:
    before, after = weights[0], weights[1]
    own = strategies[player]
    for row, state in enumerate(states):
        # A cell's index splits into the moves of the players before this one, its own, and those after.
        befores = _joint_weights(table, state, strategies, row, 0, player, before)
        afters = _joint_weights(table, state, strategies, row, player + 1, len(strategies), after)
        start = first_cell(table, step, state)
        value, best_value = 0.0, -np.inf
        for action in range(own.shape[1]):
            rank = table.rank[state, player, action]
            if rank < 0:
                continue
            kept, switched = 0.0, 0.0
            for i in range(befores):
                for j in range(afters):
                    weight = before[i] * after[j]
                    if weight > 0:
                        cell = start + (i * table.legal_count[state, player] + rank) * afters + j
                        reward = table.reward[cell, player]
                        kept += weight * (reward + discount * expected_next(table, cell, later))
                        switched += weight * (reward + discount * expected_next(table, cell, best_later))
            value += own[row, action] * kept
            if switched > best_value:
                best_value, layer.action[row] = switched, action
        layer.value[row], layer.best_value[row] = value, best_value


@inlined
def _joint_weights(
    table: Table, state: int, strategies: tuple[Floats, ...], row: int, first: int, last: int, weights: Floats
) -> int:
    """Fill `weights` with the chance of each joint legal action of players `first` to `last` - 1; count them."""
    weights[0], size = 1.0, 1
    for player in range(first, last):
        strategy, count = strategies[player], table.legal_count[state, player]
        for i in range(size - 1, -1, -1):
            weight = weights[i]
            for action in range(strategy.shape[1]):
                rank = table.rank[state, player, action]
                if rank >= 0:
                    weights[i * count + rank] = weight * strategy[row, action]
        size *= count
    return size
