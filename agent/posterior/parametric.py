"""The short way to write a model class: a prior over a few numbers, and the game that they give."""

import math
from abc import abstractmethod
from statistics import NormalDist
from typing import Any

import numpy as np

from counterplay.agent.posterior.evidence import Evidence, check_fits
from counterplay.agent.posterior.experience import Experience
from counterplay.agent.posterior.layout import ruled_out
from counterplay.agent.posterior.models import Model, ModelClass
from counterplay.games.model import Game
from counterplay.games.types import Floats
from counterplay.protocol.messages import Seating

SEARCHES = 1000
"""How many draws from the prior may fail to explain the data before the class counts as ruled out."""


class Parametric(ModelClass):
    """Set `dimension`, and define `game`. Override `prior` and `log_likelihood` where the defaults do not fit.

    It draws by elliptical slice sampling, which needs no tuning. A position is
    standard normal under the prior.
    """

    dimension: int = 1

    def __init__(self, seating: Seating, eta: float) -> None:
        super().__init__(seating, eta)
        self._evidence = Evidence(seating)
        self._likeliest = np.zeros(self.dimension)

    def prior(self, quantiles: Floats) -> Any:
        """The parameters for `dimension` independent numbers that are uniform in (0, 1). By default, those."""
        return quantiles

    @abstractmethod
    def game(self, parameters: Any) -> Game: ...

    def log_likelihood(self, game: Game) -> float:
        """Of the starts, the transitions and the rewards so far."""
        return self._evidence.log_likelihood(game)

    def observe(self, experience: Experience) -> None:
        self._evidence.add(experience)
        self._likeliest = max(self._likeliest, self.position, key=lambda position: self._weighed(position)[0])

    def draw(self, position: Floats, favoured: int, rng: np.random.Generator) -> Model:
        height, model = self._weighed(position if len(position) else rng.standard_normal(self.dimension))
        if not len(position):
            check_fits(model.game, self.seating, f"the model class {type(self).__name__}")
        if height == -math.inf:
            height, model = self._search(rng)
        floor = height - rng.exponential()
        across, angle = rng.standard_normal(self.dimension), rng.uniform(0, 2 * math.pi)
        low, high = angle - 2 * math.pi, angle
        while True:
            height, proposal = self._weighed(model.position * math.cos(angle) + across * math.sin(angle))
            if height >= floor:
                return proposal
            low, high = (angle, high) if angle < 0 else (low, angle)
            angle = rng.uniform(low, high)

    def estimate(self, favoured: int) -> Game:
        """The likeliest of the models drawn."""
        return self._weighed(self._likeliest)[1].game

    def _weighed(self, position: Floats) -> tuple[float, Model]:
        quantiles = np.clip([NormalDist().cdf(each) for each in position], 1e-15, 1 - 1e-15)
        game = self.game(self.prior(quantiles))
        height = self.eta * self.log_likelihood(game)
        return -math.inf if math.isnan(height) else height, Model(game, position)

    def _search(self, rng: np.random.Generator) -> tuple[float, Model]:
        """Some model that the data allow, once they have ruled out the last one."""
        for attempt in range(SEARCHES + 1):
            height, model = self._weighed(rng.standard_normal(self.dimension) if attempt else self._likeliest)
            if height > -math.inf:
                return height, model
        raise ruled_out(f"none of {SEARCHES:,} draws from the prior gives a chance to all that happened")
