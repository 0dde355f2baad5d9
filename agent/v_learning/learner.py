"""V-learning (Jin, Liu, Wang and Yu 2021): an adversarial bandit at each (step, state), fed with optimistic values.

For the t-th visit to (h, s), with action a, reward r and next state s′:

    Ṽ ← (1 − α)Ṽ + α(r + V(h + 1, s′) + β)
    V(h, s) ← min(Ṽ, the best return still to come)
    π(h, s) ← the bandit's update with (a, r + V(h + 1, s′))

All the visits of a batch to one pair make one update. The learner sees only its own actions and rewards.
"""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from counterplay.agent.interface import Agent, Step
from counterplay.agent.pair_tables import PairTables
from counterplay.agent.sampling import draw_actions
from counterplay.agent.v_learning.bandits import Bandit, ExponentialWeights, Tsallis
from counterplay.agent.v_learning.constants import Constants
from counterplay.agent.v_learning.history_recorder import HistoryRecorder
from counterplay.agent.v_learning.visits import Visits, find_targets, sum_by_pair, summarize, weight
from counterplay.games.errors import InputError, RunError
from counterplay.games.kernels import kernel
from counterplay.games.policy import Policy
from counterplay.games.types import Arrays, Bools, Floats, Ints
from counterplay.protocol.messages import Pace, Seating, View

LONG_RUN = 1_000_000
"""Whoever plays more episodes than this has them cheap, so batches then double to save the fixed cost of ticks."""


class Tables(NamedTuple):
    """One row for each pair met so far."""

    legal: Bools
    """[N, A]"""
    visits: Floats
    estimate: Floats
    """Ṽ, scaled like the targets."""
    value: Floats
    """V, in the game's units."""
    memory: Floats
    """[N, ·]: the bandit's."""
    intended: Floats
    """[N, A]: the bandit's policy."""
    policy: Floats
    """[N, A]: what is played, which is that mixed with some uniform play."""
    average: Floats
    """[N, A]: the running mean of the intended policies."""
    places: Ints
    """Room for `sum_by_pair`."""


