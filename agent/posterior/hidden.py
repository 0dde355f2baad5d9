"""Partially observable games: hidden states, with unknown start, transition and emission kernels."""

import math
from typing import Annotated

import numpy as np
from pydantic import Field

from counterplay.agent.posterior.experience import Experience
from counterplay.agent.posterior.features import check_unrestricted
from counterplay.agent.posterior.layout import Layout, all_legal, grid_cells, read_only
from counterplay.agent.posterior.rewards import CountedRewards
from counterplay.agent.posterior.simplices import Simplices
from counterplay.games.errors import InputError
from counterplay.games.histories import Kernels, Tree, at_step, filter_beliefs
from counterplay.games.model import MAX_SIZE, Game
from counterplay.games.table import END
from counterplay.games.types import Floats, Ints
from counterplay.protocol.messages import Seating


class Hidden(Simplices):
    """Every model unfolds on the game's tree of histories. The likelihood sums log P_f(τ_h) over the prefixes τ_h."""

    def __init__(
        self, seating: Seating, eta: float, states: Annotated[int, Field(ge=1)] | None = None, stationary: bool = False
    ) -> None:
        """There are as many hidden `states` as observations unless given. `stationary` shares the rules among steps."""
        tree = self._tree = _tree_of(seating)
        states = states or tree.observations
        if (size := states * tree.branches * max(tree.size, states * tree.horizon)) > MAX_SIZE:
            raise InputError(f"{states:,} hidden states would take {size:,} entries, and the limit is {MAX_SIZE:,}")
        moves = (1 if stationary else max(1, tree.horizon - 1), states, tree.joint_actions, tree.signals * states)
        emissions = (1 if stationary else tree.horizon, states, tree.observations)
        self._reward_of_cell = read_only(_reward_groups(tree, stationary))
        rewards = CountedRewards(seating, eta, int(self._reward_of_cell.max()) + 1)
        super().__init__(seating, eta, [(states,), moves, emissions], 0.5, rewards)
        self._visits = np.zeros(tree.size)
        inner, last = np.array([tree.step_start[-2], tree.size - tree.step_start[-2]]) * tree.joint_actions
        sizes = np.repeat([tree.signals * tree.observations, 1], [inner, last])
        next_state = np.concatenate([np.arange(tree.observations, tree.size), np.full(last, END)])
        self._layout = Layout(seating, all_legal(seating), sizes, next_state, np.arange(tree.size) < tree.observations)

    def count(self, experience: Experience) -> None:
        check_unrestricted(experience)
        np.add.at(self._visits, experience.states, 1)
        self._rewards.observe(self._reward_of_cell[grid_cells(experience, self.seating)], experience.rewards)

    def likelihood(self, tables: list[Floats]) -> tuple[float, list[Floats]]:
        """The forward-backward algorithm on the tree."""
        tree, kernels = self._tree, self._kernels(tables)
        layers = list(filter_beliefs(kernels, tree.horizon))
        states = len(kernels.start)
        moved, emitted = np.zeros_like(tables[1]), np.zeros_like(tables[2])
        total, ahead = 0.0, None
        for step in reversed(range(tree.horizon)):
            chance, belief = layers[step]
            visits = self._visits[tree.step_start[step] : tree.step_start[step + 1]]
            # A history's last observation is in its own prefix and in each longer one.
            total += (tree.horizon - step) * float(visits @ np.log(chance))
            weight = np.repeat(visits[:, None], states, axis=1)
            if ahead is not None:
                ahead, moves = ahead.reshape(len(belief), -1), at_step(tables[1], step)
                weight += ahead @ moves.reshape(states, -1).T
                at_step(moved, step)[:] += moves * (belief.T @ ahead).reshape(moves.shape)
            by_observation = (-1, tree.observations, states)
            at_step(emitted, step)[:] += (belief * weight).reshape(by_observation).sum(axis=0).T
            scaled = (weight / chance[:, None]).reshape(by_observation)
            ahead = np.einsum("nos,so->ns", scaled, at_step(kernels.emissions, step))
        assert ahead is not None
        return total, [kernels.start * ahead[0], moved, emitted]

    def game(self, tables: list[Floats], rewards: Floats) -> Game:
        tree = self._tree
        first, *later = (layer.chance for layer in filter_beliefs(self._kernels(tables), tree.horizon))
        endings = np.ones((tree.size - tree.step_start[-2]) * tree.joint_actions)
        initial = np.concatenate([first, np.zeros(tree.size - len(first))])
        return self._layout.game(initial, np.concatenate([*later, endings]), rewards[self._reward_of_cell])

    def _kernels(self, tables: list[Floats]) -> Kernels:
        start, moves, emissions = tables
        return Kernels(start, moves.reshape(*moves.shape[:-1], self._tree.signals, len(start)), emissions)


def _tree_of(seating: Seating) -> Tree:
    if seating.observation_count is None:
        raise InputError("it needs a partially observable game, one with emissions; for this one try model=tabular")
    for signals in range(1, seating.state_count + 1):
        tree = Tree(seating.observation_count, math.prod(seating.action_counts), signals, seating.horizon)
        if tree.size == seating.state_count:
            return tree
    raise InputError("the game's histories were unfolded for another horizon; load it from its arrays with this one")


def _reward_groups(tree: Tree, stationary: bool) -> Ints:
    """Which cells share a mean reward. It is r_h(o, a, b) unless it depends on the hidden state, and so on all."""
    cells = np.arange(tree.size * tree.joint_actions)
    if tree.signals > 1:
        return cells
    width = tree.observations * tree.joint_actions
    steps = np.repeat(np.arange(tree.horizon), np.diff(tree.step_start) * tree.joint_actions)
    return cells % width + (0 if stationary else steps * width)
