"""Grid soccer: two players, one ball, simultaneous moves.

Source: after Littman (1994), Markov games as a framework for multi-agent reinforcement learning.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

from counterplay.games.errors import InputError
from counterplay.games.rules import Rules

Square: TypeAlias = tuple[int, int]
State: TypeAlias = tuple[Square, Square, int]
"""Each player's (row, column), and who has the ball."""

MOVES = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1), "stay": (0, 0)}


@dataclass
class Soccer(Rules):
    """A carries the ball out on the right to score, and B on the left. The two moves happen in random order."""

    rows: int = 4
    columns: int = 5
    horizon: int | None = 10

    players = ("A", "B")

    def __post_init__(self) -> None:
        if self.rows < 2 or self.columns < 2:
            raise InputError("soccer needs at least 2 rows and 2 columns")
        self.goal_rows = ((self.rows - 1) // 2, self.rows // 2)

    def start(self) -> list[tuple[float, State]]:
        row, column = self.rows // 2, (self.columns - 2) // 2
        mirrored = (self.rows - 1 - row, self.columns - 1 - column)
        return [(0.5, ((row, column), mirrored, ball)) for ball in (0, 1)]

    def actions(self, state: State, player: int) -> list[str]:
        return list(MOVES)

    def outcomes(self, state: State, actions: tuple[str, ...]) -> Iterator[tuple[float, State | None, int]]:
        first, second = (
            self._move_in_order(state, actions, (0, 1)),
            self._move_in_order(state, actions, (1, 0)),
        )
        if first == second:
            yield 1.0, *first
        else:
            yield 0.5, *first
            yield 0.5, *second

    def _move_in_order(
        self, state: State, actions: tuple[str, ...], order: tuple[int, int]
    ) -> tuple[State | None, int]:
        squares, ball = [state[0], state[1]], state[2]
        for mover in order:
            down, right = MOVES[actions[mover]]
            row, column = squares[mover][0] + down, squares[mover][1] + right
            if mover == ball and row in self.goal_rows and column == (self.columns, -1)[mover]:
                return None, 1 - 2 * mover
            if (row, column) == squares[1 - mover]:
                ball = 1 - mover
            elif 0 <= row < self.rows and 0 <= column < self.columns:
                squares[mover] = (row, column)
        return (squares[0], squares[1], ball), 0

    def name(self, state: State) -> str:
        (a_row, a_column), (b_row, b_column), ball = state
        return f"A({a_row},{a_column}) B({b_row},{b_column}) ball {'AB'[ball]}"

    def render(self, state: State) -> str:
        marks = {state[0]: "A*" if state[2] == 0 else "A ", state[1]: "B*" if state[2] == 1 else "B "}
        edge = "+" + "---" * self.columns + "+"
        lines = [edge]
        for row in range(self.rows):
            side = " " if row in self.goal_rows else "|"
            lines.append(side + "".join(" " + marks.get((row, at), ". ") for at in range(self.columns)) + side)
        return "\n".join([*lines, edge])


GAME = Soccer
