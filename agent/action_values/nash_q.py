"""Optimistic Nash Q-learning (Bai, Jin and Yu 2020), for two-player zero-sum games.

At the t-th visit to (h, s, a, b), with α = (H + 1) / (H + t) and β = c √(H³ι / t):

    Q̄ ← (1 − α) Q̄ + α (r + γ V̄(s′) + β)
    Q̲ ← (1 − α) Q̲ + α (r + γ V̲(s′) − β)
    π(s) ← CCE(Q̄, Q̲),  V̄(s) ← E_π Q̄,  V̲(s) ← E_π Q̲
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from counterplay.agent.action_values.centralized import Band, Centralized, choices_at
from counterplay.agent.action_values.joint_tables import MAX_ENTRIES, joint_moves, require_zero_sum
from counterplay.agent.action_values.stage_play import correlated_play
from counterplay.agent.interface import Step
from counterplay.agent.pair_tables import PairTables
from counterplay.games.kernels import kernel
from counterplay.games.policy import Policy
from counterplay.games.types import Arrays, Bools, Floats, Ints
from counterplay.protocol.messages import Seating, View

UPPER, LOWER = 0, 1
BONUS = 0.6
"""By default β is this share of the range of the return still to come, over H√t."""
CAUTION = 0.75
"""A player's answer is the maximin of a mean of Q̄ and Q̲, with this weight on the one that is worse for it."""


class Tables(NamedTuple):
    """One row for each visited (step, state), in player 0's rewards. J counts the joint actions."""

    value: Floats
    """[·, 2]: V̄ and V̲"""
    q: Floats
    """[·, J, 2]: Q̄ and Q̲"""
    visits: Floats
    """[·, J]"""
    joint: Floats
    """[·, J]: π"""
    legal: Bools
    """[·, J]"""
    choices: Ints
    """[·, 2]: how many actions each player has."""


class NashQ(Centralized):
    """`bonus` multiplies β; the paper's preset has c√ι = 1. Q̄ and Q̲ are read within the bounds on the return.

    The paper's answer is not a Markov policy. Here each player answers with a maximin strategy at each pair.
    """

    def __init__(
        self,
        seating: Seating,
        rng: np.random.Generator,
        preset: Literal["tuned", "paper"] = "tuned",
        bonus: float = 1.0,
        max_size: int = MAX_ENTRIES,
    ) -> None:
        require_zero_sum(seating)
        super().__init__(seating, rng, preset, bonus, max_size)
        self._high, self._low = self._limits.upper[:, 0], self._limits.lower[:, 0]
        if self._paper:
            self._bonus = np.full(seating.horizon, bonus * self._reward_unit[0] * seating.horizon**1.5)
        else:
            self._bonus = bonus * BONUS * (self._high - self._low) / seating.horizon
        self._pairs = PairTables(
            Tables(
                value=np.zeros((0, 2)),
                q=np.zeros((0, self._cells, 2)),
                visits=np.zeros((0, self._cells)),
                joint=np.zeros((0, self._cells)),
                legal=np.zeros((0, self._cells), np.bool_),
                choices=np.zeros((0, 2), np.int64),
            )
        )

    def act(self, view: View) -> Ints:
        return self._draw(self._pairs.arrays.joint, self._pairs.index.find(view.step, view.states), view)

    def learn(self, batch: Sequence[Step]) -> None:
        rows = [*(self._enter(step.view) for step in batch), np.empty(0, np.int32)]
        # Going backwards lets a reward reach the start at once. The paper updates as it plays.
        for h in range(len(batch)) if self._paper else reversed(range(len(batch))):
            step = batch[h]
            assert step.moves is not None
            moves = joint_moves(step.moves, self.seating.action_counts)
            sample = Sample(rows[h], moves, step.rewards, step.ended, rows[h + 1])
            _update(self._pairs.arrays, sample, self.seating.discount, self.seating.horizon, self._bonus[h])
            self._solve(h, np.unique(rows[h]))

    def policy(self, seat: int) -> Policy:
        tables, used = self._pairs.arrays, len(self._pairs)
        steps = self._pairs.index.step[:, None, None]
        q = tables.q[:used].clip(self._low[steps], self._high[steps])
        own = q if seat == 0 else -q[..., ::-1]
        estimate = (1 - CAUTION) * own[..., UPPER] + CAUTION * own[..., LOWER]
        return self._pairs.as_policy(self._secure(seat, estimate, tables.legal[:used])[0])

    def figures(self) -> dict[str, float]:
        tables, first = self._pairs.arrays, np.flatnonzero(self._pairs.index.step == 0)
        start = self._at_start(tables.visits[first].sum(axis=1), Band(*np.hsplit(tables.value[first], 2)))
        return {"upper_value": start.upper[0], "lower_value": start.lower[0]}

    def snapshot(self) -> Arrays:
        return self._pairs.snapshot()

    def restore(self, snapshot: Arrays) -> None:
        self._pairs.restore(snapshot)

    def _enter(self, view: View) -> Ints:
        """The rows of a view. A new one starts at the best and the worst return."""
        rows, first = self._pairs.add(view.step, view.states)
        if len(first):
            tables, new = self._pairs.arrays, rows[first]
            tables.q[new] = tables.value[new] = self._high[view.step], self._low[view.step]
            tables.legal[new], tables.choices[new] = choices_at(view, first)
        return rows

    def _solve(self, step: int, rows: Ints) -> None:
        tables = self._pairs.arrays
        q = tables.q[rows].clip(self._low[step], self._high[step])
        # Player 0 hopes for Q̄, and player 1, who pays it, for Q̲.
        joint = correlated_play(q * (1, -1), tables.legal[rows], tables.choices[rows], self._mediator)
        tables.joint[rows] = joint
        tables.value[rows] = np.einsum("nj,njk->nk", joint, q)


class Sample(NamedTuple):
    """One step of n episodes."""

    rows: Ints
    moves: Ints
    rewards: Floats
    ended: Bools
    next_rows: Ints
    """For the episodes that go on."""


@kernel
def _update(tables: Tables, sample: Sample, discount: float, horizon: int, bonus: float) -> None:
    live = 0
    for episode, row in enumerate(sample.rows):
        move = sample.moves[episode]
        tables.visits[row, move] += 1
        t = tables.visits[row, move]
        alpha, beta = (horizon + 1) / (horizon + t), bonus / np.sqrt(t)
        upper, lower = sample.rewards[episode] + beta, sample.rewards[episode] - beta
        if not sample.ended[episode]:
            upper += discount * tables.value[sample.next_rows[live], UPPER]
            lower += discount * tables.value[sample.next_rows[live], LOWER]
            live += 1
        tables.q[row, move, UPPER] += alpha * (upper - tables.q[row, move, UPPER])
        tables.q[row, move, LOWER] += alpha * (lower - tables.q[row, move, LOWER])
