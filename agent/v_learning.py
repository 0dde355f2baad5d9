"""V-learning (Jin, Liu, Wang and Yu 2021): an adversarial bandit at each (step, state), fed with optimistic values."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from counterplay.agent.interface import Agent, Step
from counterplay.agent.sampling import draw_actions
from counterplay.games.kernels import kernel
from counterplay.games.pair_index import PairIndex
from counterplay.games.policy import Policy
from counterplay.games.types import Arrays, Bools, Floats, Ints
from counterplay.protocol.messages import Pace, Seating, View


class Tables(NamedTuple):
    legal: Bools
    visits: Floats
    value: Floats
    mean_target: Floats
    mean_square: Floats
    advantage: Floats
    policy: Floats
    average: Floats
    new_visits: Floats
    new_target: Floats
    new_square: Floats
    new_advantage: Floats
    new_count: Floats


class VLearning(Agent):
    def __init__(self, seating: Seating, rng: np.random.Generator) -> None:
        super().__init__(seating, rng)
        self.pace = Pace(share=0.03, root=0.5 * seating.state_count**0.5)
        self._index = PairIndex()
        wide = ("legal", "advantage", "policy", "average", "new_advantage", "new_count")
        self._tables = Tables._make(
            np.zeros((64, seating.action_count) if name in wide else 64, bool if name == "legal" else float)
            for name in Tables._fields
        )
        self._rows: dict[int, Ints] = {}

    def act(self, view: View) -> Ints:
        known = len(self._index)
        rows = self._rows[view.step] = self._index.add(view.step, view.states)
        if len(self._index) > len(self._tables.visits):
            extra = len(self._index)
            self._tables = Tables._make(
                np.concatenate([t, np.zeros((extra, *t.shape[1:]), t.dtype)]) for t in self._tables
            )
        if len(self._index) > known:
            new = rows >= known
            legal = view.legal[new]
            self._tables.legal[rows[new]] = legal
            self._tables.policy[rows[new]] = self._tables.average[rows[new]] = legal / legal.sum(1, keepdims=True)
            self._tables.value[rows[new]] = self.seating.bounds[0].return_high[view.step]
        return draw_actions(self._tables.policy, rows, view.legal, self.rng)

    def learn(self, batch: Sequence[Step]) -> None:
        later = np.empty(0, np.int32)
        bounds = self.seating.bounds[0]
        for step in reversed(batch):
            h = step.view.step
            rows = self._rows[h]
            _update(
                self._tables,
                rows,
                step.actions,
                step.rewards,
                step.ended,
                later,
                self.seating.discount,
                bounds.return_low[h],
                bounds.return_high[h],
            )
            later = rows

    def policy(self, seat: int) -> Policy:
        return Policy(self._index.step, self._index.state, self._tables.average[: len(self._index)].copy())

    def current_policy(self, seat: int) -> Policy:
        return Policy(self._index.step, self._index.state, self._tables.policy[: len(self._index)].copy())

    def snapshot(self) -> Arrays:
        return {"step": self._index.step, "state": self._index.state, **self._tables._asdict()}

    def restore(self, snapshot: Arrays) -> None:
        self._index = PairIndex.of(snapshot.pop("step"), snapshot.pop("state"))
        self._tables = Tables(**snapshot)


@kernel
def _update(
    t: Tables,
    rows: Ints,
    actions: Ints,
    rewards: Floats,
    ended: Bools,
    later: Ints,
    discount: float,
    low: float,
    high: float,
) -> None:
    touched, count, live = np.empty(len(rows), np.int32), 0, 0
    for episode, row in enumerate(rows):
        target = rewards[episode] - low
        if not ended[episode]:
            target += discount * t.value[later[live]]
            live += 1
        if t.new_visits[row] == 0:
            touched[count] = row
            count += 1
        t.new_visits[row] += 1
        t.new_target[row] += target
        t.new_square[row] += target * target
        t.new_advantage[row, actions[episode]] += target
        t.new_count[row, actions[episode]] += 1
    scale = (high - low) / 2
    width = t.policy.shape[1]
    guess = np.empty(width)
    for row in touched[:count]:
        n = t.new_visits[row]
        total = t.visits[row] + n
        kept = t.visits[row] / total
        fast, slow = 1 - kept**3, 1 - kept**2
        t.visits[row] = total
        t.mean_target[row] += fast * (t.new_target[row] / n - t.mean_target[row])
        mean = t.mean_target[row]
        square = max(0.0, (t.new_square[row] - 2 * mean * t.new_target[row]) / n + mean * mean)
        t.mean_square[row] += fast * (square - t.mean_square[row])
        choices, best = 0, -np.inf
        for a in range(width):
            if t.legal[row, a]:
                choices += 1
                latest = (t.new_advantage[row, a] - t.new_count[row, a] * mean) / t.policy[row, a] / n
                t.advantage[row, a] += slow * (latest - t.advantage[row, a])
                t.average[row, a] += slow * (t.policy[row, a] - t.average[row, a])
                guess[a] = t.advantage[row, a] + slow * latest
                best = max(best, guess[a])
            t.new_advantage[row, a] = t.new_count[row, a] = 0
        t.new_visits[row] = t.new_target[row] = t.new_square[row] = 0
        doubt = 0.3 * np.sqrt(choices / total)
        t.value[row] = min(high, low + mean + scale * doubt)
        if scale == 0:
            continue
        rate = 0.3 * np.sqrt(total / ((1 + 0.005 * n) * (t.mean_square[row] + scale * scale / total)))
        x, mass = 1.0, 1.0
        for _ in range(6):
            mass, slope = 0.0, 0.0
            for a in range(width):
                if t.legal[row, a]:
                    root = 1 / (x + rate * (best - guess[a]))
                    t.policy[row, a] = root * root
                    mass += root * root
                    slope += root**3
            x += (np.sqrt(mass) - 1) * mass / slope
        mix = min(1.0, doubt)
        for a in range(width):
            if t.legal[row, a]:
                t.policy[row, a] = (1 - mix) * t.policy[row, a] / mass + mix / choices
