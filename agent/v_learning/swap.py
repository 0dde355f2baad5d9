"""V-learning with a bandit of low swap regret, which leads to a correlated equilibrium (Jin, Liu, Wang and Yu 2021).

There is an expert for each action b. It is fed π(b) times the feedback, and advises what to play in place of b.
The next policy is the stationary distribution of that advice.
"""

from dataclasses import dataclass, replace

import numpy as np

from counterplay.agent.v_learning.bandits import Bandit, ExponentialWeights
from counterplay.agent.v_learning.learner import VLearning
from counterplay.agent.v_learning.visits import Visits
from counterplay.games.kernels import kernel
from counterplay.games.types import Bools, Floats

_LEAST_ADVICE = 1e-30
"""Keeps the chain irreducible when an expert's weight underflows."""


class VLearningSwap(VLearning):
    equilibrium = "ce"

    def make_bandit(self) -> Bandit:
        expert = super().make_bandit()
        return SwapRegret(replace(expert, is_expert=True) if isinstance(expert, ExponentialWeights) else expert)

    def bonus(self, visits: Visits) -> Floats:
        return super().bonus(visits) * (np.sqrt(visits.choices) if self.follows_paper else 1)


@dataclass(frozen=True)
class SwapRegret:
    expert: Bandit

    def memory_size(self, actions: int) -> int:
        return actions * self.expert.memory_size(actions)

    def update(self, memory: Floats, visits: Visits, share: Floats) -> Floats:
        pairs, actions = visits.policy.shape
        # Seen as A times as many rows, the memory has one for each pair and expert.
        rows = (visits.rows[:, None] * actions + np.arange(actions, dtype=np.int32)).ravel()
        repeated = Visits._make(field.repeat(actions, axis=0) for field in visits)._replace(rows=rows)
        shares = (share[:, None] * visits.policy).ravel()
        advice = self.expert.update(memory.reshape(len(memory) * actions, -1), repeated, shares)
        return stationary_distributions(advice.reshape(pairs, actions, actions), visits.legal)


@kernel
def stationary_distributions(chains: Floats, legal: Bools) -> Floats:
    """For each of `chains` [k, A, A], the π over its legal actions with π = π · chain.

    This is the elimination of Grassmann, Taksar and Heyman, which never subtracts and so keeps tiny entries accurate.
    """
    policies, chain = np.zeros(legal.shape), np.empty(chains.shape[1:])
    kept, mass = np.empty(len(chain), np.int64), np.empty(len(chain))
    for pair in range(len(chains)):
        size = 0
        for action in range(len(chain)):
            kept[size] = action
            size += legal[pair, action]
        for i in range(size):
            for j in range(size):
                chain[i, j] = max(chains[pair, kept[i], kept[j]], _LEAST_ADVICE)
        for last in range(size - 1, 0, -1):
            leaving = chain[last, :last].sum()
            for i in range(last):
                chain[i, last] /= leaving
                for j in range(last):
                    chain[i, j] += chain[i, last] * chain[last, j]
        mass[0] = 1.0
        for j in range(1, size):
            mass[j] = 0.0
            for i in range(j):
                mass[j] += mass[i] * chain[i, j]
            mass[: j + 1] /= 1 + mass[j]
        for i in range(size):
            policies[pair, kept[i]] = mass[i]
    return policies
