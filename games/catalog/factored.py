"""A defender and an attacker work on a ring of machines that infect each other, for model=factored.

Source: a two-player variant of the system administrator problem, the usual example of factored transitions.
"""

import numpy as np

from counterplay.games.arrays import from_arrays
from counterplay.games.catalog._random_parts import SECRET, check_sizes, stream
from counterplay.games.model import Game
from counterplay.games.types import Arrays, Ints


def structure(machines: int) -> Arrays:
    """A machine's next state depends on its own, on that of the one before it, and on who works on it."""
    check_sizes(4 ** min(machines, 64) * machines**3, machines=machines)
    up, chosen = _up(machines)[:, None, None], np.eye(machines, dtype=np.int64)
    contexts = 8 * up + 4 * np.roll(up, 1, axis=-1) + 2 * chosen[:, None] + chosen
    return {"sizes": np.full(machines, 2), "contexts": contexts, "reward_features": np.broadcast_to(up, contexts.shape)}


def factored(machines: int = 6, horizon: int = 6, seed: int = 0) -> Game:
    """Each step the defender tends a machine and the attacker strikes one. A machine that is up pays its worth.

    The worths, and how well each machine is tended, struck and infected, are unknown. Play starts in any state.
    """
    features, rng = structure(machines)["reward_features"], stream(seed, SECRET)
    worth, care, damage, infection = rng.uniform(0.2, 1.0, (4, machines))
    up, chosen = _up(machines), np.eye(machines)
    left_alone = 0.95 * up * (1 - 0.5 * infection * (1 - np.roll(up, 1, axis=1)))
    struck = left_alone[:, None, None] * (1 - damage * chosen)
    stays_up = (struck + (1 - struck) * (care * chosen)[:, None])[..., None, :]
    names = [f"machine {machine}" for machine in range(machines)]
    return from_arrays(
        transitions=np.where(up, stays_up, 1 - stays_up).prod(axis=-1),
        rewards=features @ worth,
        initial=np.full(len(up), 1 / len(up)),
        horizon=horizon,
        state_names=["".join("+" if each else "x" for each in state) for state in up],
        player_names=["defender", "attacker"],
        action_names_0=names,
        action_names_1=names,
    )


def _up(machines: int) -> Ints:
    """[S, machines]"""
    return np.stack(np.unravel_index(np.arange(2**machines), (2,) * machines), axis=1)


GAME = factored
STRUCTURE = ("factored", structure)
