"""Posteriors over tables of probabilities whose likelihood hides some of the counts, by Hamiltonian Monte Carlo."""

import math
from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from counterplay.agent.posterior.experience import Experience
from counterplay.agent.posterior.models import Model, ModelClass
from counterplay.agent.posterior.rewards import Rewards
from counterplay.games.model import Game
from counterplay.games.types import Floats
from counterplay.protocol.messages import Seating

LEAPS = 8
"""The leapfrog steps of one move."""
TARGET_ACCEPTANCE = 0.75
EM_STEPS = 30
LEAST_LOG = -100.0
"""No probability falls below exp of this, so that products of a few stay above 0."""


class Simplices(ModelClass):
    """A class whose parameters are arrays with a distribution along the last axis, each under a Dirichlet prior.

    A position holds all their logarithms. The gradient of the log-likelihood there is made of the counts that the
    hidden choices are expected to have. Those also scale the moves, and change that scale only between rounds.
    """

    def __init__(
        self, seating: Seating, eta: float, shapes: Sequence[tuple[int, ...]], prior: float, rewards: Rewards
    ) -> None:
        super().__init__(seating, eta)
        self._shapes, self._prior, self._rewards = shapes, prior, rewards
        self._row_sizes = np.concatenate([np.full(math.prod(shape[:-1]), shape[-1]) for shape in shapes])
        self._row_starts = self._row_sizes.cumsum() - self._row_sizes
        self._inertia: Floats = np.full(self._row_sizes.sum(), prior)
        self._step_size = len(self._inertia) ** -0.25
        self._next_step_size = self._step_size

    @abstractmethod
    def count(self, experience: Experience) -> None:
        """Keep what the likelihood and the rewards need of a batch."""

    @abstractmethod
    def likelihood(self, tables: list[Floats]) -> tuple[float, list[Floats]]:
        """The log-likelihood, and how often each entry of `tables` is expected to have been chosen."""

    @abstractmethod
    def game(self, tables: list[Floats], rewards: Floats) -> Game: ...

    def observe(self, experience: Experience) -> None:
        self.count(experience)
        self._inertia = self._log_posterior(self.position)[1]
        self._step_size = self._next_step_size

    def draw(self, position: Floats, favoured: int, rng: np.random.Generator) -> Model:
        if len(position):
            position = self._move(position, rng)
        else:
            position = self._normalized(np.log(rng.standard_gamma(self._inertia) + math.exp(LEAST_LOG)))
        return Model(self.game(self.tables(position), self._rewards.means(favoured, rng)), position)

    def estimate(self, favoured: int) -> Game:
        """The peak of the posterior near the last draw, by expectation-maximization."""
        position = self.position
        for _ in range(EM_STEPS):
            position = self._normalized(np.log(self._log_posterior(position)[1]))
        return self.game(self.tables(position), self._rewards.means(favoured, None))

    def tables(self, position: Floats) -> list[Floats]:
        parts = np.split(np.exp(position), np.cumsum([math.prod(shape) for shape in self._shapes[:-1]], dtype=int))
        return [part.reshape(shape) for part, shape in zip(parts, self._shapes, strict=True)]

    def _move(self, start: Floats, rng: np.random.Generator) -> Floats:
        step = self._step_size * rng.uniform(0.5, 1.5)
        momentum = rng.standard_normal(len(start)) * np.sqrt(self._inertia)
        density, counts = self._log_posterior(start)
        energy = self._energy(momentum, density)
        position, force = start, self._gradient(start, counts)
        for _ in range(LEAPS):
            momentum += step / 2 * force
            position = self._normalized(position + step * momentum / self._inertia)
            density, counts = self._log_posterior(position)
            force = self._gradient(position, counts)
            momentum += step / 2 * force
        chance = math.exp(min(0.0, energy - self._energy(momentum, density)))
        self.diagnostics.add("hamiltonian_acceptance_rate", chance)
        wanted = self._next_step_size * math.exp(0.1 * (chance - TARGET_ACCEPTANCE))
        self._next_step_size = min(max(wanted, self._step_size / 2), self._step_size * 2, 2.0)
        return position if rng.random() < chance else start

    def _energy(self, momentum: Floats, log_density: float) -> float:
        return float(momentum @ (momentum / self._inertia)) / 2 - log_density

    def _log_posterior(self, position: Floats) -> tuple[float, Floats]:
        """The log-density up to a constant, and the expected counts with the prior's added."""
        value, counts = self.likelihood(self.tables(position))
        flat = np.concatenate([each.ravel() for each in counts])
        return self._prior * position.sum() + self.eta * value, self._prior + self.eta * flat

    def _gradient(self, position: Floats, counts: Floats) -> Floats:
        return counts - np.exp(position) * self._by_row(np.add, counts)

    def _normalized(self, logits: Floats) -> Floats:
        logits = np.maximum(logits - self._by_row(np.maximum, logits), LEAST_LOG)
        return logits - np.log(self._by_row(np.add, np.exp(logits)))

    def _by_row(self, reduction: np.ufunc, values: Floats) -> Floats:
        return np.repeat(reduction.reduceat(values, self._row_starts), self._row_sizes)
