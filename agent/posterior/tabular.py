"""The default class: every cell has transitions and rewards of its own, with sparse Dirichlet posteriors.

It knows only the states that play has met. Whatever a cell has not yet shown is one extra outcome: a move *beyond*
them, which earns the best return for the favoured player. So p⁰ is optimistic and q⁰ pessimistic.
"""

from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from counterplay.agent.posterior.counts import Counts, Dirichlets
from counterplay.agent.posterior.experience import UNSEEN, Experience, first_players_bounds
from counterplay.agent.posterior.layout import Layout
from counterplay.agent.posterior.models import Model, ModelClass
from counterplay.agent.posterior.rewards import EXTRA, CountedRewards
from counterplay.games.model import Game
from counterplay.games.pair_index import PairIndex
from counterplay.games.policy import Policy
from counterplay.games.types import Arrays, Floats, Ints
from counterplay.protocol.messages import Seating

BEYOND = 2
"""The model's first two states lie beyond the known ones. Extra outcomes lead to state 0, and that to 1 for good."""


class Shape(NamedTuple):
    """The posterior as it stands between two batches."""

    layout: Layout
    starts: Dirichlets
    successors: Dirichlets


class Tabular(ModelClass):
    def __init__(self, seating: Seating, eta: float, extra: Annotated[float, Field(gt=0)] = EXTRA) -> None:
        """`extra` is the prior's mass on the extra outcome."""
        super().__init__(seating, eta)
        self._extra = extra
        self._index = PairIndex()
        self._legal_0, self._legal_1 = (np.tile(np.arange(n) == 0, (BEYOND, 1)) for n in seating.action_counts)
        self._cell_start = np.arange(BEYOND + 1)
        self._starts, self._successors = Counts(), Counts()
        self._rewards = CountedRewards(seating, eta, BEYOND, extra)
        bounds = first_players_bounds(seating)
        self._rewards_beyond = (
            _rewards_that_earn(bounds.return_high, seating.discount),
            -_rewards_that_earn(-bounds.return_low, seating.discount),
        )
        self._shape = self._shaped()

    def observe(self, experience: Experience) -> None:
        states = self._meet(experience)
        first, second = (
            (legal & (np.arange(legal.shape[1]) < moves[:, None])).sum(axis=1)
            for legal, moves in zip(experience.legal, experience.moves, strict=True)
        )
        cells = self._cell_start[states] + first * experience.legal[1].sum(axis=1) + second
        starts = states[experience.steps == 0]
        successors = experience.next_states.copy()
        successors[successors >= 0] = states[len(starts) :]
        shown = successors != UNSEEN
        self._starts.add(np.zeros_like(starts), starts)
        self._successors.add(cells[shown], successors[shown])
        self._rewards.cell_count = int(self._cell_start[-1])
        self._rewards.observe(cells, experience.rewards)
        self._shape = self._shaped()

    def draw(self, position: Floats, favoured: int, rng: np.random.Generator) -> Model:
        starts, successors = self._shape.starts.draw(rng), self._shape.successors.draw(rng)
        return Model(self._game(starts, successors, self._rewards.means(favoured, rng), favoured), position)

    def estimate(self, favoured: int) -> Game:
        starts, successors = self._shape.starts.mean(), self._shape.successors.mean()
        return self._game(starts, successors, self._rewards.means(favoured, None), favoured)

    def policy(self, game: Game, strategy: Floats) -> Policy:
        known = game.pairs.state >= BEYOND
        states = self._index.state[game.pairs.state[known] - BEYOND] % self.seating.state_count
        return Policy(game.pairs.step[known], states, strategy[known])

    def snapshot(self) -> Arrays:
        return super().snapshot() | {"known": self._index.state}

    def restore(self, snapshot: Arrays) -> None:
        known = snapshot.pop("known")
        super().restore(snapshot)
        self._index = PairIndex.of(np.zeros_like(known), known)
        self._shape = self._shaped()

    def _meet(self, experience: Experience) -> Ints:
        """The model's state for each step played. Steps share their states, unless the rules vary by step."""
        keys = experience.states + experience.steps * self.seating.state_count * self.seating.by_step
        states = self._index.add(0, keys.astype(np.int32)) + BEYOND
        new = np.flatnonzero(states >= len(self._legal_0))
        if len(new):
            new = new[np.unique(states[new], return_index=True)[1]]
            first, second = (legal[new] for legal in experience.legal)
            self._legal_0, self._legal_1 = np.vstack([self._legal_0, first]), np.vstack([self._legal_1, second])
            cells = first.sum(axis=1) * second.sum(axis=1)
            self._cell_start = np.append(self._cell_start, self._cell_start[-1] + cells.cumsum())
        return states

    def _shaped(self) -> Shape:
        starts = self._starts.posterior(1, self._extra, self.eta)
        successors = self._successors.posterior(int(self._cell_start[-1]), self._extra, self.eta)
        next_state = successors.value.astype(np.int32)
        next_state[:BEYOND] = 1
        may_start = np.isin(np.arange(len(self._legal_0)), starts.value)
        layout = Layout(self.seating, (self._legal_0, self._legal_1), np.diff(successors.start), next_state, may_start)
        return Shape(layout, starts, successors)

    def _game(self, starts: Floats, successors: Floats, rewards: Floats, favoured: int) -> Game:
        initial = np.bincount(self._shape.starts.value.astype(np.int64), starts, len(self._legal_0))
        rewards[:BEYOND] = self._rewards_beyond[favoured]
        return self._shape.layout.game(np.asarray(initial, np.float64), successors, rewards)


def _rewards_that_earn(returns: Floats, discount: float) -> Floats:
    """A first reward, and one for each later step, that earn at least `returns[h]` from any step h."""
    by_steps_left = returns[-2::-1]
    later_weight = np.cumsum(discount ** np.arange(len(by_steps_left))) - 1
    later = (by_steps_left[-1] - by_steps_left[0]) / later_weight[-1] if later_weight[-1] else 0.0
    return np.array([(by_steps_left - later * later_weight).max(), later])