class VLearning(Agent):
    """To make a variant, override `bonus`, `next_policy` or `make_bandit`.

    The numeric options are the fields of `Constants`; one left out takes the preset's value. `certify` records what the
    certified policy needs, in at most `record_mb` megabytes.
    """

    def __init__(
        self,
        seating: Seating,
        rng: np.random.Generator,
        preset: Literal["tuned", "paper"] = "tuned",
        bonus: float | None = None,
        early_bonus: float | None = None,
        exploration: float | None = None,
        rate: float | None = None,
        prediction: float | None = None,
        damping: float | None = None,
        value_power: float | None = None,
        bandit_power: float | None = None,
        average_power: float | None = None,
        drift: float | None = None,
        trim: float | None = None,
        batch: float | None = None,
        certify: bool = False,
        record_mb: float = 256,
    ) -> None:
        super().__init__(seating, rng)
        self.follows_paper = preset == "paper"
        if self.follows_paper and (prediction is not None or damping is not None):
            raise InputError("prediction and damping belong to the default bandit, which preset=paper does not use")
        self.constants = (Constants.paper(seating) if self.follows_paper else Constants.tuned(seating)).replaced(
            bonus=bonus,
            early_bonus=early_bonus,
            exploration=exploration,
            rate=rate,
            prediction=prediction,
            damping=damping,
            value_power=value_power,
            bandit_power=bandit_power,
            average_power=average_power,
            drift=drift,
            trim=trim,
            batch=batch,
        )
        self.pace = Pace(share=0.2, root=self.constants.batch * math.sqrt(seating.state_count), doubles_after=LONG_RUN)
        self.bandit = self.make_bandit()
        self._low, self._high = seating.bounds[0].return_low, seating.bounds[0].return_high
        spans = self._high - self._low
        # The paper divides by H at every step.
        self._spans = np.full_like(spans, spans.max()) if self.follows_paper else spans

        actions = seating.action_count
        column, grid, memory = np.zeros(0), np.zeros((0, actions)), np.zeros((0, self.bandit.memory_size(actions)))
        self._pairs = PairTables(
            Tables(grid.astype(bool), column, column, column, memory, grid, grid, grid, column.astype(np.int32))
        )
        self._found: dict[int, Ints] = {}
        self._recorder = HistoryRecorder(actions, record_mb) if certify else None

    @property
    def tables(self) -> Tables:
        return self._pairs.arrays

    def make_bandit(self) -> Bandit:
        constants = self.constants
        if self.follows_paper:
            return ExponentialWeights(constants.rate * math.sqrt(self.seating.horizon), constants.bandit_power)
        return Tsallis(constants.rate, constants.bandit_power, constants.prediction, constants.damping)

    def bonus(self, visits: Visits) -> Floats:
        """β for each pair, [k], as a share of the range of returns."""
        doubt = visits.choices / visits.total
        spread = self.seating.horizon if self.follows_paper else visits.variance
        return self.constants.bonus * np.sqrt(spread * doubt) + self.constants.early_bonus * doubt

    def next_policy(self, visits: Visits) -> Floats:
        """Update each pair's bandit and return its policy: [k, A], zero where illegal."""
        return self.bandit.update(self.tables.memory, visits, np.ones(len(visits.rows)))

    def act(self, view: View) -> Ints:
        rows = self._found[view.step] = self._pairs.index.find(view.step, view.states)
        return draw_actions(self.tables.policy, rows, view.legal, self.rng)

    def learn(self, batch: Sequence[Step]) -> None:
        rows = [self._rows(step.view) for step in batch] + [np.empty(0, np.int32)]
        constants, tables, held = self.constants, self.tables, []
        # Going backwards carries news from the last step to the first in one batch.
        for h in range(len(batch)) if self.follows_paper else reversed(range(len(batch))):
            visits = self._count_visits(batch[h], rows[h], rows[h + 1])
            slack = 1 + constants.drift * self._steps_ahead(h)

            alpha = weight(visits.new, visits.total, constants.value_power * slack)
            optimistic = visits.mean + self.bonus(visits)
            _update_values(tables, visits.rows, alpha, optimistic, self._low[h], self._spans[h], self._high[h])

            alpha = weight(visits.new, visits.total, constants.average_power * slack)
            policy = np.ascontiguousarray(self.next_policy(visits), np.float64)
            if policy.shape != visits.policy.shape:
                raise RunError(f"next_policy must return shape {list(visits.policy.shape)}, not {list(policy.shape)}")
            _adopt(tables, visits, alpha, policy, constants.exploration)
            if self._recorder:
                held.append((h, self._pairs.index.state_of(visits.rows), alpha, visits.policy))
        if self._recorder:
            self._recorder.add(held, len(batch[0].actions))

    def drop(self) -> None:
        self._found.clear()

    def policy(self, seat: int) -> Policy:
        size = len(self._pairs)
        average, visits = self.tables.average[:size], self.tables.visits[:size, None]
        cut = np.minimum(0.5, self.constants.trim / np.sqrt(visits)) * average.max(axis=1, keepdims=True)
        kept = np.maximum(average - cut, 0.0)
        return self._pairs.as_policy(kept / kept.sum(axis=1, keepdims=True))

    def current_policy(self, seat: int) -> Policy:
        return self._pairs.as_policy(self.tables.policy)

    def record(self) -> Arrays | None:
        return self._recorder.record() if self._recorder else None

    def snapshot(self) -> Arrays:
        return self._pairs.snapshot() | (self._recorder.snapshot() if self._recorder else {})

    def restore(self, snapshot: Arrays) -> None:
        self._pairs.restore(snapshot)
        if self._recorder:
            self._recorder.restore(snapshot)

    def _rows(self, view: View) -> Ints:
        """Each episode's row. A new pair gets one only now, so that a voided batch leaves nothing behind."""
        rows = self._found.pop(view.step, None)
        if rows is not None and rows.min() >= 0:
            return rows
        rows, firsts = self._pairs.add(view.step, view.states)
        tables, new, legal = self.tables, rows[firsts], view.legal[firsts]
        tables.legal[new] = legal
        tables.intended[new] = tables.policy[new] = legal / legal.sum(axis=1, keepdims=True)
        tables.value[new] = self._high[view.step]
        return rows

    def _count_visits(self, step: Step, rows: Ints, later: Ints) -> Visits:
        tables, h, actions = self.tables, step.view.step, self.seating.action_count
        targets = find_targets(step.rewards, step.ended, later, tables.value, self.seating.discount)
        rows, counts, sums, squares = sum_by_pair(
            rows, step.actions, targets, self._low[h], self._spans[h], tables.places, actions
        )
        legal, policy = tables.legal.take(rows, axis=0), tables.policy.take(rows, axis=0)
        new, mean, variance, choices = summarize(counts, sums, squares, legal)
        total = tables.visits.take(rows) + new
        tables.visits.put(rows, total)
        return Visits(rows, new, total, mean, variance, choices, legal, policy, counts, sums, squares)

    def _steps_ahead(self, h: int) -> float:
        """How many steps after this one still matter."""
        left, discount = self.seating.horizon - 1 - h, self.seating.discount
        return left if discount == 1 else min(left, discount / (1 - discount))


@kernel
def _update_values(
    tables: Tables, rows: Ints, alpha: Floats, targets: Floats, low: float, span: float, high: float
) -> None:
    estimate, value = tables.estimate, tables.value
    for pair, row in enumerate(rows):
        estimate[row] += alpha[pair] * (targets[pair] - estimate[row])
        value[row] = min(low + span * estimate[row], high)


@kernel
def _adopt(tables: Tables, visits: Visits, alpha: Floats, next_policy: Floats, exploration: float) -> None:
    """Add the policy held so far to the average, and play the next with exploration · √(A/t) of uniform play."""
    intended, policy, average = tables.intended, tables.policy, tables.average
    rows, total, choices, legal = visits.rows, visits.total, visits.choices, visits.legal
    for pair in range(len(rows)):
        row, mix = np.uint32(rows[pair]), min(1.0, exploration * np.sqrt(choices[pair] / total[pair]))
        for a in range(policy.shape[1]):
            average[row, a] += alpha[pair] * (intended[row, a] - average[row, a])
            intended[row, a] = next_policy[pair, a]
            policy[row, a] = (1 - mix) * next_policy[pair, a] + mix / choices[pair] * legal[pair, a]
