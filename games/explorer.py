"""Walks breadth first through the states that rules can reach, and writes down every outcome."""

import itertools
import math
from array import array
from collections.abc import Hashable
from numbers import Real
from typing import Any

import numpy as np

from counterplay.games.answers import Answers, Malformed, cell, fault
from counterplay.games.budget import Budget
from counterplay.games.build import Outcomes
from counterplay.games.rules import Rules, defines
from counterplay.games.table import END
from counterplay.games.types import Bools, Floats

REPEATED_CELLS = 16
"""How many joint actions of a sampled state are asked twice, to catch rules that draw at random."""


class Menus:
    """One player's legal actions in each state. Few distinct lists occur, so each is stored once.

    Actions that are numbers are in ascending order; the others follow as they first appeared, and the no-op is last.
    """

    def __init__(self) -> None:
        self._order: dict[Hashable, tuple[int, Any]] = {None: (2, 0)}
        self._numbers: dict[tuple[Hashable, ...], int] = {}
        self._menus: list[tuple[Hashable, ...]] = []
        self._of_state = array("i")

    def __getitem__(self, state: int) -> tuple[Hashable, ...]:
        return self._menus[self._of_state[state]]

    def append(self, actions: tuple[Hashable, ...]) -> None:
        if actions not in self._numbers:
            for action in actions:
                self._order.setdefault(action, (0, action) if isinstance(action, Real) else (1, len(self._order)))
            self._numbers[actions] = len(self._menus)
            self._menus.append(tuple(sorted(actions, key=self._order.__getitem__)))
        self._of_state.append(self._numbers[actions])

    def actions(self) -> list[Hashable]:
        """Every action that is legal somewhere, in order."""
        return sorted(set().union(*self._menus), key=self._order.__getitem__)

    def legal(self) -> Bools:
        """[S, A]"""
        column = {action: place for place, action in enumerate(self.actions())}
        masks = np.zeros((len(self._menus), len(column)), np.bool_)
        for mask, menu in zip(masks, self._menus, strict=True):
            mask[[column[action] for action in menu]] = True
        return masks.take(self._of_state, axis=0)


class Explorer:
    """After `explore`, holds the states in the order found, each player's actions, and the outcomes."""

    def __init__(self, rules: Rules, players: int, budget: Budget) -> None:
        self.states: list[Any] = []
        self.menus = [Menus() for _ in range(players)]
        self.cut_short = False
        """Whether states lie beyond the depth explored. Outcomes that lead to them are listed as ends."""
        self._rules, self._budget, self._answers = rules, budget, Answers(rules, players, budget)
        self._has_terminals = defines(rules, "terminal")
        self._numbers: dict[Any, int] = {None: END}
        self._over_at_start: set[int] = set()
        self._starts: list[float] = []
        self._sizes, self._next_state = array("i"), array("i")
        self._probability, self._reward = array("d"), array("d")

    def explore(self, steps: int) -> None:
        """List the states in which one of the first `steps` steps can be played."""
        self._add_starts()
        done = 0
        for step in range(steps):
            layer = range(done, len(self.states))
            if not layer:
                break
            for number in layer:
                self._expand(number, is_last=step + 1 == steps)
            done = layer.stop

    def initial(self) -> Floats:
        return np.pad(self._starts, (0, len(self.states) - len(self._starts)))

    def outcomes(self) -> Outcomes:
        reward = np.asarray(self._reward).reshape(-1, len(self.menus))
        sizes, next_state, probability = map(np.asarray, (self._sizes, self._next_state, self._probability))
        return Outcomes(sizes, next_state, probability, reward, by_outcome=True)

    def _add_starts(self) -> None:
        chances: dict[Any, float] = {}
        for probability, state in self._answers.starts():
            chances[state] = chances.get(state, 0.0) + probability
        self._starts = list(chances.values())
        for state in chances:
            if self._answers.terminal(state):
                self._over_at_start.add(self._add(state, [(None,)] * len(self.menus)))
                self._numbers[state] = END
            else:
                self._add(state, self._offered(state))

    def _offered(self, state: Any) -> list[tuple[Hashable, ...]]:
        return [self._answers.actions(state, player) for player in range(len(self.menus))]

    def _add(self, state: Any, offered: list[tuple[Hashable, ...]]) -> int:
        # Counting a state's joint actions when it is found, not when its turn comes, refuses a huge game early.
        self._budget.expect(math.prod(map(len, offered)))
        for menus, actions in zip(self.menus, offered, strict=True):
            menus.append(actions)
        number = self._numbers[state] = len(self.states)
        self.states.append(state)
        return number

    def _discover(self, state: Any, is_last: bool) -> int:
        if self._has_terminals and self._answers.terminal(state):
            return END
        if is_last:
            self.cut_short = True
            return END
        return self._add(state, self._offered(state))

    def _expand(self, number: int, is_last: bool) -> None:
        state, budget = self.states[number], self._budget
        ask = self._end_at_once if number in self._over_at_start else self._answers.outcomes
        repeats = REPEATED_CELLS if number & (number - 1) == 0 else 0  # states 0, 1, 2, 4, 8, …
        find, add_next = self._numbers.get, self._next_state.append
        add_probability, add_reward = self._probability.append, self._reward.extend
        for place, actions in enumerate(itertools.product(*[menus[number] for menus in self.menus])):
            outcomes = ask(state, actions)
            if place < repeats and ask(state, actions) != outcomes:
                raise fault(self._rules, "outcomes", Malformed(_UNREPEATABLE), cell(state, actions))
            budget.expect(len(outcomes) - 1)
            self._sizes.append(len(outcomes))
            for probability, successor, rewards in outcomes:
                found = find(successor)
                add_next(self._discover(successor, is_last) if found is None else found)
                add_probability(probability)
                add_reward(rewards)
        budget.listed = len(self._next_state)

    def _end_at_once(self, state: Any, actions: tuple[Any, ...]) -> list[Any]:
        return [(1.0, None, (0.0,) * len(actions))]


_UNREPEATABLE = (
    "asked twice, it gave two answers; yield each outcome with its probability in place of drawing one, "
    "and use states that compare by value"
)
