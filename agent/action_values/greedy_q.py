"""What minimax-Q and Q-learning share (Littman 1994): a table of Q, played greedily with some exploration.

    Q(s, a, o) ← (1 − α) Q(s, a, o) + α (r + γ V(s′))
    π(s), V(s) ← the maximin strategy and the value of the matrix Q(s, ·, ·)

o is the opponent's action. Q-learning cannot see it, so its matrix has one column, and the maximin is a maximum.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from counterplay.agent.action_values.stage_play import maximin
from counterplay.agent.interface import Agent, Step
from counterplay.agent.pair_tables import PairTables
from counterplay.agent.sampling import draw_actions
from counterplay.games.errors import InputError
from counterplay.games.kernels import kernel
from counterplay.games.policy import Policy
from counterplay.games.types import Arrays, Bools, Floats, Ints
from counterplay.protocol.messages import Pace, Seating, View

DECAY = 0.01**1e-6
"""The paper's α falls by this factor at every step: from 1 to 0.01 in a million."""
MEMORY = 4.0
"""By default α = (MEMORY + 1) / (MEMORY + t) at the t-th visit to an entry."""


class Tables(NamedTuple):
    """One row for each visited (step, state). O is the opponent's number of actions, or 1 if it is unseen."""

    value: Floats
    q: Floats
    """[·, A, O]"""
    visits: Floats
    """[·, A, O]"""
    legal: Bools
    """[·, A, O]"""
    greedy: Floats
    """[·, A]: π"""
    playing: Floats
    """[·, A]: π with exploration."""


class GreedyQ(Agent):
    """A subclass that `sees_others` is minimax-Q."""

    def __init__(
        self, seating: Seating, rng: np.random.Generator, preset: Literal["tuned", "paper"], explore: float | None
    ) -> None:
        super().__init__(seating, rng)
        self._paper = preset == "paper"
        self._explore = (0.2 if self._paper else 0.3) if explore is None else explore
        if not 0 <= self._explore <= 1:
            raise InputError(f"explore is {explore}; it is a probability, so it must lie between 0 and 1")
        self.pace = Pace(largest=1) if self._paper else Pace(share=0.02)
        self._steps = 0
        self._opponent = 1 - seating.seat if self.sees_others else None
        matrices = (0, seating.action_count, 1 if self._opponent is None else seating.action_counts[self._opponent])
        self._pairs = PairTables(
            Tables(
                value=np.zeros(0),
                q=np.zeros(matrices),
                visits=np.zeros(matrices),
                legal=np.zeros(matrices, np.bool_),
                greedy=np.zeros(matrices[:2]),
                playing=np.zeros(matrices[:2]),
            )
        )

    def act(self, view: View) -> Ints:
        rows = self._pairs.index.find(view.step, view.states)
        return draw_actions(self._pairs.arrays.playing, rows, view.legal, self.rng)

    def learn(self, batch: Sequence[Step]) -> None:
        rows = [self._enter(step.view) for step in batch]
        tables = self._pairs.arrays
        # Going backwards lets a reward reach the start at once. The paper updates as it plays.
        for h in range(len(batch)) if self._paper else reversed(range(len(batch))):
            step = batch[h]
            targets = step.rewards.copy()
            if h + 1 < len(batch):
                targets[~step.ended] += self.seating.discount * tables.value[rows[h + 1]]
            rate = DECAY**self._steps if self._paper else np.nan
            _update(tables, rows[h], step.actions, self._replies(step), targets, rate)
            self._solve(np.unique(rows[h]))
            self._steps += len(targets)

    def policy(self, seat: int) -> Policy:
        return self._pairs.as_policy(self._pairs.arrays.greedy)

    def current_policy(self, seat: int) -> Policy:
        return self._pairs.as_policy(self._pairs.arrays.playing)

    def snapshot(self) -> Arrays:
        return self._pairs.snapshot() | {"steps": np.array(self._steps)}

    def restore(self, snapshot: Arrays) -> None:
        self._pairs.restore(snapshot)
        self._steps = int(snapshot["steps"])

    def _enter(self, view: View) -> Ints:
        """The rows of a view. A new one starts at the best return."""
        rows, first = self._pairs.add(view.step, view.states)
        if len(first):
            tables, new = self._pairs.arrays, rows[first]
            tables.q[new] = tables.value[new] = self.seating.bounds[0].return_high[view.step]
            tables.legal[new] = view.legal[first, :, None]
            if self._opponent is not None:
                assert view.all_legal is not None
                tables.legal[new] &= view.all_legal[self._opponent][first, None, :]
        return rows

    def _replies(self, step: Step) -> Ints:
        """The column of each episode's entry."""
        if self._opponent is None:
            return np.zeros_like(step.actions)
        assert step.moves is not None
        replies: Ints = step.moves[self._opponent]
        return replies

    def _solve(self, rows: Ints) -> None:
        tables = self._pairs.arrays
        legal = tables.legal[rows]
        greedy, tables.value[rows] = maximin(tables.q[rows], legal)
        own = legal.any(axis=2)
        tables.greedy[rows] = greedy
        tables.playing[rows] = (1 - self._explore) * greedy + self._explore * own / own.sum(axis=1, keepdims=True)


@kernel
def _update(tables: Tables, rows: Ints, actions: Ints, replies: Ints, targets: Floats, rate: float) -> None:
    """α is `rate`, or if that is NaN it falls with each entry's own visits."""
    for episode, row in enumerate(rows):
        entry = (row, actions[episode], replies[episode])
        tables.visits[entry] += 1
        alpha = (MEMORY + 1) / (MEMORY + tables.visits[entry]) if np.isnan(rate) else rate
        tables.q[entry] += alpha * (targets[episode] - tables.q[entry])
