"""An inspector with fewer inspections than periods tries to catch a single violation.

Source: after Dresher (1962).
"""

from dataclasses import dataclass
from typing import TypeAlias

from counterplay.games.errors import InputError
from counterplay.games.rules import Rules

State: TypeAlias = tuple[int, int]
"""The periods and the inspections that are left."""


@dataclass
class Inspection(Rules):
    """A violation ends the game: the inspector gains `fine` if it is caught, and loses 1 if it is not."""

    periods: int = 5
    inspections: int = 2
    fine: float = 1.0

    players = ("inspector", "operator")

    def __post_init__(self) -> None:
        if self.periods < 1 or self.inspections < 0:
            raise InputError("it needs at least 1 period, and 0 or more inspections")

    def start(self) -> State:
        return self.periods, self.inspections

    def actions(self, state: State, player: int) -> list[str]:
        if player == 1:
            return ["comply", "violate"]
        return ["wait", "inspect"] if state[1] else ["wait"]

    def outcomes(self, state: State, actions: tuple[str, ...]) -> tuple[State | None, float]:
        inspects = actions[0] == "inspect"
        if actions[1] == "violate":
            return None, self.fine if inspects else -1
        return (state[0] - 1, state[1] - inspects), 0

    def terminal(self, state: State) -> bool:
        return state[0] == 0

    def state_name(self, state: State) -> str:
        return f"periods {state[0]}, inspections {state[1]}"


GAME = Inspection
