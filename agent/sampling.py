"""Draws actions from tables of probabilities."""

import numpy as np

from counterplay.games.kernels import kernel
from counterplay.games.pair_index import PairIndex
from counterplay.games.policy import Policy
from counterplay.games.types import Bools, Floats, Ints
from counterplay.protocol.messages import View


def draw_actions(probabilities: Floats, rows: Ints, legal: Bools, rng: np.random.Generator) -> Ints:
    """An action for each episode from its row of `probabilities`. Row -1 plays uniformly over `legal` [n, A]."""
    actions = np.empty(len(rows), np.int32)
    _draw(probabilities, rows, legal, rng.random(len(rows)), actions)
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
def _draw(probabilities: Floats, rows: Ints, legal: Bools, draws: Floats, actions: Ints) -> None:
    count = legal.shape[1]
    for episode, row in enumerate(rows):
        action, left = 0, draws[episode]
        if row >= 0:
            # Counting the edges passed needs no branch, which a random draw would mispredict.
            for passed in range(count - 1):
                left -= probabilities[row, passed]
                action += left >= 0
            while action > 0 and probabilities[row, action] == 0:  # rounding can overshoot the last possible one
                action -= 1
        else:
            choices = 0
            for each in range(count):
                choices += legal[episode, each]
            left *= choices
            for passed in range(count - 1):
                left -= legal[episode, passed]
                action += left >= 0
        actions[episode] = action
