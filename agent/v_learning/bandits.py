"""The adversarial bandits of V-learning. Both follow the regularized leader (FTRL) over a weighted mean of estimates.

One object serves every pair. It keeps nothing itself: what it knows of a pair is a row of the learner's `memory`.
"""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from counterplay.agent.v_learning.visits import Visits, weight
from counterplay.games.kernels import inlined, kernel
from counterplay.games.types import Floats


class Bandit(Protocol):
    def memory_size(self, actions: int) -> int:
        """How many numbers it keeps for each pair. They start as zeros."""

    def update(self, memory: Floats, visits: Visits, share: Floats) -> Floats:
        """Update `memory[visits.rows]`, and return the next policy of those pairs: [k, A], zero where illegal.

        `share` [k] multiplies the feedback. It is 1 unless the bandit is an expert of a swap-regret bandit.
        """


@dataclass(frozen=True)
class ExponentialWeights:
    """The paper's bandit: FTRL with the entropy regularizer and implicit exploration. Its memory is the mean loss."""

    rate: float
    """η = γ = rate · √(log A/(A t))."""
    power: float
    is_expert: bool = False
    """An expert of the swap-regret bandit learns √A times as fast."""

    def memory_size(self, actions: int) -> int:
        return actions

    def update(self, memory: Floats, visits: Visits, share: Floats) -> Floats:
        t, choices = visits.total[:, None], visits.choices[:, None]
        eta = self.rate * np.sqrt(np.log(choices) / (t if self.is_expert else choices * t))
        losses = share[:, None] * (visits.counts - visits.sums) / visits.new[:, None]
        estimate = np.divide(losses, visits.policy + eta, out=np.zeros_like(losses), where=visits.counts > 0)
        mean = memory[visits.rows]
        mean += weight(visits.new, visits.total, self.power)[:, None] * (estimate - mean)
        memory[visits.rows] = mean
        # Divided by α, the mean is the paper's weighted sum, without weights that grow like t^H.
        exponent = np.where(visits.legal, -eta * mean * (self.power - 1 + t) / self.power, -np.inf)
        policy: Floats = np.exp(exponent - exponent.max(axis=1, keepdims=True))
        policy /= policy.sum(axis=1, keepdims=True)
        return policy


class Tsallis(NamedTuple):
    """The default bandit: FTRL with the ½-Tsallis regularizer, at a rate set by the noise that it measures."""

    rate: float
    power: float
    prediction: float
    """How many more times the latest batch counts, as a guess at the next."""
    damping: float
    """A batch of n visits lowers the rate by √(1 + damping · n). Without this and the prediction, play cycles."""

    def memory_size(self, actions: int) -> int:
        return _GAINS + actions

    def update(self, memory: Floats, visits: Visits, share: Floats) -> Floats:
        return _update_tsallis(self, memory, visits, share)


_BASELINE, _NOISE, _SHARE, _GAINS = range(4)
"""A row of memory holds running means: of the target, its squared surprise, the share, and each action's advantage."""
_LEAST_NOISE = 0.003
"""Added to the noise, which vanishes while the others play purely, though they may yet switch."""
_EARLY_NOISE = 0.125
"""Divided by t and added too, since a few equal targets prove little."""
_LAG = 0.45
"""Holds the rate down while one batch is a large part of all the visits."""


@kernel
def _update_tsallis(bandit: Tsallis, memory: Floats, visits: Visits, share: Floats) -> Floats:
    rows, new, total, mean, _, _, legal, policy, counts, sums, squares = visits
    actions = policy.shape[1]
    slows, fasts = weight(new, total, bandit.power), weight(new, total, 2 * bandit.power)
    scores = np.empty(policy.shape)
    for pair in range(len(rows)):
        row, n, t, part = np.uint32(rows[pair]), new[pair], total[pair], share[pair]
        slow, fast = slows[pair], fasts[pair]
        memory[row, _BASELINE] += fast * (mean[pair] - memory[row, _BASELINE])

        # Only an action's surprise is importance-weighted, so one that is rare and known to be bad adds no noise.
        per_share = 1 / memory[row, _SHARE] if memory[row, _SHARE] > 0 else 0.0
        noise = 0.0
        for a in range(actions):
            gain = memory[row, np.uint64(_GAINS + a)]
            expected = memory[row, _BASELINE] + gain * per_share
            surprise = sums[pair, a] - counts[pair, a] * expected
            noise += squares[pair, a] - expected * (sums[pair, a] + surprise)
            latest = part * (gain * per_share + surprise / max(n * policy[pair, a], 1e-300))
            gain += slow * (latest - gain)
            memory[row, np.uint64(_GAINS + a)] = gain
            scores[pair, a] = gain + bandit.prediction * slow * latest if legal[pair, a] else -np.inf
        memory[row, _SHARE] += slow * (part - memory[row, _SHARE])
        memory[row, _NOISE] += fast * (part * part * max(noise, 0.0) / n - memory[row, _NOISE])

        variance = memory[row, _NOISE] + _LEAST_NOISE * memory[row, _SHARE] ** 2 + _EARLY_NOISE / t
        eta = bandit.rate / np.sqrt(variance * ((1 + bandit.damping * n) / t + (_LAG * n / t) ** 2))
        _measure_from_best(scores, pair, eta)
    return _tsallis_policies(scores)


@inlined
def _measure_from_best(scores: Floats, pair: int, eta: float) -> None:
    best = -np.inf
    for a in range(scores.shape[1]):
        best = max(best, scores[pair, a])
    for a in range(scores.shape[1]):
        scores[pair, a] = eta * (best - scores[pair, a])


@kernel
def _tsallis_policies(shortfalls: Floats) -> Floats:
    """π(a) = (x + shortfall(a))⁻², with x found by Newton's method so that each row adds up to 1."""
    pairs, actions = shortfalls.shape
    policy, x, mass = np.empty((pairs, actions)), np.ones(pairs), np.empty(pairs)
    # Newton's steps are the outer loop so that the processor can overlap the divisions of different pairs.
    for _ in range(3):
        for pair in range(pairs):
            total, slope = 0.0, 0.0
            for a in range(actions):
                root = 1 / (x[pair] + shortfalls[pair, a])
                policy[pair, a] = root * root
                total += root * root
                slope += root * root * root
            x[pair] += (np.sqrt(total) - 1) * total / slope
            mass[pair] = total
    for pair in range(pairs):
        for a in range(actions):
            policy[pair, a] /= mass[pair]
    return policy
