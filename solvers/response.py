"""One player's return under fixed play, and its best deviation from it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from counterplay.games.kernels import inlined, lean_kernel
from counterplay.games.model import Game
from counterplay.games.reachable import Pairs
from counterplay.games.table import Table, cell_count, first_cell, outcomes_of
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


class Room(NamedTuple):
    """What backward induction works in."""

    later: Floats
    """[S + 1, 2]: `value` and `best_value` at the next step. The last row is for the end of the episode."""
    chances: Floats
    """Of each cell of one state."""
    earned: Floats
    """[advices, A], by rank: what each action adds to the return when it is played on hearing each advice."""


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
    size, actions = game.pairs.size, game.action_counts[player]
    advices = actions if hears_advice else 1
    room = Room(np.zeros((game.state_count + 1, 2)), np.empty(most_cells(game)), np.empty((advices, actions)))
    if final is not None:
        room.later[game.pairs.state] = final[:, None]
    response = Response(np.empty(size), np.empty(size), np.zeros((size, advices), np.int32))
    _respond(game.table, game.pairs, float(game.discount), play, player, room, response)
    return response if hears_advice else response._replace(action=response.action[:, 0])


@lean_kernel
def _respond(
    table: Table, pairs: Pairs, discount: float, play: Play, player: int, room: Room, response: Response
) -> None:
    for step in range(len(pairs.step_start) - 2, -1, -1):
        rows = range(pairs.step_start[step], pairs.step_start[step + 1])
        for row in rows:
            state = pairs.state[row]
            cell_chances(table, play, row, state, room.chances)
            response.value[row] = _weigh_actions(table, step, state, discount, player, room)
            response.best_value[row] = _choose(table, state, player, room.earned, response.action, row)
        for row in rows:
            room.later[pairs.state[row], 0] = response.value[row]
            room.later[pairs.state[row], 1] = response.best_value[row]


@inlined
def _weigh_actions(table: Table, step: int, state: int, discount: float, player: int, room: Room) -> float:
    """Fill `room.earned`, and return the player's value if it does not deviate."""
    later, chances, earned = room
    start, legal, apart = (
        first_cell(table, step, state),
        table.legal_count[state, player],
        cells_apart(table, state, player),
    )
    hears_advice = len(earned) > 1
    for advised in range(legal if hears_advice else 1):
        for rank in range(legal):
            earned[advised, rank] = 0.0
    value, block, cells = 0.0, 0, cell_count(table, state)
    while block < cells:
        for others in range(block, block + apart):  # a joint action of the others, as its first cell
            their_chance = 0.0
            for rank in range(legal):
                their_chance += chances[np.uint64(others + rank * apart)]
            for rank in range(legal if their_chance > 0 else 0):
                place = others + rank * apart
                kept, switched = 0.0, 0.0
                for outcome in outcomes_of(table, start + place):
                    kept += table.probability[outcome] * later[table.next_state[outcome], 0]
                    switched += table.probability[outcome] * later[table.next_state[outcome], 1]
                reward = table.reward[np.uint64(start + place), np.uint64(player)]
                value += chances[np.uint64(place)] * (reward + discount * kept)
                if hears_advice:
                    for advised in range(legal):
                        earned[advised, rank] += chances[others + advised * apart] * (reward + discount * switched)
                else:
                    earned[0, rank] += their_chance * (reward + discount * switched)
        block += legal * apart
    return value


@inlined
def _choose(table: Table, state: int, player: int, earned: Floats, chosen: Ints, row: int) -> float:
    """Put in `chosen[row]` the best action for each advice, and return what they earn in all."""
    total = 0.0
    for advice in range(len(earned)):
        advised = table.rank[state, player, advice] if len(earned) > 1 else 0
        if advised >= 0:
            best, best_action = -np.inf, 0
            for action in range(earned.shape[1]):
                rank = table.rank[state, player, action]
                if rank >= 0 and earned[advised, rank] > best:
                    best, best_action = earned[advised, rank], action
            total += best
            chosen[row, advice] = best_action
    return total
