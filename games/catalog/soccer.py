"""Grid soccer: two players, one ball, simultaneous moves.

Source: after Littman (1994), Markov games as a framework for multi-agent reinforcement learning.
"""

from dataclasses import dataclass
from typing import TypeAlias

from counterplay.games.catalog._grid import MAX_SIDE, MOVES, Square, draw, label, moved
from counterplay.games.errors import InputError
from counterplay.games.rules import Rules

State: TypeAlias = tuple[Square, Square, int]
"""Each player's square, and who has the ball."""
Result: TypeAlias = tuple[State | None, int]


@dataclass
class Soccer(Rules):
    """A carries the ball out on the right to score, and B on the left. The two moves happen in random order."""

    rows: int = 4
    columns: int = 5
    horizon: int | None = 10

    players = ("A", "B")

    def __post_init__(self) -> None:
        if not (2 <= self.rows <= MAX_SIDE and 2 <= self.columns <= MAX_SIDE):
            raise InputError(f"it needs 2 to {MAX_SIDE:,} rows and columns")
        self.goal_rows = ((self.rows - 1) // 2, self.rows // 2)

    def start(self) -> list[tuple[float, State]]:
        row, column = self.rows // 2, (self.columns - 2) // 2
        mirrored = (self.rows - 1 - row, self.columns - 1 - column)
        return [(0.5, ((row, column), mirrored, ball)) for ball in (0, 1)]

    def actions(self, state: State, player: int) -> list[str]:
        return list(MOVES)

    def outcomes(self, state: State, actions: tuple[str, ...]) -> Result | list[tuple[float, State | None, int]]:
        targets = moved(state[0], actions[0]), moved(state[1], actions[1])
        first, second = self._move_in_order(state, targets, (0, 1)), self._move_in_order(state, targets, (1, 0))
        return first if first == second else [(0.5, *first), (0.5, *second)]

    def _move_in_order(self, state: State, targets: tuple[Square, Square], order: tuple[int, int]) -> Result:
        squares, ball = [state[0], state[1]], state[2]
        for mover in order:
            row, column = target = targets[mover]
            if target == squares[1 - mover]:
                ball = 1 - mover
            elif 0 <= row < self.rows and 0 <= column < self.columns:
                squares[mover] = target
            elif mover == ball and row in self.goal_rows and column == (self.columns, -1)[mover]:
                return None, 1 - 2 * mover
        return (squares[0], squares[1], ball), 0

    def state_name(self, state: State) -> str:
        return f"A{label(state[0])} B{label(state[1])} ball {'AB'[state[2]]}"

    def render(self, state: State) -> str:
        marks = {state[0]: "A*" if state[2] == 0 else "A", state[1]: "B*" if state[2] == 1 else "B"}
        return draw(self.rows, self.columns, marks, self.goal_rows)


GAME = Soccer
