"""Posteriors over the mean rewards of a game's cells."""

from typing import Protocol

import numpy as np

from counterplay.agent.posterior.counts import Counts, Dirichlets
from counterplay.agent.posterior.experience import first_players_bounds
from counterplay.agent.posterior.layout import read_only
from counterplay.agent.posterior.stateful import Stateful
from counterplay.games.types import Arrays, Floats, Ints
from counterplay.protocol.messages import Seating

EXTRA = 0.05
"""The prior's mass on an outcome that has not been seen."""


class Rewards(Protocol):
    def observe(self, cells: Ints, rewards: Floats) -> None: ...

    def means(self, favoured: int, rng: np.random.Generator | None) -> Floats:
        """Each cell's mean reward to player 0: a draw or, with no `rng`, the posterior mean."""


class KnownRewards:
    def __init__(self, rewards: Floats) -> None:
        self._rewards = rewards

    def observe(self, cells: Ints, rewards: Floats) -> None:
        """There is nothing to learn."""

    def means(self, favoured: int, rng: np.random.Generator | None) -> Floats:
        return self._rewards


class CountedRewards(Stateful):
    """For each cell, a Dirichlet over the rewards seen there and one more, the best for the favoured player."""

    def __init__(self, seating: Seating, eta: float, cell_count: int, extra: float = EXTRA) -> None:
        bounds = first_players_bounds(seating)
        self._best = (bounds.reward_high, bounds.reward_low)
        self._eta, self._extra = eta, extra
        self.cell_count = cell_count
        self._counts = Counts()
        self._posterior: Dirichlets | None = None

    def observe(self, cells: Ints, rewards: Floats) -> None:
        self._counts.add(cells, rewards)
        self._posterior = None

    def means(self, favoured: int, rng: np.random.Generator | None) -> Floats:
        if self._posterior is None:
            self._posterior = self._counts.posterior(self.cell_count, self._extra, self._eta)
        chances = self._posterior.draw(rng) if rng else self._posterior.mean()
        extras = self._posterior.start[:-1]
        seen = np.add.reduceat(chances * self._posterior.value, extras)
        return seen + chances[extras] * self._best[favoured]

    def restore(self, snapshot: Arrays) -> None:
        super().restore(snapshot)
        self._posterior = None


class LinearRewards(Stateful):
    """r = wᵀψ + noise, by Bayesian regression with a normal-inverse-gamma prior, so the noise is learned too."""

    RIDGE = 0.01
    """The prior's weight on each coefficient, in observations."""

    def __init__(self, seating: Seating, eta: float, features: Floats) -> None:
        """`features` is [cells, k]. A constant one is added."""
        bounds = first_players_bounds(seating)
        self._eta = eta
        self._middle = (bounds.reward_high + bounds.reward_low) / 2
        self._radius = (bounds.reward_high - bounds.reward_low) / 2
        largest = np.abs(features).max(axis=0)
        self._features = read_only(np.column_stack([features / np.where(largest, largest, 1), np.ones(len(features))]))
        self._precision = self.RIDGE * np.eye(self._features.shape[1])
        self._moment = np.zeros(self._features.shape[1])
        self._squares = self._seen = 0.0

    def observe(self, cells: Ints, rewards: Floats) -> None:
        features, scaled = self._features[cells], (rewards - self._middle) / (self._radius or 1)
        self._precision += self._eta * features.T @ features
        self._moment += self._eta * scaled @ features
        self._squares += self._eta * float(scaled @ scaled)
        self._seen += self._eta * len(cells)

    def means(self, favoured: int, rng: np.random.Generator | None) -> Floats:
        weights = np.linalg.solve(self._precision, self._moment)
        if rng:
            residual = max(0.0, self._squares - float(weights @ self._moment))
            variance = (self.RIDGE + residual / 2) / rng.standard_gamma(1 + self._seen / 2)
            noise = np.linalg.solve(np.linalg.cholesky(self._precision).T, rng.standard_normal(len(weights)))
            weights = weights + np.sqrt(variance) * noise
        means: Floats = self._middle + self._radius * np.clip(self._features @ weights, -1, 1)
        return means
