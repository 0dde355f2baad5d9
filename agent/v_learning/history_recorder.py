"""Records, as a learner plays, what its certified policy needs."""

import logging

import numpy as np

from counterplay.agent.pair_tables import with_room
from counterplay.games.errors import InputError
from counterplay.games.types import Arrays, Floats, Ints
from counterplay.solvers.history import History

MAX_MEGABYTES = 8000

log = logging.getLogger(__name__)


class HistoryRecorder:
    """Keeps whole batches until one no longer fits. What it has by then certifies the episodes up to there."""

    def __init__(self, actions: int, megabytes: float) -> None:
        if not 0 < megabytes <= MAX_MEGABYTES:
            raise InputError(f"record_mb is {megabytes:g}; it must be above 0 and at most {MAX_MEGABYTES:,}")
        self._megabytes = megabytes
        self._history = History.empty(actions)
        self._size = 0
        self._is_full = False
        self.episodes = 0
        """How many the record covers."""

    def add(self, steps: list[tuple[int, Ints, Floats, Floats]], episodes: int) -> None:
        """Add a batch. Each of `steps` has its number, the states visited, their weights and the policies held."""
        if self._is_full:
            return
        size = self._size + sum(len(states) for _, states, _, _ in steps)
        most = int(self._megabytes * 1e6) // self._history.entry_bytes
        if size > most:
            self._is_full = True
            log.warning("The certified policy's record is full, and ends at episode %s.", f"{self.episodes:,}")
            return
        if size > len(self._history.state):
            self._history = History._make(with_room(array, min(size, most * 2 // 3 + 1)) for array in self._history)
        self.episodes += episodes
        history = self._history
        for step, states, weights, policy in steps:
            entries = slice(self._size, self._size + len(states))
            history.step[entries], history.state[entries], history.stamp[entries] = step, states, self.episodes
            history.weight[entries], history.policy[entries] = weights, policy
            self._size = entries.stop

    def record(self) -> Arrays:
        return {name: array[: self._size] for name, array in self._history._asdict().items()}

    def snapshot(self) -> Arrays:
        return {f"record_{name}": array for name, array in self.record().items()} | {
            "record_is_full": np.array(self._is_full)
        }

    def restore(self, snapshot: Arrays) -> None:
        self._history = History._make(snapshot[f"record_{name}"] for name in History._fields)
        self._size, self._is_full = len(self._history.state), bool(snapshot["record_is_full"])
        self.episodes = self._history.episodes
