"""Plays a certified policy, as `solvers.certified` defines it."""

from collections.abc import Sequence

import numpy as np

from counterplay.agent.interface import Agent, Step
from counterplay.agent.sampling import draw_actions
from counterplay.games.pair_index import PairIndex
from counterplay.games.types import Arrays, Ints
from counterplay.protocol.messages import Pace, Seating, View
from counterplay.solvers.history import History

_ALMOST_ONE = 1 - 2.0**-53


class Certified(Agent):
    """Players with one `shared_seed` draw the same episodes and visits. Each still draws its own actions."""

    pace = Pace()

    def __init__(self, seating: Seating, rng: np.random.Generator, history: History, shared_seed: int) -> None:
        super().__init__(seating, rng)
        self._shared_seed, self._batches, self._episodes = shared_seed, 0, history.episodes
        self._index = PairIndex()
        rows = np.empty(len(history.state), np.int64)
        by_step = np.argsort(history.step, kind="stable")
        for entries in np.split(by_step, np.flatnonzero(np.diff(history.step[by_step])) + 1):
            rows[entries] = self._index.add(int(history.step[entries[0]]), history.state[entries])
        # Sorted by pair and then by stamp, so that one search finds a pair's last visit before k.
        order = np.argsort(rows, kind="stable")
        self._stamp, self._policy = history.stamp[order], history.policy[order]
        self._keys = rows[order] * (self._episodes + 1) + self._stamp
        self._first = np.searchsorted(rows[order], np.arange(len(self._index)))
        # The visits up to i have the weight exp(fading[i] - fading[t]) in the mean after visit t.
        self._fading = np.cumsum(-np.log1p(-np.minimum(history.weight[order], _ALMOST_ONE)))

    def act(self, view: View) -> Ints:
        size = len(view.states)
        if view.step == 0:
            self._shared = np.random.default_rng([self._shared_seed, self._batches])
            self._before = self._shared.integers(self._episodes, size=size)
        rows = self._index.find(view.step, view.states).astype(np.int64)
        first = self._first[rows]
        last = np.searchsorted(self._keys, rows * (self._episodes + 1) + self._before, side="right") - 1
        drawn = np.searchsorted(self._fading, self._fading[last] - self._shared.exponential(size=size))
        was_visited = (rows >= 0) & (last >= first)
        entries = np.where(was_visited, np.maximum(drawn, first), -1)
        self._before = np.where(was_visited, self._stamp[entries] - 1, 0)
        return draw_actions(self._policy, entries.astype(np.int32), view.legal, self.rng)

    def observe(self, step: Step) -> None:
        self._before = self._before[~step.ended]

    def learn(self, batch: Sequence[Step]) -> None:
        self._batches += 1

    def drop(self) -> None:
        """Whoever left has seen some of these draws, so they are not used again."""
        self._batches += 1

    def snapshot(self) -> Arrays:
        return {"batches": np.array(self._batches)}

    def restore(self, snapshot: Arrays) -> None:
        self._batches = int(snapshot["batches"])
