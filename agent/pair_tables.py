"""A learner's arrays, with one row for each (step, state) pair that it has met."""

from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from counterplay.games.pair_index import PairIndex
from counterplay.games.policy import Policy
from counterplay.games.types import Arrays, Floats, Ints

Tables = TypeVar("Tables", bound=NamedTuple)


class PairTables(Generic[Tables]):
    """`arrays` is a named tuple for kernels. Rows start as zeros, and those past `len(self)` are spare."""

    def __init__(self, empty: Tables) -> None:
        """`empty` has arrays of no rows, which give the types and the other axes."""
        self.index = PairIndex()
        self.arrays = empty

    def __len__(self) -> int:
        return len(self.index)

    def add(self, step: int, states: Ints) -> tuple[Ints, Ints]:
        """The row of each state, and the places in `states` at which each new pair first comes."""
        known = len(self.index)
        rows = self.index.add(step, states)
        if len(self.index) == known:
            return rows, rows[:0]
        if len(self.index) > len(self.arrays[0]):
            self.arrays = self.arrays._make(with_room(array, len(self.index)) for array in self.arrays)
        new = np.flatnonzero(rows >= known)
        return rows, new[np.unique(rows[new], return_index=True)[1]]

    def as_policy(self, probabilities: Floats) -> Policy:
        """A copy of the rows in use."""
        return Policy(self.index.step, self.index.state, probabilities[: len(self)].copy())

    def snapshot(self) -> Arrays:
        used = {name: array[: len(self)] for name, array in self.arrays._asdict().items()}
        return used | {"step": self.index.step, "state": self.index.state}

    def restore(self, snapshot: Arrays) -> None:
        self.index = PairIndex.of(snapshot["step"], snapshot["state"])
        self.arrays = self.arrays._make(snapshot[name] for name in self.arrays._fields)


def with_room(array: NDArray[Any], rows: int) -> NDArray[Any]:
    """A copy with room for half as many again as `rows`. The new rows are zeros."""
    larger = np.zeros((rows + rows // 2, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger
