"""What passes between the server and a seat, whichever way it travels."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from counterplay.games.types import Bools, Floats, Ints

MAX_BATCH = 65_536


class Pace(NamedTuple):
    """How many episodes an agent will play between two chances to learn. The slowest seat sets the batch."""

    largest: int = MAX_BATCH
    share: float | None = None
    """If set, a batch after n episodes holds at most share · n."""
    root: float | None = None
    """If set, a batch after n episodes holds at most root · √n."""
    doubles_after: int | None = None
    """If set, `root` counts twice from this many episodes on."""

    def batch(self, played: int) -> int:
        by_share = self.largest if self.share is None else self.share * played
        by_root = self.largest if self.root is None else self.root * math.sqrt(played)
        if self.doubles_after and played >= self.doubles_after:
            by_root *= 2
        return max(1, int(min(self.largest, by_share, by_root)))


class Request(NamedTuple):
    """What a player asks for when it takes a seat."""

    name: str
    pace: Pace = Pace()
    sees_others: bool = False
    sees_text: bool = False
    episodes: int | None = None
    """Leave after this many."""


class Bounds(NamedTuple):
    """What one seat can earn."""

    return_low: Floats
    """[H + 1]: the least return still to come from each step."""
    return_high: Floats
    reward_low: float
    """The least reward of a single step."""
    reward_high: float


@dataclass(frozen=True, eq=False)
class Seating:
    """All that a player is told about the game."""

    game: str
    seats: tuple[int, ...]
    """One seat, or every seat for a centralized learner."""
    player_names: tuple[str, ...]
    action_names: tuple[tuple[str, ...], ...]
    state_count: int
    horizon: int
    discount: float
    by_step: bool
    zero_sum: bool
    bounds: tuple[Bounds, ...]
    """For each of `seats`."""
    observation_count: int | None = None

    @property
    def seat(self) -> int:
        return self.seats[0]

    @property
    def players(self) -> int:
        return len(self.action_names)

    @property
    def action_counts(self) -> tuple[int, ...]:
        return tuple(map(len, self.action_names))

    @property
    def action_count(self) -> int:
        return len(self.action_names[self.seat])


class View(NamedTuple):
    """The n live episodes of a batch, all at one step. Ended ones drop out; the rest keep their order."""

    step: int
    states: Ints
    """int32 [n]"""
    legal: Bools
    """[n, A], read-only, for the agent's own seat."""
    all_legal: tuple[Bools, ...] | None = None
    """[n, Aᵢ] for each player, if the agent sees others."""
    state_names: tuple[str, ...] | None = None
    """If the agent sees text."""
    boards: tuple[str, ...] | None = None


class Result(NamedTuple):
    """What one step led to, in the episodes of its view."""

    rewards: Floats
    """[seats held, n]. They may be int8 on their way, and reach the agent as float64."""
    ended: Bools
    """[n]. At the horizon every episode ends."""
    moves: Ints | None = None
    """int32 [m, n], if the agent sees others."""


class Tick(NamedTuple):
    """One message to a seat, to be handled in the order of its fields."""

    result: Result | None = None
    voided: bool = False
    view: View | None = None
    pause: bool = False


class _AllLegal:
    """Masks for a player whose every action is legal. They share one buffer, so they cost nothing."""

    def __init__(self) -> None:
        self._ones: Bools = np.ones(0, np.bool_)

    def mask(self, episodes: int, actions: int) -> Bools:
        if len(self._ones) < episodes * actions:
            self._ones = np.ones(2 * episodes * actions, np.bool_)
            self._ones.flags.writeable = False
        return self._ones[: episodes * actions].reshape(episodes, actions)

    def made(self, mask: Bools) -> bool:
        return mask.base is self._ones


all_legal = _AllLegal()
