"""An intruder tries a combination lock while a guard watches one digit, for model=finite: a candidate for each code.

Source: a two-player variant of the combination lock, the usual test of exploration.
"""

import itertools
from collections.abc import Sequence

import numpy as np

from counterplay.games.arrays import from_arrays
from counterplay.games.catalog._random_parts import SECRET, check_sizes, stream
from counterplay.games.errors import InputError
from counterplay.games.model import Game

MAX_CANDIDATES = 5_000


def lock(length: int = 3, digits: int = 3, horizon: int = 8, seed: int = 0) -> Game:
    """The right digit advances and a wrong one starts over. Opening the lock pays 1, and ends the game.

    A try of the digit that the guard watches does nothing half of the time.
    """
    check_sizes(2 * (length * digits) ** 2, length=length, digits=digits)
    return _with_code(stream(seed, SECRET).integers(digits, size=length).tolist(), digits, horizon)


def candidates(length: int, digits: int) -> list[Game]:
    if digits**length > MAX_CANDIDATES:
        raise InputError(f"this lock has more than {MAX_CANDIDATES:,} codes to list")
    return [_with_code(code, digits, 1) for code in itertools.product(range(digits), repeat=length)]


def _with_code(code: Sequence[int], digits: int, horizon: int) -> Game:
    states = np.arange(len(code) + 1)
    moved = np.where(np.equal.outer([*code, -1], np.arange(digits)), states[:, None] + 1, 0)
    next_states = np.stack(np.broadcast_arrays(moved[:, :, None], states[:, None, None] + np.zeros(digits, int)), -1)
    stalls = np.eye(digits) / 2
    return from_arrays(
        name=f"code {'-'.join(map(str, code))}",
        next_states=next_states,
        next_probs=np.broadcast_to(np.stack([1 - stalls, stalls], axis=-1), next_states.shape),
        outcome_rewards=next_states == len(code),
        initial=states == 0,
        terminal=states == len(code),
        horizon=horizon,
        state_names=[*(f"{right} right" for right in range(len(code))), "open"],
        player_names=["intruder", "guard"],
    )


GAME = lock
STRUCTURE = ("finite", candidates)
