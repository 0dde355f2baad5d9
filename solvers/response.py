"""One player's return under fixed play, and its best deviation from it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from counterplay.games.kernels import kernel
from counterplay.games.model import Game
from counterplay.games.reachable import Pairs
from counterplay.games.table import Table, cell_count, expected_next, first_cell
from counterplay.games.types import Floats, Ints
from counterplay.solvers.play import Play, cell_chances, cells_apart, deviated, independent_play, most_cells
from counterplay.solvers.stationary import Chain, FixedPoint, error_bound, policy_iteration


class Response(NamedTuple):
    """One row for each reachable pair."""

    value: Floats
    """The player's return from there on when everyone keeps to the strategies."""
    best_value: Floats
    """Its return when it alone switches to a best response."""
    action: Ints
    """That best response: [N], or [N, A] for a player who hears its advice first."""
    error: float = 0.0
    """With no horizon, a bound on the errors of `value` and `best_value` together."""


def best_response(game: Game, strategies: Sequence[Floats], player: int) -> Response:
    return respond(game, independent_play(game, strategies), player)


def respond(game: Game, play: Play, player: int, hears_advice: bool = False) -> Response:
    """The best deviation of `player`. If it `hears_advice`, it learns its own part of each draw before it moves."""
    if game.horizon is not None:
        return _backward(game, play, player, hears_advice)
    value = Chain(game, play).returns(player)
    best = stationary_deviation(game, play, player, hears_advice, value)
    error = error_bound(value, _backward(game, play, player, hears_advice, value).value, game.discount)
    return Response(value, best.values, best.choice, error + best.error)


def stationary_deviation(game: Game, play: Play, player: int, hears_advice: bool, guess: Floats) -> FixedPoint[Ints]:
    """The best deviation in a game with no horizon, by policy iteration from a guess at its values."""

    def improve(values: Floats) -> tuple[Floats, Ints]:
        response = _backward(game, play, player, hears_advice, values)
        return response.best_value, response.action

    def evaluate(action: Ints, values: Floats) -> Floats:
        return Chain(game, deviated(play, player, action)).returns(player, values)

    return policy_iteration(guess, improve, evaluate, game.discount)


def _backward(game: Game, play: Play, player: int, hears_advice: bool, final: Floats | None = None) -> Response:
    """Backward induction. A game with no horizon has one step, after which its states are worth `final`."""
    later = np.zeros((2, game.state_count + 1))
    if final is not None:
        later[:, game.pairs.state] = final
    size, advices = game.pairs.size, game.action_counts[player] if hears_advice else 1
    response = Response(np.empty(size), np.empty(size), np.zeros((size, advices), np.int32))
    room = np.empty((3, most_cells(game)))
    _respond(game.table, game.pairs, float(game.discount), play, player, hears_advice, later, room, response)
    return response if hears_advice else response._replace(action=response.action[:, 0])


@kernel
def _respond(
    table: Table,
    pairs: Pairs,
    discount: float,
    play: Play,
    player: int,
    hears_advice: bool,
    after: Floats,
    room: Floats,
    response: Response,
) -> None:
    later, best_later = after[0], after[1]
    chances, worth, others = room[0], room[1], room[2]
    for step in range(len(pairs.step_start) - 2, -1, -1):
        for row in range(pairs.step_start[step], pairs.step_start[step + 1]):
            state = pairs.state[row]
            cell_chances(table, play, row, state, chances)
            start, cells = first_cell(table, step, state), cell_count(table, state)
            legal, stride = table.legal_count[state, player], cells_apart(table, state, player)
            value = 0.0
            for block in range(0, cells, legal * stride):
                for base in range(block, block + stride):
                    others[base] = 0.0
                    for rank in range(legal):
                        others[base] += chances[base + rank * stride]
                    for rank in range(legal):
                        cell = base + rank * stride
                        reward = table.reward[start + cell, player]
                        value += chances[cell] * (reward + discount * expected_next(table, start + cell, later))
                        worth[cell] = reward + discount * expected_next(table, start + cell, best_later)
            total = 0.0
            for advice in range(response.action.shape[1]):
                advised = table.rank[state, player, advice] if hears_advice else 0
                if advised < 0:
                    continue
                belief = chances if hears_advice else others
                best = -np.inf
                for action in range(play.action_counts[player]):
                    rank = table.rank[state, player, action]
                    if rank < 0:
                        continue
                    earned = 0.0
                    for block in range(0, cells, legal * stride):
                        for base in range(block, block + stride):
                            earned += belief[base + advised * stride] * worth[base + rank * stride]
                    if earned > best:
                        best, response.action[row, advice] = earned, action
                total += best
            response.value[row], response.best_value[row] = value, total
        for row in range(pairs.step_start[step], pairs.step_start[step + 1]):
            later[pairs.state[row]], best_later[pairs.state[row]] = response.value[row], response.best_value[row]
