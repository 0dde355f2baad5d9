"""The linear mixture class and the linear class. Features and parameters are distributions, so every draw is one."""

import numpy as np

from counterplay.agent.posterior.counts import Counts
from counterplay.agent.posterior.experience import Experience
from counterplay.agent.posterior.features import DenseGames, FeaturesOption, by_feature, given_features, rewards_of
from counterplay.agent.posterior.layout import grid_cells, read_only, ruled_out
from counterplay.agent.posterior.simplices import Simplices
from counterplay.games.arrays import shaped
from counterplay.games.model import Game
from counterplay.games.partial import distributions
from counterplay.games.types import Arrays, Floats
from counterplay.protocol.messages import Seating


class _FeatureClass(Simplices):
    def __init__(self, seating: Seating, eta: float, arrays: Arrays, shape: tuple[int, ...], prior: float) -> None:
        super().__init__(seating, eta, [shape], prior, rewards_of(arrays, seating, eta))
        self._games = DenseGames(seating)
        self._seen = Counts()

    def count(self, experience: Experience) -> None:
        cells, shown = grid_cells(experience, self.seating), experience.next_states >= 0
        self._games.observe(experience)
        self._rewards.observe(cells, experience.rewards)
        self._seen.add(cells[shown], experience.next_states[shown])


class LinearMixture(_FeatureClass):
    """P(s′|s, a, b) = θᵀφ(s, a, b, s′). Each of the d features is a transition kernel, and θ is a distribution."""

    def __init__(self, seating: Seating, eta: float, features: FeaturesOption = None) -> None:
        arrays = given_features(features, seating, "linear-mixture", ("kernels",))
        states = seating.state_count
        count = len(arrays["kernels"]) if np.ndim(arrays.get("kernels", 0)) else 1
        kernels = shaped(arrays, "kernels", (max(1, count), states, *seating.action_counts, states))
        self._kernels = read_only(distributions(kernels, "kernels").reshape(count, -1, states))
        super().__init__(seating, eta, arrays, (count,), prior=1.0)
        self._chances = np.empty((count, 0))
        """Of each transition seen, under each kernel."""

    def count(self, experience: Experience) -> None:
        super().count(experience)
        cells, successors = self._seen.groups, self._seen.values.astype(np.int64)
        self._chances = np.ascontiguousarray(self._kernels[:, cells, successors])
        for place in np.flatnonzero(~self._chances.any(axis=0)):
            state, *actions = np.unravel_index(cells[place], (self.seating.state_count, *self.seating.action_counts))
            move = f"from state {state} to {successors[place]} after actions ({actions[0]}, {actions[1]})"
            raise ruled_out(f"no kernel allows the move {move}")

    def likelihood(self, tables: list[Floats]) -> tuple[float, list[Floats]]:
        (theta,) = tables
        chances = theta @ self._chances
        return float(self._seen.counts @ np.log(chances)), [theta * (self._chances @ (self._seen.counts / chances))]

    def game(self, tables: list[Floats], rewards: Floats) -> Game:
        return self._games.game(np.tensordot(tables[0], self._kernels, 1), rewards)


class Linear(_FeatureClass):
    """P(s′|s, a, b) = θ(s′)ᵀφ(s, a, b) and r = wᵀφ. Each φ(s, a, b) and each θᵢ(·) is a distribution."""

    def __init__(self, seating: Seating, eta: float, features: FeaturesOption = None) -> None:
        arrays = given_features(features, seating, "linear", ("features",))
        phi = distributions(by_feature(arrays, "features", seating.state_count, *seating.action_counts), "features")
        self._phi = read_only(phi.reshape(-1, phi.shape[-1]))
        arrays = arrays if "rewards" in arrays else {"reward_features": phi} | arrays
        super().__init__(seating, eta, arrays, (phi.shape[-1], seating.state_count), prior=0.3)
        self._successors = np.empty(0, np.int64)
        self._seen_phi = np.empty((phi.shape[-1], 0))

    def count(self, experience: Experience) -> None:
        super().count(experience)
        self._successors = self._seen.values.astype(np.int64)
        self._seen_phi = np.ascontiguousarray(self._phi[self._seen.groups].T)

    def likelihood(self, tables: list[Floats]) -> tuple[float, list[Floats]]:
        routes = self._seen_phi * tables[0].take(self._successors, axis=1)
        chances = routes.sum(axis=0)
        routes *= self._seen.counts / chances
        counts = np.array([np.bincount(self._successors, each, self.seating.state_count) for each in routes], float)
        return float(self._seen.counts @ np.log(chances)), [counts]

    def game(self, tables: list[Floats], rewards: Floats) -> Game:
        return self._games.game(self._phi @ tables[0], rewards)
