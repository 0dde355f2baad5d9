"""One player's strategy against an opponent who knows it and wants it to earn the least."""

from typing import NamedTuple

import numpy as np

from counterplay.games.errors import InputError
from counterplay.games.kernels import lean_kernel
from counterplay.games.model import Game
from counterplay.games.reachable import Pairs
from counterplay.games.strategy import uniform_strategy
from counterplay.games.table import Table, cell_count, first_cell
from counterplay.games.types import Floats
from counterplay.solvers.nash import nash_value_iteration
from counterplay.solvers.play import Play, cell_chances, independent_play, most_cells, one_hot
from counterplay.solvers.response import best_response
from counterplay.solvers.stationary import Chain


class Exploit(NamedTuple):
    """The arrays have a row for each reachable pair."""

    worst_case: float
    game_value: float
    """The most that any strategy of the player can guarantee."""
    reply: Floats | None
    """The opponent's strategy, if there is an opponent."""
    visits: Floats
    """How often play against that reply comes to the pair, discounted."""
    losses: Floats
    """The pair's part of the shortfall: its visits, times its value less the worth of what is played there if both
    sides play perfectly afterwards. These telescope to `game_value - worst_case`."""
    error: float
    """With no horizon, a bound on the error of both figures and of their difference."""


def exploit(game: Game, strategy: Floats, player: int) -> Exploit:
    if game.players > 2:
        raise InputError(f"a worst case needs a single opponent, and {game.name} has {game.players} players")
    if game.players == 1:
        own = best_response(game, [strategy], 0)
        strategies, reply, worst, value, error = [strategy], None, own.value, own.best_value, own.error
    else:
        game, opponent = game.opposed_to(player), 1 - player
        strategies = [strategy if each == player else uniform_strategy(game, each) for each in range(2)]
        response = best_response(game, strategies, opponent)
        strategies[opponent] = reply = one_hot(response.action, game.action_counts[opponent])
        equilibrium = nash_value_iteration(game)
        worst, value = -response.best_value, -equilibrium.value if player else equilibrium.value
        error = response.error + equilibrium.error
    visits, losses = _decompose(game, independent_play(game, strategies), player, value)
    return Exploit(game.mean_at_start(worst), game.mean_at_start(value), reply, visits, losses, error)


def _decompose(game: Game, play: Play, player: int, value: Floats) -> tuple[Floats, Floats]:
    pairs = game.pairs
    by_state = np.zeros((2, game.state_count + 1))
    if game.horizon is None:
        by_state[0, pairs.state] = Chain(game, play).visits(game.initial[pairs.state])
    else:
        by_state[0, :-1] = game.initial
    by_pair, chances = np.zeros((2, pairs.size)), np.empty(most_cells(game))
    endless = game.horizon is None
    _forward(game.table, pairs, float(game.discount), endless, play, player, value, by_state, chances, by_pair)
    return by_pair[0], by_pair[1]


@lean_kernel
def _forward(
    table: Table,
    pairs: Pairs,
    discount: float,
    endless: bool,
    play: Play,
    player: int,
    value: Floats,
    by_state: Floats,
    chances: Floats,
    by_pair: Floats,
) -> None:
    """Carry the visits in `by_state[0]` from step to step, and fill `by_pair` with the visits and the losses."""
    arriving, later = by_state[0], by_state[1]
    visits, losses = by_pair[0], by_pair[1]
    steps = len(pairs.step_start) - 1
    for step in range(steps):
        for row in range(pairs.step_start[step], pairs.step_start[step + 1]):
            state = pairs.state[row]
            visits[row] = arriving[state]
            arriving[state] = 0.0
            later[state] = value[row] if endless else 0.0
        if step + 1 < steps:
            for row in range(pairs.step_start[step + 1], pairs.step_start[step + 2]):
                later[pairs.state[row]] = value[row]
        ahead = discount if endless or step + 1 < steps else 0.0
        for row in range(pairs.step_start[step], pairs.step_start[step + 1]):
            state = pairs.state[row]
            cell_chances(table, play, row, state, chances)
            start, worth = first_cell(table, step, state), 0.0
            for cell in range(start, start + cell_count(table, state)):
                worth += chances[cell - start] * table.reward[cell, player]
                for outcome in range(table.outcome_start[cell], table.outcome_start[cell + 1]):
                    weight = ahead * chances[cell - start] * table.probability[outcome]
                    worth += weight * later[table.next_state[outcome]]
                    arriving[table.next_state[outcome]] += weight * visits[row]
            losses[row] = visits[row] * (value[row] - worth)
