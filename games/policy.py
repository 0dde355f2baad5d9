"""A Markov policy, as a list of (step, state) pairs that needs no game to make sense."""

from dataclasses import dataclass

import numpy as np

from counterplay.games.types import Floats, Ints


@dataclass(frozen=True, eq=False)
class Policy:
    """N rows of probabilities. A pair that is not listed plays uniformly over its legal actions."""

    step: Ints | None
    """[N], from 0. None makes the policy stationary."""
    state: Ints
    """[N]"""
    probabilities: Floats
    """[N, A], or [N, A₁, …, Aₘ] for a joint policy."""

    def __post_init__(self) -> None:
        for name, given in vars(self).items():
            if given is not None:
                object.__setattr__(self, name, np.asarray(given))

    @property
    def joint(self) -> bool:
        return self.probabilities.ndim > 2
