"""A random zero-sum game whose hidden state shows through noise, for model=hidden.

Source: a random instance of the α-weakly revealing games in Qiu, Dai, Zhong, Wang, Yang and Zhang (2023).
"""

import numpy as np

from counterplay.games.catalog._random_parts import SECRET, check_sizes, hidden_game, stream
from counterplay.games.errors import InputError
from counterplay.games.model import MAX_SIZE, Game


def weakly_revealing(
    states: int = 3,
    observations: int = 3,
    actions: int = 2,
    noise: float = 0.4,
    horizon: int = 3,
    seed: int = 0,
    max_size: int = MAX_SIZE,
) -> Game:
    """State s shows observation s or, with chance `noise`, a draw from a random distribution of its own."""
    check_sizes((observations * actions) ** 2, states=states, observations=observations, actions=actions)
    if observations < states or not 0 <= noise <= 1:
        raise InputError("weakly-revealing needs at least as many observations as states, and a noise from 0 to 1")
    rng = stream(seed, SECRET)
    emissions = (1 - noise) * np.eye(states, observations) + noise * rng.dirichlet(np.ones(observations), states)
    return hidden_game(emissions, actions, horizon, max_size, rng)


GAME = weakly_revealing
