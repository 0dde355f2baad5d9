"""A policy given as a Python function, such as a trained network, asked about every reachable pair."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from counterplay.games.errors import InputError
from counterplay.games.model import Game
from counterplay.games.policy import Policy
from counterplay.games.strategy import to_policy
from counterplay.games.types import Bools, Floats, Ints
from counterplay.games.user_code import describe_failure

MAX_BATCH = 4096


class Observations(NamedTuple):
    """What a policy function is shown: n states at one step. It answers with probabilities [n, A]."""

    seat: int
    step: int
    """From 0. In a game with no horizon it is always 0."""
    states: Ints
    """[n]"""
    legal: Bools
    """[n, A]. An illegal action must get probability 0."""
    game: Game

    @property
    def observation(self) -> Ints:
        """[n, 2]: the step and the state, as the game's PettingZoo environment shows them."""
        return np.column_stack([np.full(len(self.states), self.step), self.states])

    @property
    def action_mask(self) -> Ints:
        """`legal`, as that environment shows it."""
        return self.legal.astype(np.int8)

    @property
    def state_names(self) -> list[str]:
        return [self.game.state_name(state) for state in self.states.tolist()]


PolicyFunction: TypeAlias = Callable[[Observations], ArrayLike]


def tabulate(game: Game, function: PolicyFunction, seat: int) -> Policy:
    pairs = game.pairs
    strategy = np.empty((pairs.size, game.action_counts[seat]))
    for step in range(game.horizon or 1):
        layer = pairs.rows(step)
        for first in range(layer.start, layer.stop, MAX_BATCH):
            rows = slice(first, min(first + MAX_BATCH, layer.stop))
            states = pairs.state[rows].astype(np.int64)
            strategy[rows] = _ask(function, Observations(seat, step, states, game.legal[seat][states], game))
    return to_policy(game, strategy)


def _ask(function: PolicyFunction, observations: Observations) -> Floats:
    shape = observations.legal.shape
    try:
        answer = np.asarray(function(observations), np.float64)
    except Exception as error:
        raise InputError(f"at step {observations.step}: {describe_failure(error)}") from error
    if answer.shape != shape:
        raise InputError(
            f"shown {shape[0]:,} states, it returned shape {list(answer.shape)}; it must return probabilities of "
            f"shape {list(shape)}, with a row for each state and a column for each action"
        )
    return answer
