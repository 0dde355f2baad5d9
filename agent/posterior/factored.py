"""Factored transitions, the usual example of a class with a low witness rank."""

from collections.abc import Iterator

import numpy as np

from counterplay.agent.posterior.counts import normalized
from counterplay.agent.posterior.experience import Experience
from counterplay.agent.posterior.features import DenseGames, FeaturesOption, by_feature, given_features, rewards_of
from counterplay.agent.posterior.layout import grid_cells
from counterplay.agent.posterior.models import Model, ModelClass
from counterplay.games.arrays import shaped
from counterplay.games.errors import InputError
from counterplay.games.model import Game
from counterplay.games.types import Arrays, Floats, Ints
from counterplay.protocol.messages import Seating

PRIOR = 0.5
"""The Dirichlet mass on each value of a factor: Jeffreys's prior."""


class Factored(ModelClass):
    """A state is k factors, numbered like a C array of shape `sizes`, and P(s′|s, a, b) = Πᵢ Pᵢ(s′ᵢ | i's parents).

    `parents` is [k, k + 2]: whether each factor's next value depends on each factor, on a and on b.
    `contexts` [S, A, B, k] can say more in its place: cells with one label for a factor share its distribution.
    """

    def __init__(self, seating: Seating, eta: float, features: FeaturesOption = None) -> None:
        super().__init__(seating, eta)
        arrays = given_features(features, seating, "factored", ("sizes", "parents", "contexts"))
        sizes = by_feature(arrays, "sizes")
        if (sizes < 1).any() or (sizes % 1).any() or sizes.prod() != seating.state_count:
            raise InputError(f"sizes must be whole numbers that multiply to the game's {seating.state_count:,} states")
        self._sizes = tuple(map(int, sizes))
        self._games = DenseGames(seating)
        self._rewards = rewards_of(arrays, seating, eta)
        self._entries: list[Ints] = []
        """For each factor, [cells, its values]: the parameter that gives the chance of each next value."""
        row_sizes: list[int] = []
        for size, rows in zip(self._sizes, _contexts(arrays, self._sizes, seating), strict=True):
            self._entries.append(sum(row_sizes) + rows[:, None] * size + np.arange(size))
            row_sizes += [size] * (rows.max() + 1)
        self._row_start = np.cumsum([0, *row_sizes])
        self._mass = np.full(self._row_start[-1], PRIOR)

    def observe(self, experience: Experience) -> None:
        cells, shown = grid_cells(experience, self.seating), experience.next_states >= 0
        self._games.observe(experience)
        self._rewards.observe(cells, experience.rewards)
        next_values = np.unravel_index(experience.next_states[shown], self._sizes)
        for entries, values in zip(self._entries, next_values, strict=True):
            np.add.at(self._mass, entries[cells[shown], values], self.eta)

    def draw(self, position: Floats, favoured: int, rng: np.random.Generator) -> Model:
        return Model(self._game(rng.standard_gamma(self._mass), self._rewards.means(favoured, rng)), position)

    def estimate(self, favoured: int) -> Game:
        return self._game(self._mass.copy(), self._rewards.means(favoured, None))

    def _game(self, weights: Floats, rewards: Floats) -> Game:
        chances, transitions = normalized(self._row_start, weights), np.ones((len(rewards), 1))
        for entries in reversed(self._entries):
            transitions = (chances[entries][:, :, None] * transitions[:, None, :]).reshape(len(rewards), -1)
        return self._games.game(transitions, rewards)


def _contexts(arrays: Arrays, sizes: tuple[int, ...], seating: Seating) -> Iterator[Ints]:
    """For each factor, [cells]: which of its distributions applies, from 0."""
    if "parents" in arrays and "contexts" in arrays:
        raise InputError("give parents or contexts, but not both")
    if "contexts" in arrays:
        labels = shaped(arrays, "contexts", (seating.state_count, *seating.action_counts, len(sizes)))
        yield from (np.unique(each, return_inverse=True)[1] for each in labels.reshape(-1, len(sizes)).T)
        return
    grid = (*sizes, *seating.action_counts)
    for is_parent in shaped(arrays, "parents", (len(sizes), len(grid))):
        shape = np.where(is_parent, grid, 1)
        yield np.broadcast_to(np.arange(shape.prod()).reshape(shape), grid).ravel()
