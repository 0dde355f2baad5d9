"""A random zero-sum game whose transitions mix a few known kernels, for model=linear-mixture.

Source: a random instance of the linear mixture games in Qiu, Dai, Zhong, Wang, Yang and Zhang (2023).
"""

import numpy as np

from counterplay.games.arrays import from_arrays
from counterplay.games.catalog._random_parts import PUBLIC, SECRET, check_sizes, stream
from counterplay.games.model import Game
from counterplay.games.types import Arrays


def features(states: int, actions: int, dimension: int, seed: int) -> Arrays:
    """Each kernel moves a cell to a few states. Each state has a few features, in which its reward is linear."""
    check_sizes(dimension * (states * actions) ** 2, states=states, actions=actions, dimension=dimension)
    rng = stream(seed, PUBLIC)
    grid = (states, actions, actions)
    return {
        "kernels": rng.dirichlet(np.full(states, 1 / states), size=(dimension, *grid)),
        "reward_features": np.broadcast_to(rng.random((states, 1, 1, dimension)), (*grid, dimension)),
    }


def linear_mixture(states: int = 60, actions: int = 4, dimension: int = 4, horizon: int = 5, seed: int = 0) -> Game:
    """The weights of the kernels and of the rewards are unknown. Play starts in state 0."""
    known, rng = features(states, actions, dimension, seed), stream(seed, SECRET)
    return from_arrays(
        transitions=np.tensordot(rng.dirichlet(np.ones(dimension)), known["kernels"], 1),
        rewards=known["reward_features"] @ rng.uniform(-1, 1, dimension),
        initial=np.arange(states) == 0,
        horizon=horizon,
    )


GAME = linear_mixture
STRUCTURE = ("linear-mixture", features)
