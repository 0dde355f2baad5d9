"""EXP3 on a matrix game: V-learning's published bandit, with one step, equal weights and a plain average."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from counterplay.agent.v_learning.bandits import Bandit
from counterplay.agent.v_learning.learner import VLearning
from counterplay.agent.v_learning.visits import Visits
from counterplay.games.errors import InputError
from counterplay.games.types import Floats
from counterplay.protocol.messages import Seating

BATCH = 0.5
"""Times √t. The rate falls as 1/√t, so such a batch moves the policy by a bounded factor."""


class Exp3(VLearning):
    """η = γ = rate · √(log A/(A t)). The presets differ only in that the paper's plays one episode at a time."""

    def __init__(
        self, seating: Seating, rng: np.random.Generator, preset: Literal["tuned", "paper"] = "tuned", rate: float = 1.0
    ) -> None:
        if seating.horizon > 1:
            raise InputError(
                f"it plays only matrix games, of one step, and this game has {seating.horizon:,}; use v-learning"
            )
        batch = 0.0 if preset == "paper" else BATCH / math.sqrt(seating.state_count)
        super().__init__(seating, rng, "paper", rate=rate, bandit_power=1, average_power=1, batch=batch)

    def make_bandit(self) -> Bandit:
        return _CountingRegret(super().make_bandit())

    def figures(self) -> dict[str, float]:
        """The regret against the best fixed action. It is an estimate: a bandit never sees what other actions pay."""
        tables, bounds = self.tables, self.seating.bounds[0]
        met = tables.visits > 0
        regrets = np.where(tables.legal[met], tables.memory[met, -self.seating.action_count :], -np.inf)
        return {"estimated_regret": regrets.max(axis=1).sum() * (bounds.return_high[0] - bounds.return_low[0])}


@dataclass(frozen=True)
class _CountingRegret:
    """After the bandit's own memory, keeps the loss suffered less an unbiased estimate of each action's."""

    bandit: Bandit

    def memory_size(self, actions: int) -> int:
        return self.bandit.memory_size(actions) + actions

    def update(self, memory: Floats, visits: Visits, share: Floats) -> Floats:
        actions, losses = visits.policy.shape[1], visits.counts - visits.sums
        estimates = np.divide(losses, visits.policy, out=np.zeros_like(losses), where=visits.counts > 0)
        memory[visits.rows, -actions:] += losses.sum(axis=1, keepdims=True) - estimates
        return self.bandit.update(memory[:, :-actions], visits, share)
