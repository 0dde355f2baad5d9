"""A pursuer who may move diagonally tries to land on an evader's square before time runs out.

Source: a simultaneous-move form of the traditional cops and robbers, on a grid.
"""

from dataclasses import dataclass
from typing import TypeAlias

from counterplay.games.catalog._grid import DIAGONALS, MAX_SIDE, MOVES, Square, draw, label, moved, moves_within
from counterplay.games.errors import InputError
from counterplay.games.rules import Rules

State: TypeAlias = tuple[Square, Square]


@dataclass
class PursuitEvasion(Rules):
    """They start in opposite corners. A capture pays the pursuer 1, so the value is the chance of one.

    Only sharing a square after both have moved counts: the two may slip past each other.
    """

    rows: int = 4
    columns: int = 4
    horizon: int | None = 8

    players = ("pursuer", "evader")

    def __post_init__(self) -> None:
        if not (1 <= self.rows <= MAX_SIDE and 1 <= self.columns <= MAX_SIDE) or self.rows == self.columns == 1:
            raise InputError(f"it needs 1 to {MAX_SIDE:,} rows and columns, and at least 2 squares")

    def start(self) -> State:
        return (0, 0), (self.rows - 1, self.columns - 1)

    def actions(self, state: State, player: int) -> list[str]:
        return moves_within(state[player], self.rows, self.columns, MOVES if player else MOVES | DIAGONALS)

    def outcomes(self, state: State, actions: tuple[str, ...]) -> tuple[State | None, int]:
        pursuer, evader = map(moved, state, actions)
        return (None, 1) if pursuer == evader else ((pursuer, evader), 0)

    def state_name(self, state: State) -> str:
        return f"P{label(state[0])} E{label(state[1])}"

    def render(self, state: State) -> str:
        return draw(self.rows, self.columns, {state[0]: "P", state[1]: "E"})


GAME = PursuitEvasion
