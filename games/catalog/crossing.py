"""Two walkers on a grid must cross each other's path to reach their goals, and collisions hurt. General-sum.

Source: after the grid games of Hu and Wellman (2003).
"""

from dataclasses import dataclass
from typing import TypeAlias

from counterplay.games.catalog._grid import MAX_SIDE, Square, draw, label, moved, moves_within
from counterplay.games.errors import InputError
from counterplay.games.rules import Rules

State: TypeAlias = tuple[Square, Square]


@dataclass
class Crossing(Rules):
    """A and B start in the bottom corners, and each heads for the opposite top corner.

    Arriving pays 1 and ends the game for both, so the slower walker gets nothing. Walkers who aim at the same square,
    or at each other's, stay where they are and pay `collision`.
    """

    size: int = 3
    collision: float = 0.5
    horizon: int | None = 6

    players = ("A", "B")

    def __post_init__(self) -> None:
        if not 2 <= self.size <= MAX_SIDE:
            raise InputError(f"the size must lie between 2 and {MAX_SIDE:,}")
        self.goals = ((0, self.size - 1), (0, 0))

    def start(self) -> State:
        return (self.size - 1, 0), (self.size - 1, self.size - 1)

    def actions(self, state: State, player: int) -> list[str]:
        return moves_within(state[player], self.size, self.size)

    def outcomes(self, state: State, actions: tuple[str, ...]) -> tuple[State | None, list[float]]:
        a, b = map(moved, state, actions)
        if a == b or (b, a) == state:
            return state, [-self.collision, -self.collision]
        arrived = [float(a == self.goals[0]), float(b == self.goals[1])]
        return None if any(arrived) else (a, b), arrived

    def state_name(self, state: State) -> str:
        return f"A{label(state[0])} B{label(state[1])}"

    def render(self, state: State) -> str:
        return draw(self.size, self.size, {self.goals[0]: "a", self.goals[1]: "b", state[0]: "A", state[1]: "B"})


GAME = Crossing
