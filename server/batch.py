"""A batch of episodes, stepped together."""

from typing import NamedTuple

import numpy as np

from counterplay.games.kernels import kernel
from counterplay.games.model import Game
from counterplay.games.table import END, Table, first_cell, paid
from counterplay.games.types import Bools, Floats, Ints


class Played(NamedTuple):
    """One step of the n episodes that were live, as only the server sees it."""

    step: int
    episodes: Ints
    """int32 [n]: their places in the batch, ascending."""
    states: Ints
    """int32 [n]"""
    moves: Ints
    """int32 [m, n]"""
    rewards: Floats
    """[m, n]"""
    ended: Bools
    """[n]"""


class Dealer:
    """Draws the starts and the outcomes of one game."""

    def __init__(self, game: Game, rng: np.random.Generator) -> None:
        self.game = game
        self.rng = rng
        self._starts = np.flatnonzero(game.initial).astype(np.int32)
        self._start_edges = np.cumsum(game.initial[self._starts])[:-1]

    def start(self, size: int) -> tuple[Ints, Ints]:
        """The places and the states of a new batch."""
        drawn = np.searchsorted(self._start_edges, self.rng.random(size), side="right")
        return np.arange(size, dtype=np.int32), self._starts[drawn]

    def first_illegal(self, player: int, states: Ints, actions: Ints) -> int | None:
        place = _first_illegal(self.game.table.rank, player, states, actions)
        return None if place == len(states) else place

    def advance(self, step: int, episodes: Ints, states: Ints, moves: Ints) -> tuple[Played, Ints, Ints]:
        """Play legal `moves`. Return the step, and the places and states of the episodes that go on."""
        played = Played(step, episodes, states, moves, np.empty(moves.shape), np.empty(len(states), np.bool_))
        next_episodes, next_states = np.empty_like(episodes), np.empty_like(states)
        is_last = step + 1 == self.game.horizon
        live = _advance(self.game.table, played, is_last, self.rng, next_episodes, next_states)
        return played, next_episodes[:live], next_states[:live]


@kernel
def _first_illegal(rank: Ints, player: int, states: Ints, actions: Ints) -> int:
    for place in range(len(states)):
        if not 0 <= actions[place] < rank.shape[2] or rank[states[place], player, actions[place]] < 0:
            return place
    return len(states)


@kernel
def _advance(
    table: Table,
    played: Played,
    is_last: bool,
    rng: np.random.Generator,
    next_episodes: Ints,
    next_states: Ints,
) -> int:
    players, live = len(played.moves), 0
    for place, state in enumerate(played.states):
        offset = 0
        for player in range(players):
            offset = offset * table.legal_count[state, player] + table.rank[state, player, played.moves[player, place]]
        cell = first_cell(table, played.step, state) + offset
        outcome, last = table.outcome_start[cell], table.outcome_start[cell + 1] - 1
        if outcome < last:
            draw = rng.random()
            for passed in range(outcome, last):
                draw -= table.probability[passed]
                outcome += draw >= 0
        for player in range(players):
            played.rewards[player, place] = paid(table, cell, outcome, player)
        ended = is_last or table.next_state[outcome] == END
        played.ended[place] = ended
        next_episodes[live], next_states[live] = played.episodes[place], table.next_state[outcome]
        live += not ended
    return live
