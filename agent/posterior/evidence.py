"""The likelihood of any game, read from its table."""

from typing import NamedTuple

import numpy as np

from counterplay.agent.posterior.counts import Counts
from counterplay.agent.posterior.experience import UNSEEN, Experience, first_players_bounds, prefix_counts, sign
from counterplay.agent.posterior.stateful import Stateful
from counterplay.games.errors import InputError
from counterplay.games.kernels import kernel
from counterplay.games.model import Game
from counterplay.games.table import Table, first_cell, paid
from counterplay.games.types import Floats, Ints
from counterplay.protocol.messages import Seating

REWARD_TOLERANCE = 1e-6
"""How near, as a share of the range of the rewards, a model's reward must be to the one paid."""


class Seen(NamedTuple):
    """The distinct steps of play."""

    step: Ints
    state: Ints
    first: Ints
    second: Ints
    next_state: Ints
    reward: Floats
    """To the learner's seat."""
    weight: Floats


class Evidence(Stateful):
    """All the play so far, as counts."""

    def __init__(self, seating: Seating) -> None:
        self._seating = seating
        self._grid = (seating.horizon, seating.state_count, *seating.action_counts, seating.state_count - UNSEEN)
        self._starts, self._steps = Counts(), Counts()

    def add(self, experience: Experience) -> None:
        steps, is_start = experience.steps, experience.steps == 0
        self._starts.add(experience.states[is_start], steps[is_start], prefix_counts(steps[is_start], self._seating))
        places = (steps, experience.states, *experience.moves, experience.next_states - UNSEEN)
        rewards = experience.rewards * sign(self._seating.seat)
        self._steps.add(np.ravel_multi_index(places, self._grid), rewards, prefix_counts(steps + 1, self._seating))

    def log_likelihood(self, game: Game) -> float:
        """Of the starts, the transitions and the rewards. It is −∞ if `game` rules any of them out."""
        if not (starts := game.initial[self._starts.groups]).all():
            return -np.inf
        step, state, first, second, shifted = map(
            np.ascontiguousarray, np.unravel_index(self._steps.groups, self._grid)
        )
        seen = Seen(step, state, first, second, shifted + UNSEEN, self._steps.values, self._steps.counts)
        bounds = first_players_bounds(self._seating)
        tolerance = REWARD_TOLERANCE * (bounds.reward_high - bounds.reward_low)
        moves = _log_likelihood(game.table, seen, self._seating.seat, tolerance)
        return float(self._starts.counts @ np.log(starts)) + moves


def check_fits(game: Game, seating: Seating, what: str) -> None:
    """Refuse a model that could not be the game, whatever the data."""
    for field, own, true in (
        ("number of states", game.state_count, seating.state_count),
        ("numbers of actions", game.action_counts, seating.action_counts),
        ("horizon", game.horizon, seating.horizon),
        ("discount", game.discount, seating.discount),
    ):
        if own != true:
            raise InputError(f"{what} does not fit the game: it has {own} as its {field}, and the game {true}")
    if not game.zero_sum:
        raise InputError(f"{what} is not zero-sum")


@kernel
def _log_likelihood(table: Table, seen: Seen, seat: int, tolerance: float) -> float:
    total = 0.0
    for entry, state in enumerate(seen.state):
        first, second = table.rank[state, 0, seen.first[entry]], table.rank[state, 1, seen.second[entry]]
        if first < 0 or second < 0:
            return -np.inf
        cell = first_cell(table, seen.step[entry], state) + first * table.legal_count[state, 1] + second
        chance = 0.0
        for outcome in range(table.outcome_start[cell], table.outcome_start[cell + 1]):
            arrives = seen.next_state[entry] == UNSEEN or seen.next_state[entry] == table.next_state[outcome]
            if arrives and abs(paid(table, cell, outcome, seat) - seen.reward[entry]) <= tolerance:
                chance += table.probability[outcome]
        if chance == 0:
            return -np.inf
        total += seen.weight[entry] * np.log(chance)
    return total
