"""Random rewards and transitions, the same for one seed: zero-sum, or general-sum for any number of players.

Source: the usual random test problem, with flat Dirichlet transitions to a few successors.
"""

import math

import numpy as np

from counterplay.games.arrays import from_arrays
from counterplay.games.build import MAX_PLAYERS, check_size
from counterplay.games.errors import InputError
from counterplay.games.model import MAX_SIZE, Game


def random_game(
    states: int = 20,
    actions: int = 5,
    successors: int = 3,
    horizon: int = 5,
    seed: int = 0,
    players: int = 2,
    general_sum: bool = False,
    min_actions: int | None = None,
    *,
    max_size: int = MAX_SIZE,
) -> Game:
    """Rewards are uniform in [0, 1], and play starts in state 0.

    Two players play a zero-sum game unless `general_sum`; otherwise each player has rewards of its own.
    With `min_actions`, each player's number of actions is drawn between that and `actions`.
    """
    if min(states, actions, successors) < 1 or seed < 0:
        raise InputError("it needs at least 1 state, action and successor, and a seed of 0 or more")
    if not 1 <= players <= MAX_PLAYERS:
        raise InputError(f"it needs between 1 and {MAX_PLAYERS} players")
    if min_actions is not None and not 1 <= min_actions <= actions:
        raise InputError(f"it needs min_actions between 1 and actions, which is {actions}")
    rng = np.random.default_rng(seed)
    counts = [actions] * players if min_actions is None else rng.integers(min_actions, actions + 1, players).tolist()
    grid = (states, *counts)
    check_size(math.prod(grid) * successors, "outcomes", max_size)
    return from_arrays(
        max_size=max_size,
        next_states=rng.integers(states, size=(*grid, successors), dtype=np.int32),
        next_probs=rng.dirichlet(np.ones(successors), size=grid),
        rewards=rng.random(grid if players == 2 and not general_sum else (*grid, players)),
        initial=np.arange(states) == 0,
        horizon=horizon,
    )


GAME = random_game
