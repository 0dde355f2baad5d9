"""What the games on a grid share: squares, moves and a picture."""

from collections.abc import Container, Iterable, Mapping
from typing import TypeAlias

Square: TypeAlias = tuple[int, int]
"""A row and a column, from the top left."""

MAX_SIDE = 1000
"""A short horizon keeps the states of any grid few, but the grid must still be drawn."""

MOVES = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1), "stay": (0, 0)}
DIAGONALS = {"up-left": (-1, -1), "up-right": (-1, 1), "down-left": (1, -1), "down-right": (1, 1)}
_STEPS = MOVES | DIAGONALS


def moved(square: Square, move: str) -> Square:
    down, right = _STEPS[move]
    return square[0] + down, square[1] + right


def moves_within(square: Square, rows: int, columns: int, moves: Iterable[str] = MOVES) -> list[str]:
    """Those of `moves` that keep a piece on the grid."""
    targets = {move: moved(square, move) for move in moves}
    return [move for move, (row, column) in targets.items() if 0 <= row < rows and 0 <= column < columns]


def label(square: Square) -> str:
    return f"({square[0]},{square[1]})"


def draw(rows: int, columns: int, marks: Mapping[Square, str], open_rows: Container[int] = ()) -> str:
    """The grid in a frame, which has gaps at both ends of `open_rows`. A mark has one or two characters."""
    edge = "+" + "---" * columns + "+"
    lines = [edge]
    for row in range(rows):
        side = " " if row in open_rows else "|"
        lines.append(side + "".join(f" {marks.get((row, column), '.'):2}" for column in range(columns)) + side)
    return "\n".join([*lines, edge])
