"""A zero-sum game with random rewards and transitions, the same for one seed.

Source: the usual random test problem, with flat Dirichlet transitions to a few successors.
"""

import numpy as np

from counterplay.games.arrays import from_arrays
from counterplay.games.errors import InputError
from counterplay.games.model import MAX_SIZE, Game


def random_game(states: int = 20, actions: int = 5, successors: int = 3, horizon: int = 5, seed: int = 0) -> Game:
    """Player 0's rewards are uniform in [0, 1], and play starts in state 0."""
    if min(states, actions, successors) < 1 or seed < 0:
        raise InputError("random needs at least 1 state, action and successor, and a seed of 0 or more")
    if states * actions**2 * successors > MAX_SIZE:
        raise InputError(f"random would have more than {MAX_SIZE:,} outcomes")
    rng = np.random.default_rng(seed)
    grid = (states, actions, actions)
    return from_arrays(
        next_states=rng.integers(states, size=(*grid, successors), dtype=np.int32),
        next_probs=rng.dirichlet(np.ones(successors), size=grid),
        rewards=rng.random(grid),
        initial=np.arange(states) == 0,
        horizon=horizon,
    )


GAME = random_game
