"""The tree of public histories of a partially observable game, and the beliefs that a model gives along it.

A history is the first observation and then, for each step played, the joint action, the *signal* and the next
observation. The signal tells apart the rewards that the joint action can pay, since a player sees its reward.
Histories are numbered by length, and then like the entries of a C array, so the sizes alone fix the numbers.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from counterplay.games.types import Floats, Ints


@dataclass(frozen=True)
class Tree:
    observations: int
    joint_actions: int
    signals: int
    horizon: int

    @property
    def branches(self) -> int:
        return self.joint_actions * self.signals * self.observations

    @property
    def size(self) -> int:
        if self.branches == 1:
            return self.horizon
        return int(self.observations * (self.branches**self.horizon - 1) // (self.branches - 1))

    @cached_property
    def step_start(self) -> Ints:
        """[H + 1]: the number of the first history of each step. Its children follow one another from the next on."""
        return np.cumsum([0, *(self.observations * self.branches**step for step in range(self.horizon))])


class Kernels(NamedTuple):
    """A model with S hidden states. The step axes, T, have length 1 if the rules do not vary by step."""

    start: Floats
    """[S]"""
    moves: Floats
    """[T, S, joint action, signal, S]. What is missing from 1 is the chance that the episode ends."""
    emissions: Floats
    """[T, S, O]"""


class Layer(NamedTuple):
    """The N histories of one step."""

    chance: Floats
    """[N]: of the history's last signal and observation, given all that came before."""
    belief: Floats
    """[N, S]. It is 0 for a history that cannot occur."""


def at_step(kernel: Floats, step: int) -> Floats:
    chosen: Floats = kernel[step if len(kernel) > 1 else 0]
    return chosen


def filter_beliefs(kernels: Kernels, horizon: int) -> Iterator[Layer]:
    """The forward pass, over every history at once."""
    states = len(kernels.start)
    predicted = kernels.start[None]
    for step in range(horizon):
        joint = (predicted[:, None, :] * at_step(kernels.emissions, step).T).reshape(-1, states)
        chance = joint @ np.ones(states)
        belief = joint / np.where(chance, chance, 1)[:, None]
        yield Layer(chance, belief)
        if step + 1 < horizon:
            predicted = (belief @ at_step(kernels.moves, step).reshape(states, -1)).reshape(-1, states)


class HistoryNames(Sequence[str]):
    """Names such as `o0 (left, stay) o2`, made when asked for."""

    def __init__(self, tree: Tree, observations: Sequence[str], actions: Sequence[Sequence[str]], paid: Floats) -> None:
        """`paid` is [T, joint action, signal, m]."""
        self._tree, self._observations, self._actions, self._paid = tree, observations, actions, paid

    def __len__(self) -> int:
        return self._tree.size

    def __getitem__(self, history: Any) -> Any:
        if isinstance(history, slice):
            return [self[each] for each in range(len(self))[history]]
        tree, history = self._tree, range(len(self))[history]
        length = int(np.searchsorted(tree.step_start, history, side="right")) - 1
        place, words = history - int(tree.step_start[length]), []
        for step in reversed(range(length)):
            place, branch = divmod(place, tree.branches)
            joint, signal, seen = np.unravel_index(branch, (tree.joint_actions, tree.signals, tree.observations))
            words += [self._observations[int(seen)], self._move(step, int(joint), int(signal))]
        return " ".join([self._observations[place], *reversed(words)])

    def _move(self, step: int, joint: int, signal: int) -> str:
        actions = np.unravel_index(joint, [len(names) for names in self._actions])
        move = ", ".join(names[int(action)] for names, action in zip(self._actions, actions, strict=True))
        if self._tree.signals == 1:
            return f"({move})"
        rewards = at_step(self._paid, step)[joint, signal]
        if math.isnan(rewards[0]):
            return f"({move}; unused signal {signal})"
        return f"({move}; paid {', '.join(repr(float(reward)).removesuffix('.0') for reward in rewards)})"
