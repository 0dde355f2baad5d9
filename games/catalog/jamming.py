"""A sender looks for a free radio channel in each time slot, and a jammer tries to block it.

Source: after Zhu, Li, Han and Başar, as modelled in the PRISM-games test jamming4.
"""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

from counterplay.games.errors import InputError
from counterplay.games.rules import Rules

State: TypeAlias = tuple[bool, ...]
"""Whether each channel is free."""

MAX_CHANNELS = 16


@dataclass
class Jamming(Rules):
    """The sender may use any channel but the last, and the jammer any but the first. All are busy at first.

    After both have chosen, each channel changes between busy and free with probability `flip`.
    The sender scores 1 if its channel is then free and not jammed.
    """

    channels: int = 4
    flip: float = 0.75
    horizon: int | None = 5

    players = ("sender", "jammer")

    def __post_init__(self) -> None:
        if not 2 <= self.channels <= MAX_CHANNELS or not 0 <= self.flip <= 1:
            raise InputError(f"it needs 2 to {MAX_CHANNELS} channels, and flip between 0 and 1")

    def start(self) -> State:
        return (False,) * self.channels

    def actions(self, state: State, player: int) -> range:
        return range(1 + player, self.channels + player)

    def outcomes(self, state: State, actions: tuple[int, ...]) -> Iterator[tuple[float, State, int]]:
        used, jammed = actions
        for free in itertools.product((False, True), repeat=self.channels):
            chances = (self.flip if now != before else 1 - self.flip for now, before in zip(free, state, strict=True))
            yield math.prod(chances), free, int(free[used - 1] and used != jammed)

    def state_name(self, state: State) -> str:
        return " ".join("free" if free else "busy" for free in state)

    def action_name(self, player: int, action: int) -> str:
        return f"channel {action}"


GAME = Jamming
