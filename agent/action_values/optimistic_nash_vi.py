"""Optimistic Nash value iteration (Liu, Yu, Bai and Jin 2020), for any number of players.

Before each batch it plans on the model P̂ seen so far, from the last step back. For each player, with t visits:

    β = c (√(Var·ι / t) + H²Sι / t) + (c / H) γP̂(V̄ − V̲),  where Var is that of γ(V̄ + V̲) / 2 under P̂
    Q̄ ← r + γ P̂V̄ + β,  Q̲ ← r + γ P̂V̲ − β
    π(s) ← a CCE of the players' Q̄,  V̄(s) ← E_π Q̄,  V̲(s) ← E_π Q̲

In a zero-sum game one player's Q̄ is the other's −Q̲, so π is CCE(Q̄, Q̲). With one player this is UCBVI.
The paper knows the rewards. Here they are learned, and their variance is added to Var.
"""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from counterplay.agent.action_values.centralized import Band, Centralized
from counterplay.agent.action_values.empirical_model import EmpiricalModel
from counterplay.agent.action_values.joint_tables import MAX_ENTRIES
from counterplay.agent.action_values.optimistic_backup import Bonus, back_up
from counterplay.agent.action_values.stage_play import correlated_play
from counterplay.agent.interface import Step
from counterplay.games.pair_index import PairIndex
from counterplay.games.policy import Policy
from counterplay.games.types import Arrays, Floats, Ints
from counterplay.protocol.messages import Pace, Seating, View

SHARE = 0.03
"""By default a batch holds this share of the episodes so far."""
ERRORS = 1.5
"""By default β is this many standard errors of r + γV(s′) …"""
SLACK = 0.04
"""… plus this share of the range of the return still to come, over t."""
BORROWED = 2.0
"""A few visits that happen to agree do not show that a joint action has no noise; see `Bonus.borrowed`."""
CAUTION = 0.4
"""The share of β by which the default's answer in a zero-sum game discounts what it has seen."""


class Plan(NamedTuple):
    """A joint policy for N pairs, and the bounds on each player's return at the start."""

    step: Ints
    state: Ints
    site: Ints
    """Each pair's row in the model."""
    joint: Floats
    """[N, J]"""
    upper: Floats
    """[m]"""
    lower: Floats

    @property
    def width(self) -> float:
        return float((self.upper - self.lower).max())


