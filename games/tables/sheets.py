"""The cells of a table as text, with the places by which messages name them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from counterplay.games.build import EntryError
from counterplay.games.errors import InputError
from counterplay.games.tables.names import unescape
from counterplay.games.tables.numbers import read_numbers
from counterplay.games.types import Floats, Ints

_MAX_ROWS_NAMED = 6


@dataclass(frozen=True)
class Sheet:
    """The R rows of a table that are not empty."""

    cells: NDArray[Any]
    """[R, W] strings, with no spaces around them."""
    row_numbers: Ints
    """[R]: as a spreadsheet numbers them, from 1."""
    decimal_mark: str
    """The usual one for this kind of file."""

    def __len__(self) -> int:
        return len(self.cells)

    def below(self, row: int) -> "Sheet":
        return replace(self, cells=self.cells[row + 1 :], row_numbers=self.row_numbers[row + 1 :])

    def filled(self, row: int) -> list[str]:
        return [unescape(text) for text in self.cells[row].tolist() if text]

    def error(self, problem: object, row: int, column: int | None = None) -> InputError:
        place = "" if column is None else f", column {_letters(column)}"
        return InputError(f"row {self.row_numbers[row]}{place}: {problem}")

    def error_in_rows(self, problem: object, rows: Ints) -> InputError:
        listed = ", ".join(map(str, self.row_numbers[rows[:_MAX_ROWS_NAMED]]))
        return InputError(f"row{'s' * (len(rows) > 1)} {listed}{', …' * (len(rows) > _MAX_ROWS_NAMED)}: {problem}")

    def numbers(self, columns: Sequence[int], blanks: Sequence[str] | None = None) -> Floats:
        """[R, len(columns)]. `blanks` says what an empty cell of each column stands for."""
        texts: list[str] = []
        for column, blank in zip(columns, blanks or [""] * len(columns), strict=True):
            texts += [text or blank for text in self.cells[:, column].tolist()]
        try:
            return read_numbers(texts, self.decimal_mark).reshape(len(columns), len(self)).T
        except EntryError as error:
            at, row = divmod(error.index, len(self))
            raise self.error(error, row, columns[at]) from error

    def indices(self, column: int, index_of: Callable[[str], int]) -> Ints:
        """[R]: `index_of` each cell of a column. It is called once for each distinct text, from the top down."""
        texts = self.cells[:, column].tolist()
        found = dict.fromkeys(texts, 0)
        for text in found:
            try:
                found[text] = index_of(unescape(text))
            except InputError as error:
                raise self.error(error, texts.index(text), column) from error
        return np.fromiter(map(found.__getitem__, texts), np.int64, len(texts))


def _letters(column: int) -> str:
    more, last = divmod(column, 26)
    return (_letters(more - 1) if more else "") + chr(ord("A") + last)
