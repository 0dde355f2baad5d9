"""The record from which a certified policy is made, and its files."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from counterplay.games.build import SUM_TOLERANCE
from counterplay.games.errors import InputError
from counterplay.games.model import Game
from counterplay.games.storage import read_arrays
from counterplay.games.types import Bools, Floats, Ints


class History(NamedTuple):
    """One player's record: an entry for each batch and each pair that the batch visited, batch by batch."""

    step: Ints
    state: Ints
    stamp: Ints
    """How many episodes were finished when the batch ended."""
    weight: Floats
    """α: the batch's weight in the pair's running mean. It is 1 at a first visit."""
    policy: Floats
    """[·, A]: what the player held during the batch."""

    @classmethod
    def empty(cls, actions: int) -> "History":
        step, state = np.zeros((2, 0), np.int32)
        return cls(step, state, np.zeros(0, np.int64), np.zeros(0), np.zeros((0, actions)))

    @property
    def episodes(self) -> int:
        return int(self.stamp[-1]) if len(self.stamp) else 0

    @property
    def entry_bytes(self) -> int:
        return sum(array.itemsize * math.prod(array.shape[1:]) for array in self)


def read_histories(game: Game, folder: Path) -> list[History]:
    """Every seat's record, cut to the episodes that all of them cover."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    histories = [_read(game, folder / f"record-{seat}.npz", seat) for seat in range(game.players)]
    episodes = min(history.episodes for history in histories)
    if not episodes:
        raise InputError(f"the records in {folder} cover no episode; run again with a larger record_mb")
    ends = [np.searchsorted(history.stamp, episodes, side="right") for history in histories]
    histories = [History._make(array[:end] for array in each) for each, end in zip(histories, ends, strict=True)]
    for seat, history in enumerate(histories):
        if not all(map(np.array_equal, history[:-1], histories[0][:-1])):
            raise InputError(
                f"seats 0 and {seat} in {folder} weighed their visits differently, so they cannot share their draws; "
                "give them the same preset, average_power and drift"
            )
    return histories


def _read(game: Game, path: Path, seat: int) -> History:
    if not path.exists():
        raise InputError(f"there is no {path}; every seat must record, as with --agent v-learning:certify=true")
    arrays = read_arrays(path)
    if str(arrays.pop("fingerprint", "")) != game.fingerprint:
        raise InputError(f"{path} was not recorded in {game.name} with this horizon and discount")
    expected, entries = History.empty(game.action_counts[seat]), np.size(arrays.get("state", 0))
    for name, empty in expected._asdict().items():
        shape = (entries, *empty.shape[1:])
        if name not in arrays or arrays[name].dtype != empty.dtype or arrays[name].shape != shape:
            raise InputError(f"{path} needs an array {name} of type {empty.dtype} and shape {list(shape)}")
    history = History._make(arrays[name] for name in History._fields)
    _check(game, history, seat, path)
    return history


def _check(game: Game, history: History, seat: int, path: Path) -> None:
    def require(holds: Bools, what: str) -> None:
        if not holds.all():
            raise InputError(f"{path} is damaged: entry {np.argmin(holds):,} has {what}")

    pairs = game.pairs
    require((history.state >= 0) & (history.state < game.state_count), "a state that the game does not have")
    listed, reachable = (each.step.astype(np.int64) * game.state_count + each.state for each in (history, pairs))
    require(np.isin(listed, reachable), "a step and state that play cannot reach")
    require(np.diff(history.stamp, prepend=1) >= 0, "a stamp out of order")
    require((history.weight > 0) & (history.weight <= 1), "a weight outside (0, 1]")
    possible = np.where(game.legal[seat][history.state], history.policy >= 0, history.policy == 0).all(axis=1)
    require(possible & (np.abs(history.policy.sum(axis=1) - 1) <= SUM_TOLERANCE), "no distribution over legal actions")
