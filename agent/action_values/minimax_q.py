"""Minimax-Q (Littman 1994): Q-learning over both players' actions, prepared for the worst opponent."""

from typing import Literal

import numpy as np

from counterplay.agent.action_values.greedy_q import GreedyQ
from counterplay.agent.action_values.joint_tables import MAX_ENTRIES, check_size, require_zero_sum
from counterplay.protocol.messages import Seating


class MinimaxQ(GreedyQ):
    """It holds one seat and sees the opponent's moves. Its answer is the maximin strategy of each Q(s, ·, ·).

    `explore` is the probability of a uniformly random move.
    """

    sees_others = True

    def __init__(
        self,
        seating: Seating,
        rng: np.random.Generator,
        preset: Literal["tuned", "paper"] = "tuned",
        explore: float | None = None,
        max_size: int = MAX_ENTRIES,
    ) -> None:
        require_zero_sum(seating)
        check_size(seating, max_size)
        super().__init__(seating, rng, preset, explore)
