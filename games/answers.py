"""Asks a user's rules, and reads each form that an answer may take. What fits no form is refused, never guessed at."""

import math
import reprlib
from collections.abc import Hashable, Iterable, Iterator, Sequence
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np

from counterplay.games.budget import Budget, TooLarge
from counterplay.games.build import SUM_TOLERANCE
from counterplay.games.errors import InputError
from counterplay.games.rules import Rules
from counterplay.games.user_code import definition_of, describe_failure

Outcome: TypeAlias = tuple[float, Any, Sequence[float]]
"""A probability above 0, the next state or None, and a reward for each player."""

_NUMBERS = (int, float, Real, np.bool_)
_SHORT = reprlib.Repr()
_SHORT.maxstring = _SHORT.maxother = 200
_SHORT.maxtuple = _SHORT.maxlist = 24
show = _SHORT.repr


class Malformed(Exception):
    """An answer of the rules that means nothing."""


class Answers:
    """The methods of `rules`, each with one checked form of answer."""

    def __init__(self, rules: Rules, players: int, budget: Budget) -> None:
        self._rules, self._players, self._budget = rules, players, budget
        self._no_reward = (0.0,) * players
        self._reward_forms: set[str] = set()

    def starts(self) -> list[tuple[float, Any]]:
        try:
            answer = self._rules.start()
            listed = isinstance(answer, list | Iterator)
            starts = self._budget.collect(answer, "start states") if listed else [(1.0, answer)]
            for item in starts:
                # A whole number is no probability here, or the states [(0, 0), (1, 1)] would pass for such a list.
                if not _is_row(item, 2) or not isinstance(item[0], Real) or isinstance(item[0], Integral):
                    raise Malformed(
                        f"it lists {show(item)}; return one state, which cannot be a list, "
                        "or list each (probability, state), with probabilities such as 0.5 or 1.0"
                    )
                _check_probability(item[0])
                _check_hashable(item[1], "state")
                if item[1] is None:
                    raise Malformed("it gives None, which stands for the end of the game")
            _check_total(sum(probability for probability, _ in starts))
            return [(float(probability), state) for probability, state in starts if probability]
        except Exception as error:
            raise fault(self._rules, "start", error) from error

    def actions(self, state: Any, player: int) -> tuple[Hashable, ...]:
        try:
            answer = self._rules.actions(state, player)
            if not isinstance(answer, (list, tuple)):
                if isinstance(answer, str | bytes) or not isinstance(answer, Iterable):
                    raise Malformed(f"it returned {show(answer)}; return a list of actions, or [] if there are none")
                if isinstance(answer, set | frozenset):
                    answer = sorted(answer, key=repr)  # a set's own order differs from one process to the next
                answer = self._budget.collect(answer, "actions in one state")
            actions = tuple(answer)
            _check_hashable(actions, "action")
            if len(set(actions)) < len(actions):
                raise Malformed(f"it lists an action twice, in {show(actions)}")
            return actions or (None,)
        except Exception as error:
            raise fault(self._rules, "actions", error, f"state {show(state)}, player {player}") from error

    def outcomes(self, state: Any, actions: tuple[Any, ...]) -> list[Outcome]:
        try:
            answer = self._rules.outcomes(state, actions)
            if isinstance(answer, tuple) and len(answer) == 2:
                _check_hashable(answer[0], "state")
                return [(1.0, answer[0], self._rewards(answer[1]))]
            if not isinstance(answer, list):
                if not isinstance(answer, Iterator):
                    raise Malformed(f"it returned {show(answer)}; {_OUTCOME_FORMS}")
                answer = self._budget.collect(answer, "outcomes of one joint action")
            return self._lottery(answer)
        except Exception as error:
            raise fault(self._rules, "outcomes", error, cell(state, actions)) from error

    def terminal(self, state: Any) -> bool:
        try:
            return bool(self._rules.terminal(state))
        except Exception as error:
            raise fault(self._rules, "terminal", error, f"state {show(state)}") from error

    def _lottery(self, listed: list[Any]) -> list[Outcome]:
        if not listed:
            raise Malformed("it gives no outcome; a function that yields anywhere must yield every outcome")
        outcomes, total = [], 0.0
        for item in listed:
            if not _is_row(item, 3):
                raise Malformed(f"it lists {show(item)}; {_OUTCOME_FORMS}")
            probability, successor, reward = item
            if type(probability) is not float or not probability > 0:
                _check_probability(probability)
                if not probability:
                    continue
            _check_hashable(successor, "state")
            outcomes.append((probability, successor, self._rewards(reward)))
            total += probability
        _check_total(total)
        return outcomes

    def _rewards(self, reward: Any) -> Sequence[float]:
        is_single = not isinstance(reward, (tuple, list, np.ndarray))
        if is_single and reward == 0:
            return self._no_reward
        numbers = (reward,) if is_single else tuple(reward)
        try:
            is_finite = all(map(math.isfinite, numbers))
        except (TypeError, OverflowError):
            is_finite = False
        if not is_finite:
            raise Malformed(f"a reward is {show(reward)}; it must be a finite number, or one for each player")
        if self._players > 2 if is_single else len(numbers) != self._players:
            raise Malformed(f"a reward is {show(reward)}; it must have a number for each of {self._players} players")
        if self._players == 2 and (is_single or numbers[0] + numbers[1]):
            self._reward_forms.add("zero-sum" if is_single else "general-sum")
            if len(self._reward_forms) > 1:
                raise Malformed(
                    f"a reward is {show(reward)}, but the game mixes single numbers, which player 1 pays to player 0, "
                    "with pairs that do not add up to 0; write every reward as a pair"
                )
        return (float(reward), -float(reward))[: self._players] if is_single else numbers


def fault(rules: Rules, method: str, error: Exception, place: str = "") -> InputError:
    """The error for a method that raised or gave a wrong answer, with the user's own line and the question asked."""
    if isinstance(error, TooLarge):
        return TooLarge(error.args[0])
    where = f"{method}() failed" + (f" at {place}" if place else "")
    if isinstance(error, Malformed):
        return InputError(f"{where}: {error}{definition_of(getattr(rules, method))}")
    return InputError(f"{where}: {describe_failure(error)}")


def cell(state: Any, actions: tuple[Any, ...]) -> str:
    return f"state {show(state)}, actions {show(actions)}"


_OUTCOME_FORMS = "return (next_state, reward), or yield each (probability, next_state, reward)"


def _is_row(item: Any, length: int) -> bool:
    return isinstance(item, (tuple, list)) and len(item) == length


def _check_hashable(value: Any, kind: str) -> None:
    try:
        hash(value)
    except TypeError as error:
        raise Malformed(
            f"every {kind} must be hashable, and {show(value)} is not; use tuples, frozensets or frozen dataclasses"
        ) from error


def _check_probability(probability: Any) -> None:
    if not (isinstance(probability, _NUMBERS) and float(probability) >= 0):
        raise Malformed(f"a probability is {show(probability)}")


def _check_total(total: float) -> None:
    if not abs(total - 1) <= SUM_TOLERANCE:
        raise Malformed(f"the probabilities add up to {float(total):.10g}, not 1")
