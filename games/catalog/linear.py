"""A random zero-sum game whose transitions and rewards are linear in known features, for model=linear.

Source: a random instance of the linear games in Qiu, Dai, Zhong, Wang, Yang and Zhang (2023).
"""

import numpy as np

from counterplay.games.arrays import from_arrays
from counterplay.games.catalog._random_parts import PUBLIC, SECRET, check_sizes, stream
from counterplay.games.model import Game
from counterplay.games.types import Arrays


def features(states: int, actions: int, dimension: int, seed: int) -> Arrays:
    """Each cell's features are a distribution, drawn around one that belongs to its state."""
    check_sizes(states * actions**2 * max(states, dimension), states=states, actions=actions, dimension=dimension)
    rng = stream(seed, PUBLIC)
    leanings = rng.dirichlet(np.full(dimension, 0.3), size=states)
    return {"features": np.array([rng.dirichlet(0.1 + 3 * each, size=(actions, actions)) for each in leanings])}


def linear(states: int = 60, actions: int = 4, dimension: int = 4, horizon: int = 5, seed: int = 0) -> Game:
    """Each feature has an unknown reward, and an unknown distribution of next states. Play starts in state 0."""
    phi, rng = features(states, actions, dimension, seed)["features"], stream(seed, SECRET)
    return from_arrays(
        transitions=phi @ rng.dirichlet(np.full(states, 5 / states), size=dimension),
        rewards=phi @ rng.random(dimension),
        initial=np.arange(states) == 0,
        horizon=horizon,
    )


GAME = linear
STRUCTURE = ("linear", features)
