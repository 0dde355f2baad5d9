"""Picks out the episodes that the run keeps."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from counterplay.games.types import Bools, Floats, Ints
from counterplay.server.batch import Played


class Rows(NamedTuple):
    """One row for each step of each kept episode."""

    episode: Ints
    step: Ints
    state: Ints
    moves: Ints
    """[rows, m]"""
    rewards: Floats
    """[rows, m]"""
    ended: Bools

    @classmethod
    def join(cls, parts: Sequence["Rows"]) -> "Rows":
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))

    def take(self, which: Ints | Bools) -> "Rows":
        return Rows._make(np.asarray(column)[which] for column in self)


def sample_stride(episodes: int, limit: int | None) -> int:
    """The least power of two whose multiples are at most `limit` of the first `episodes` episodes."""
    return 1 if limit is None else 1 << (max(episodes - 1, 0) // limit).bit_length()


class Recorder:
    """Keeps every episode whose number is a multiple of the stride. A `limit` of None keeps all."""

    def __init__(self, limit: int | None) -> None:
        self._limit = limit
        self._parts: list[Rows] = []
        self.row_count = 0

    def record(self, first_episode: int, batch: Sequence[Played]) -> None:
        size = len(batch[0].episodes)
        stride = sample_stride(first_episode + size, self._limit)
        wanted = np.arange(-first_episode % stride, size, stride, dtype=np.int32)
        for played in batch:
            places = np.searchsorted(played.episodes, wanted)
            if not len(places):
                break
            rows = Rows(
                wanted.astype(np.int64) + first_episode,
                np.full(len(wanted), played.step, np.int32),
                played.states[places],
                played.moves.T[places],
                played.rewards.T[places].astype(float),
                played.ended[places],
            )
            self._parts.append(rows)
            self.row_count += len(wanted)
            wanted = wanted[~rows.ended]

    def drain(self) -> Rows | None:
        parts, self._parts, self.row_count = self._parts, [], 0
        return Rows.join(parts) if parts else None
