"""Numbers the (step, state) pairs that play meets, for those who do not know the game."""

import numpy as np

from counterplay.games.kernels import inlined, kernel
from counterplay.games.types import Ints

_EMPTY = -1


class PairIndex:
    """A hash table from pairs to rows 0, 1, 2, …, in the order in which they were first added."""

    def __init__(self) -> None:
        self._size = 0
        self._keys: Ints = np.empty(64, np.int64)
        self._slots: Ints = np.full(4 * len(self._keys), _EMPTY, np.int32)

    def __len__(self) -> int:
        return self._size

    @classmethod
    def of(cls, step: Ints, state: Ints) -> "PairIndex":
        """The index whose rows are these distinct pairs, in this order."""
        index = cls()
        index._keys = (step.astype(np.int64) << 32) | state.astype(np.int64)
        index._size = len(state)
        index._grow()
        return index

    @property
    def step(self) -> Ints:
        """The step of each row."""
        return (self._keys[: self._size] >> 32).astype(np.int32)

    @property
    def state(self) -> Ints:
        """The state of each row."""
        return self._keys[: self._size].astype(np.int32)

    def state_of(self, rows: Ints) -> Ints:
        return self._keys[rows].astype(np.int32)

    def find(self, step: int, states: Ints) -> Ints:
        """The row of each state at this step, or -1."""
        rows = np.empty(len(states), np.int32)
        _find(self._slots, self._keys, step, states, rows)
        return rows

    def add(self, step: int, states: Ints) -> Ints:
        """The row of each state at this step. A pair not seen before gets the next free row."""
        rows = np.empty(len(states), np.int32)
        done = 0
        while True:
            done, self._size = _add(self._slots, self._keys, self._size, step, states, rows, done)
            if done == len(states):
                return rows
            self._grow()

    def _grow(self) -> None:
        capacity = max(64, 1 << self._size.bit_length())
        self._keys = np.concatenate([self._keys[: self._size], np.empty(capacity - self._size, np.int64)])
        self._slots = np.full(4 * capacity, _EMPTY, np.int32)
        _rehash(self._slots, self._keys, self._size)


@inlined
def _slot(slots: Ints, keys: Ints, key: int) -> np.uint64:
    """Where `key` is, or would go: Fibonacci hashing with linear probing. Unsigned indices are faster."""
    mask = np.uint64(len(slots) - 1)
    slot = (np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(33) & mask
    while slots[slot] != _EMPTY and keys[np.uint64(slots[slot])] != key:
        slot = (slot + np.uint64(1)) & mask
    return slot


@kernel
def _find(slots: Ints, keys: Ints, step: int, states: Ints, rows: Ints) -> None:
    for episode in range(len(states)):
        rows[episode] = slots[_slot(slots, keys, step << 32 | states[episode])]


@kernel
def _add(slots: Ints, keys: Ints, size: int, step: int, states: Ints, rows: Ints, first: int) -> tuple[int, int]:
    """Stop early if `keys` fills up. Return how many states are done, and the new size."""
    for episode in range(first, len(states)):
        key = step << 32 | states[episode]
        slot = _slot(slots, keys, key)
        if slots[slot] == _EMPTY:
            if size == len(keys):
                return episode, size
            slots[slot], keys[size] = size, key
            size += 1
        rows[episode] = slots[slot]
    return len(states), size


@kernel
def _rehash(slots: Ints, keys: Ints, size: int) -> None:
    for row in range(size):
        slots[_slot(slots, keys, keys[row])] = row
