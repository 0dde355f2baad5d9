"""Draws actions from tables of probabilities."""

import numpy as np
from numpy.typing import NDArray

from counterplay.games.kernels import kernel
from counterplay.games.pair_index import PairIndex
from counterplay.games.policy import Policy
from counterplay.games.types import Bools, Floats, Ints
from counterplay.protocol.messages import View

_UNIT = 2.0**-32


def draw_actions(probabilities: Floats, rows: Ints, legal: Bools, rng: np.random.Generator) -> Ints:
    """An action for each episode from its row of `probabilities`. Row -1 plays uniformly over `legal` [n, A]."""
    actions = np.empty(len(rows), np.int32)
    # The random numbers are half of the cost, so each 64 bits serve two draws.
    draws = rng.integers(2**64, size=(len(rows) + 1) // 2, dtype=np.uint64).view(np.uint32)
    if _draw_listed(probabilities, rows, draws, actions):
        _draw_unlisted(legal, rows, draws, actions)
    return actions


class PolicySampler:
    """Plays one player's policy."""

    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self._index = PairIndex.of(np.zeros_like(policy.state) if policy.step is None else policy.step, policy.state)
        self._probabilities = np.array(policy.probabilities, np.float64, order="C")

    def draw(self, view: View, rng: np.random.Generator) -> Ints:
        rows = self._index.find(0 if self.policy.step is None else view.step, view.states)
        return draw_actions(self._probabilities, rows, view.legal, rng)


@kernel
def _draw_listed(probabilities: Floats, rows: Ints, draws: NDArray[np.uint32], actions: Ints) -> int:
    """Count the edges that each draw passes, which needs no branch on it. Return how many rows are -1."""
    edges, unlisted = np.uint64(probabilities.shape[1] - 1), 0
    for episode in range(len(rows)):
        if rows[episode] < 0:
            unlisted += 1
            continue
        row, action, left = np.uint64(rows[episode]), np.uint64(0), draws[episode] * _UNIT
        for edge in range(edges):
            left -= probabilities[row, edge]
            action += np.uint64(left >= 0)
        while probabilities[row, action] == 0 and action > 0:  # rounding can overshoot the last possible one
            action -= np.uint64(1)
        actions[episode] = action
    return unlisted


@kernel
def _draw_unlisted(legal: Bools, rows: Ints, draws: NDArray[np.uint32], actions: Ints) -> None:
    for episode in range(len(rows)):
        if rows[episode] >= 0:
            continue
        choices = 0
        for each in range(legal.shape[1]):
            choices += legal[episode, each]
        action, left = 0, draws[episode] * _UNIT * choices
        for edge in range(legal.shape[1] - 1):
            left -= legal[episode, edge]
            action += left >= 0
        actions[episode] = action
