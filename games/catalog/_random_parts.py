"""What the random games with a structure share."""

import numpy as np

from counterplay.games.arrays import from_arrays
from counterplay.games.errors import InputError
from counterplay.games.model import MAX_SIZE, Game
from counterplay.games.types import Floats

PUBLIC, SECRET = 0, 1


def stream(seed: int, part: int) -> np.random.Generator:
    """The PUBLIC stream draws what a learner may be told, and the SECRET one what it must learn."""
    if seed < 0:
        raise InputError("the seed must be 0 or more")
    return np.random.default_rng([seed, part])


def check_sizes(entries: float, **sizes: int) -> None:
    """`entries` is how many numbers the largest array would hold."""
    for name, size in sizes.items():
        if size < 1:
            raise InputError(f"{name} must be at least 1")
    if entries > MAX_SIZE:
        raise InputError(f"the game would have more than {MAX_SIZE:,} entries")


def hidden_game(emissions: Floats, actions: int, horizon: int, max_size: int, rng: np.random.Generator) -> Game:
    """Random hidden transitions, and a reward in [0, 1] for each observation and pair of actions."""
    states, observations = emissions.shape
    return from_arrays(
        max_size=max_size,
        transitions=rng.dirichlet(np.full(states, 0.5), size=(states, actions, actions)),
        emissions=emissions,
        observation_rewards=rng.random((observations, actions, actions)),
        initial=rng.dirichlet(np.full(states, 2.0)),
        horizon=horizon,
    )
