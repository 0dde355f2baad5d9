"""The weighted average of joint play in each (step, state): the answer of a general-sum run."""

import math
from collections.abc import Sequence

import numpy as np

from counterplay.games.kernels import kernel
from counterplay.games.model import Game
from counterplay.games.pair_index import PairIndex
from counterplay.games.policy import Policy
from counterplay.games.types import Arrays, Floats, Ints
from counterplay.server.batch import Played


class JointPlay:
    """The t-th visit to a pair has weight t, so that early play fades as it does in the learners' own averages."""

    def __init__(self, game: Game) -> None:
        self._game = game
        self._index = PairIndex.of(game.pairs.step, game.pairs.state)
        self._action_counts = np.array(game.action_counts)
        self._visits = np.zeros(game.pairs.size)
        self._weights = np.zeros((game.pairs.size, math.prod(game.action_counts)))

    def record(self, batch: Sequence[Played]) -> None:
        for played in batch:
            rows = self._index.find(played.step, played.states)
            _count(rows, played.moves, self._action_counts, self._visits, self._weights)

    def policy(self) -> Policy:
        seen, pairs = self._visits > 0, self._game.pairs
        weights = self._weights[seen]
        shares = weights / weights.sum(axis=1, keepdims=True)
        return Policy(pairs.step[seen], pairs.state[seen], shares.reshape(-1, *self._game.action_counts))

    def snapshot(self) -> Arrays:
        return {"joint_visits": self._visits.copy(), "joint_weights": self._weights.copy()}

    def restore(self, arrays: Arrays) -> None:
        self._visits, self._weights = arrays["joint_visits"].copy(), arrays["joint_weights"].copy()


@kernel
def _count(rows: Ints, moves: Ints, action_counts: Ints, visits: Floats, weights: Floats) -> None:
    for place, row in enumerate(rows):
        joint = 0
        for player, count in enumerate(action_counts):
            joint = joint * count + moves[player, place]
        visits[row] += 1
        weights[row, joint] += visits[row]