class OptimisticNashVI(Centralized):
    """`bonus` multiplies β; the paper's preset has c = ι = 1. `equilibrium=ce` plays a CE in place of each CCE.

    The paper answers with the plan whose bounds were closest. The default answers with the latest plan, or in a
    zero-sum game with each player's cautious equilibrium strategy in the model.
    """

    pace = Pace(share=SHARE)

    def __init__(
        self,
        seating: Seating,
        rng: np.random.Generator,
        preset: Literal["tuned", "paper"] = "tuned",
        bonus: float = 1.0,
        equilibrium: Literal["cce", "ce"] = "cce",
        max_size: int = MAX_ENTRIES,
    ) -> None:
        self.equilibrium = equilibrium
        super().__init__(seating, rng, preset, bonus, max_size)
        horizon = seating.horizon
        if self._paper:
            units = np.tile(self._reward_unit, (horizon, 1))
            self._bonus = Bonus(bonus, bonus * horizon**2 * seating.state_count * units, bonus / horizon, 0.0)
        else:
            self._bonus = Bonus(
                bonus * ERRORS, bonus * SLACK * (self._limits.upper - self._limits.lower), 0.0, BORROWED
            )
        self._model = EmpiricalModel(seating, self._cells, pooled=not (self._paper or seating.by_step))
        self._follow(self._make_plan())
        self._answer = self._plan

    def act(self, view: View) -> Ints:
        return self._draw(self._playing, self._index.find(view.step, view.states), view)

    def learn(self, batch: Sequence[Step]) -> None:
        self._model.record(batch)
        self._follow(self._make_plan())
        if not self._paper or self._plan.width <= self._answer.width:
            self._answer = self._plan

    def policy(self, seat: int) -> Policy:
        if self.seating.zero_sum and not self._paper:
            return self._cautious_policy(seat)
        joint = self.joint_policy()
        others = tuple(1 + player for player in range(self.seating.players) if player != seat)
        return Policy(joint.step, joint.state, joint.probabilities.sum(axis=others))

    def joint_policy(self) -> Policy:
        plan = self._answer
        return Policy(plan.step, plan.state, plan.joint.reshape(-1, *self.seating.action_counts))

    def figures(self) -> dict[str, float]:
        return {"upper_value": self._plan.upper[0], "lower_value": self._plan.lower[0]}

    def snapshot(self) -> Arrays:
        answer = self._answer._asdict() if self._paper else {}
        return self._model.snapshot() | {f"answer_{name}": array for name, array in answer.items()}

    def restore(self, snapshot: Arrays) -> None:
        self._model.restore(snapshot)
        self._follow(self._make_plan())
        self._answer = Plan._make(snapshot[f"answer_{name}"] for name in Plan._fields) if self._paper else self._plan

    def _follow(self, plan: Plan) -> None:
        self._plan, self._index = plan, PairIndex.of(plan.step, plan.state)
        self._playing = plan.joint if self._paper else self._rationed(plan)

    def _rationed(self, plan: Plan) -> Floats:
        """The plan, cut so that a batch about doubles a joint action's visits at most. The rest is spread evenly."""
        visits, legal = self._model.counts.visits[plan.site], self._model.counts.legal[plan.site]
        kept = np.minimum(plan.joint, (visits + 1) / (SHARE * visits.sum(axis=1, keepdims=True)))
        playing: Floats = kept + legal * ((1 - kept.sum(axis=1)).clip(0) / legal.sum(axis=1))[:, None]
        return playing

    def _make_plan(self) -> Plan:
        counts, layers = self._model.counts, self._model.layers()
        values, joints = self._no_values(), []
        for sites, q in self._sweep(layers, values, self._bonus):
            joint = correlated_play(q.upper, counts.legal[sites], counts.choices[sites], self._mediator)
            values.upper[sites] = np.einsum("nj,njm->nm", joint, q.upper)
            values.lower[sites] = np.einsum("nj,njm->nm", joint, q.lower)
            joints.append(joint)
        first = layers[0]
        start = self._at_start(counts.starts[first], Band(values.upper[first], values.lower[first]))
        return Plan(*self._pairs_of(layers), np.concatenate(layers), np.concatenate(joints[::-1]), *start)

    def _cautious_policy(self, seat: int) -> Policy:
        """Nash value iteration for one seat on lower values, with untried joint actions at their worst."""
        layers, values, strategies = self._model.layers(), self._no_values(), []
        bonus = self._bonus._replace(root=CAUTION * self._bonus.root, linear=CAUTION * self._bonus.linear)
        for sites, q in self._sweep(layers, values, bonus):
            strategy, secured = self._secure(seat, q.lower[..., seat], self._model.counts.legal[sites])
            values.upper[sites, seat] = values.lower[sites, seat] = secured
            strategies.append(strategy)
        return Policy(*self._pairs_of(layers), np.concatenate(strategies[::-1]))

    def _sweep(self, layers: list[Ints], values: Band, bonus: Bonus) -> Iterator[tuple[Ints, Band]]:
        """The sites of each step, last first, with their Q [n, J, m]. The caller puts their V in `values`."""
        model, seating = self._model, self.seating
        for step, sites in reversed(list(enumerate(layers))):
            q = Band(*np.empty((2, len(sites), self._cells, seating.players)))
            # At the last step only the reward matters, and every visit has shown one.
            visits = model.counts.followed if step + 1 < seating.horizon else model.counts.visits
            discount = seating.discount if step + 1 < seating.horizon else 0.0
            back_up(model.counts, model.transitions, visits, sites, step, discount, bonus, self._limits, values, q)
            yield sites, q

    def _no_values(self) -> Band:
        return Band(*np.zeros((2, len(self._model), self.seating.players)))

    def _pairs_of(self, layers: list[Ints]) -> tuple[Ints, Ints]:
        steps = np.repeat(np.arange(len(layers), dtype=np.int32), list(map(len, layers)))
        return steps, self._model.states[np.concatenate(layers)]
