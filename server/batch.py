"""A batch of episodes, stepped together.

Each kernel makes one short pass over the batch, with unsigned indices and no branch on a random draw, so that the
processor can overlap the look-ups of many episodes.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from counterplay.games.kernels import kernel
from counterplay.games.model import Game
from counterplay.games.table import END
from counterplay.games.types import Bools, Floats, Ints

Unsigned = NDArray[np.unsignedinteger[Any]]


class Played(NamedTuple):
    """One step of the n episodes that were live, as only the server sees it."""

    step: int
    episodes: Ints
    """int32 [n]: their places in the batch, ascending."""
    states: Ints
    """int32 [n]"""
    moves: Ints
    """int32 [m, n]"""
    rewards: NDArray[Any]
    """int8 or float64 [m, n]"""
    ended: Bools
    """[n]"""


class Dealer:
    """Draws the starts and the outcomes of one game."""

    def __init__(self, game: Game, rng: np.random.Generator) -> None:
        self.game = game
        self.rng = rng
        self._starts = np.flatnonzero(game.initial).astype(np.int32)
        self._start_edges = np.cumsum(game.initial[self._starts])[:-1]
        self._outcome_start = game.table.outcome_start.view(np.uint64)
        self._rewards = _narrowest(game.paid_rewards)
        self._shares = [_cell_shares(game, player) for player in range(game.players)]

    def start(self, size: int) -> tuple[Ints, Ints]:
        """The places and the states of a new batch."""
        drawn = np.searchsorted(self._start_edges, self.rng.random(size), side="right")
        return np.arange(size, dtype=np.int32), self._starts[drawn]

    def locate(self, player: int, states: Ints, actions: Ints, cells: Ints) -> int | None:
        """Add one player's share to each episode's cell, which starts at 0. Return the first illegal place, if any."""
        place = _locate(self._shares[player], states.view(np.uint32), actions.view(np.uint32), cells)
        return None if place == len(states) else place

    def advance(self, step: int, episodes: Ints, states: Ints, moves: Ints, cells: Ints) -> tuple[Played, Ints, Ints]:
        """Play the located moves. Return the step, and the places and states of the episodes that go on."""
        table = self.game.table
        if table.step_stride:
            cells += step * table.step_stride
        outcomes = _draw_outcomes(self._outcome_start, table.probability, cells.view(np.uint64), self.rng)
        rewards = _gather_rewards(self._rewards, outcomes if len(table.outcome_reward) else cells.view(np.uint64))
        played = Played(step, episodes, states, moves, rewards, np.ones(len(states), np.bool_))
        if step + 1 == self.game.horizon:
            return played, episodes[:0], states[:0]
        return played, *_survivors(table.next_state, outcomes, episodes, played.ended)


def _narrowest(rewards: Floats) -> NDArray[Any]:
    """Small whole rewards as bytes, which are quicker to look up, add and send."""
    with np.errstate(invalid="ignore"):
        narrow = rewards.astype(np.int8)
    return narrow if np.array_equal(narrow, rewards) else rewards


def _cell_shares(game: Game, player: int) -> Ints:
    """[S, A]: what each action adds to the index of the cell, or -1 if it is illegal."""
    table = game.table
    rank = table.rank[:, player, : game.action_counts[player]]
    shares = rank * table.legal_count[:, player + 1 :].prod(axis=1, keepdims=True, dtype=np.int64)
    if player == 0:
        shares += table.cell_start[:-1, None]
    return np.where(rank < 0, -1, shares)


@kernel
def _locate(shares: Ints, states: Unsigned, actions: Unsigned, cells: Ints) -> int:
    for place in range(len(states)):
        if actions[place] >= shares.shape[1] or shares[states[place], actions[place]] < 0:
            return place
        cells[place] += shares[states[place], actions[place]]
    return len(states)


@kernel
def _draw_outcomes(outcome_start: Unsigned, probability: Floats, cells: Unsigned, rng: np.random.Generator) -> Unsigned:
    one = np.uint64(1)
    outcomes = np.empty(len(cells), np.uint64)
    uncertain, count = np.empty(len(cells), np.uint32), np.uint64(0)
    for place in range(len(cells)):
        outcomes[place] = outcome_start[cells[place]]
        uncertain[count] = place
        count += np.uint64(outcome_start[cells[place] + one] - outcomes[place] > one)
    draws = rng.random(int(count))
    for number, chosen in enumerate(uncertain[:count]):
        outcome, left = outcomes[chosen], draws[number]
        for passed in range(outcomes[chosen], outcome_start[cells[chosen] + one] - one):
            left -= probability[passed]
            outcome += np.uint64(left >= 0)
        outcomes[chosen] = outcome
    return outcomes


@kernel
def _gather_rewards(reward: NDArray[Any], rows: Unsigned) -> NDArray[Any]:
    rewards = np.empty((reward.shape[1], len(rows)), reward.dtype)
    for player in range(reward.shape[1]):
        for place in range(len(rows)):
            rewards[player, place] = reward[rows[place], player]
    return rewards


@kernel
def _survivors(next_state: Ints, outcomes: Unsigned, episodes: Ints, ended: Bools) -> tuple[Ints, Ints]:
    next_episodes, next_states, live = np.empty_like(episodes), np.empty_like(episodes), np.uint64(0)
    for place in range(len(outcomes)):
        successor = next_state[outcomes[place]]
        ended[place] = successor == END
        next_episodes[live], next_states[live] = episodes[place], successor
        live += np.uint64(successor != END)
    return next_episodes[:live], next_states[:live]
