"""Scripted bots: a plain function from a view to an action, or a batched one."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from counterplay.agent.interface import Agent
from counterplay.games.errors import RunError
from counterplay.games.types import Arrays, Bools, Ints
from counterplay.protocol.messages import Pace, Seating, View

Function = TypeVar("Function", bound=Callable[..., Any])


class BotView(NamedTuple):
    """What a plain bot is shown: one position. It answers with an action's number or name."""

    seat: int
    step: int
    state: int
    state_name: str
    board: str
    legal: list[int]
    legal_names: list[str]
    rng: np.random.Generator


class BatchedBotView(NamedTuple):
    """What a batched bot is shown: n episodes at one step. It answers with n action numbers."""

    seat: int
    step: int
    states: Ints
    """[n]"""
    legal: Bools
    """[n, A]"""
    rng: np.random.Generator


def batched(function: Function) -> Function:
    """Mark a bot as one that takes a `BatchedBotView`."""
    function.is_batched = True  # type: ignore[attr-defined]
    return function


class BatchedBot(Agent):
    pace = Pace()

    def __init__(self, seating: Seating, rng: np.random.Generator, function: Callable[[Any], Any]) -> None:
        super().__init__(seating, rng)
        self._function = function

    def act(self, view: View) -> ArrayLike:
        actions: ArrayLike = self._function(
            BatchedBotView(self.seating.seat, view.step, view.states, view.legal, self.rng)
        )
        return actions

    def snapshot(self) -> Arrays:
        return {}

    def restore(self, snapshot: Arrays) -> None:
        """A bot has no state but `rng`."""


class PlainBot(BatchedBot):
    sees_text = True

    def act(self, view: View) -> list[int]:
        assert view.state_names and view.boards
        rows = zip(view.states.tolist(), view.state_names, view.boards, view.legal.tolist(), strict=True)
        return [self._choose(view.step, *row) for row in rows]

    def _choose(self, step: int, state: int, state_name: str, board: str, mask: list[bool]) -> int:
        names = self.seating.action_names[self.seating.seat]
        legal = {number: names[number] for number, is_legal in enumerate(mask) if is_legal}
        view = BotView(self.seating.seat, step, state, state_name, board, list(legal), list(legal.values()), self.rng)
        answer = self._function(view)
        if isinstance(answer, str) and answer in legal.values():
            return next(number for number, name in legal.items() if name == answer)
        if isinstance(answer, int | np.integer) and answer in legal:
            return operator.index(answer)
        choices = ", ".join(f"{number} ({name})" for number, name in legal.items())
        raise RunError(f"the bot answered {answer!r} in state {state_name}; the legal actions are {choices}")


def bot_recipe(function: Callable[..., Any], options: dict[str, Any]) -> tuple[type[Agent], dict[str, Any]]:
    """The agent class that runs `function`, and that class's options."""
    kind = BatchedBot if getattr(function, "is_batched", False) else PlainBot
    return kind, {"function": partial(function, **options)}
