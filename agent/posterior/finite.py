"""A list of candidate games under a uniform prior. Its tilted posterior is sampled exactly."""

import glob
import os
from collections.abc import Callable
from typing import Annotated, Any, TypeAlias

import numpy as np
from pydantic import BeforeValidator, InstanceOf

from counterplay.agent.posterior.evidence import Evidence, check_fits
from counterplay.agent.posterior.experience import Experience
from counterplay.agent.posterior.layout import ruled_out
from counterplay.agent.posterior.models import Model, ModelClass
from counterplay.games.catalog._structure import structure_of
from counterplay.games.errors import InputError
from counterplay.games.loading import load
from counterplay.games.model import Game
from counterplay.games.types import Floats
from counterplay.protocol.messages import Seating


def _load_all(sources: Any) -> list[Game] | None:
    """From a list of games, or from their names joined by +. A name may be a pattern such as `models/*.npz`."""
    if sources is None:
        return None
    if not isinstance(sources, list | tuple):
        names = (os.path.expanduser(name.strip()) for name in str(sources).split("+"))  # noqa: PTH111
        sources = [each for name in names for each in sorted(glob.glob(name)) or [name]]  # noqa: PTH207
    return list(map(load, sources))


CandidatesOption: TypeAlias = Annotated[InstanceOf[list] | None, BeforeValidator(_load_all)]  # type: ignore[type-arg]


class Finite(ModelClass):
    def __init__(self, seating: Seating, eta: float, candidates: CandidatesOption = None) -> None:
        super().__init__(seating, eta)
        games = structure_of(seating.game, "finite") if candidates is None else candidates
        if not games:
            raise InputError("list the games, as in model=(finite:candidates=a.npz+b.npz) or candidates=models/*.npz")
        self._games: list[Game] = []
        for game in games:
            try:
                self._games.append(load(game, horizon=seating.horizon, discount=seating.discount))
            except InputError as error:
                raise InputError(f"the candidate {game.name}: {error}") from error
            check_fits(self._games[-1], seating, f"the candidate {game.name}")
            if not all(map(np.array_equal, game.legal, self._games[0].legal)):
                raise InputError(f"the candidates {games[0].name} and {game.name} differ in their legal actions")
        self.log_posterior = np.zeros(len(games))
        """Untilted, and up to a constant."""

    def observe(self, experience: Experience) -> None:
        evidence = Evidence(self.seating)
        evidence.add(experience)
        for index in self._alive():
            self.log_posterior[index] += self.eta * evidence.log_likelihood(self._games[index])
        if not self._alive():
            raise ruled_out(f"each of the {len(self._games)} candidates gives no chance to something that happened")

    def draw(self, position: Floats, favoured: int, rng: np.random.Generator) -> Model:
        return Model(self.draw_tilted(lambda game: 0.0, favoured, 0, rng), position)

    def draw_tilted(
        self, tilt: Callable[[Game], float], favoured: int, moves: int | None, rng: np.random.Generator
    ) -> Game:
        weights = self.log_posterior.copy()
        for index in self._alive():
            weights[index] += tilt(self._games[index])
        chances = np.exp(weights - weights.max())
        chances /= chances.sum()
        self.effective_models = float(1 / (chances @ chances))
        return self._games[rng.choice(len(chances), p=chances)]

    def estimate(self, favoured: int) -> Game:
        return self._games[self.log_posterior.argmax()]

    def figures(self) -> dict[str, float]:
        """Every proposal of an exact sampler is accepted. The effective size is that of the weighted candidates."""
        return {"acceptance_rate": 1.0, "effective_sample_size": self.effective_models}

    def _alive(self) -> list[int]:
        alive: list[int] = np.flatnonzero(self.log_posterior > -np.inf).tolist()
        return alive
