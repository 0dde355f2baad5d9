"""The interface of a model class, and the sampler of its tilted posterior."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from counterplay.agent.posterior.experience import Experience
from counterplay.agent.posterior.stateful import Stateful
from counterplay.games.model import Game
from counterplay.games.policy import Policy
from counterplay.games.strategy import to_policy
from counterplay.games.types import Floats
from counterplay.protocol.messages import Seating

MOVES_PER_ODDS = 20
"""A draw makes one move, and this many times the odds of a rejection."""
MAX_MOVES = 50
FIRST_RATE = 0.8
"""The acceptance rate that is assumed before any move."""


class Model(NamedTuple):
    """One member f of a class."""

    game: Game
    position: Floats
    """Where f lies in the class's Markov chain. It is empty if the class draws without one."""


class ModelClass(Stateful, ABC):
    """A set of games with a prior. Keyword parameters that a subclass adds to `__init__` become its options.

    `favoured` names the player whose optimism a draw serves. A class may use it to choose between two priors,
    p⁰ and q⁰, or ignore it.
    """

    def __init__(self, seating: Seating, eta: float) -> None:
        """Raise `InputError` if the class does not fit the game. The log-likelihood is to be scaled by `eta`."""
        self.seating = seating
        self.eta = eta
        self.position: Floats = np.empty(0)
        """That of the last model drawn."""
        self.diagnostics = Diagnostics()

    @abstractmethod
    def observe(self, experience: Experience) -> None:
        """Add a batch to the likelihood. Raise `RunError` if that rules out every model."""

    @abstractmethod
    def draw(self, position: Floats, favoured: int, rng: np.random.Generator) -> Model:
        """A draw from prior × likelihood, or a move from `position` that is reversible under it."""

    @abstractmethod
    def estimate(self, favoured: int) -> Game:
        """The model whose Nash policy is the output of the player who is not `favoured`. It must change nothing."""

    def policy(self, game: Game, strategy: Floats) -> Policy:
        """A strategy in one of the class's games, as a policy for the true one."""
        return to_policy(game, strategy)

    def figures(self) -> dict[str, float]:
        """How well the sampler is doing, for the metrics."""
        return self.diagnostics.means()

    def draw_tilted(
        self, tilt: Callable[[Game], float], favoured: int, moves: int | None, rng: np.random.Generator
    ) -> Game:
        """A draw from prior × likelihood × exp(tilt), by Metropolis's rule. It is exact only as `moves` grows.

        `draw` proposes. It is reversible under prior × likelihood, so only the tilt is left in the acceptance ratio.
        """
        model = self.draw(self.position, favoured, rng)
        for _ in range(self._enough_moves() if moves is None else moves):
            proposal = self.draw(model.position, favoured, rng)
            chance = math.exp(min(0.0, tilt(proposal.game) - tilt(model.game)))
            self.diagnostics.add("acceptance_rate", chance)
            if rng.random() < chance:
                model = proposal
        self.position = model.position
        return model.game

    def _enough_moves(self) -> int:
        """The stronger the tilt, the more is rejected and the further the chain must go. Only earlier draws count."""
        rate = self.diagnostics.means().get("acceptance_rate", FIRST_RATE)
        return min(MAX_MOVES, 1 + int(MOVES_PER_ODDS * (1 - rate) / max(rate, 1 / MAX_MOVES)))


class Diagnostics(Stateful):
    """Means over about the last hundred values of each figure."""

    def add(self, name: str, value: float) -> None:
        vars(self)[name] = 0.99 * vars(self).get(name, np.zeros(2)) + (value, 1.0)

    def means(self) -> dict[str, float]:
        return {name: float(total / weight) for name, (total, weight) in sorted(vars(self).items())}
