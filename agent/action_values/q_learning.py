"""Independent Q-learning, as in Littman (1994): the other players are taken for a part of the world."""

from typing import Literal

import numpy as np

from counterplay.agent.action_values.greedy_q import GreedyQ
from counterplay.protocol.messages import Seating


class QLearning(GreedyQ):
    """Its answer is greedy, so it stays exploitable wherever an equilibrium needs mixed play.

    `explore` is the probability of a uniformly random move.
    """

    def __init__(
        self,
        seating: Seating,
        rng: np.random.Generator,
        preset: Literal["tuned", "paper"] = "tuned",
        explore: float | None = None,
    ) -> None:
        super().__init__(seating, rng, preset, explore)
