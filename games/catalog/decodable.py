"""A random zero-sum game in which each observation comes from one hidden state, for model=hidden.

Source: a random instance of the decodable games in Qiu, Dai, Zhong, Wang, Yang and Zhang (2023).
"""

import numpy as np

from counterplay.games.catalog._random_parts import SECRET, check_sizes, hidden_game, stream
from counterplay.games.errors import InputError
from counterplay.games.model import MAX_SIZE, Game


def decodable(
    states: int = 2, observations: int = 4, actions: int = 2, horizon: int = 3, seed: int = 0, max_size: int = MAX_SIZE
) -> Game:
    """The decoder, which gives each observation's state, is unknown."""
    check_sizes((observations * actions) ** 2, states=states, observations=observations, actions=actions)
    if observations < states:
        raise InputError("decodable needs at least as many observations as states")
    rng = stream(seed, SECRET)
    decoder = rng.permutation(observations) % states
    weights = (decoder == np.arange(states)[:, None]) * rng.uniform(0.5, 1.5, observations)
    return hidden_game(weights / weights.sum(axis=1, keepdims=True), actions, horizon, max_size, rng)


GAME = decodable
