"""Oshi-Zumo: two players bid coins, and the higher bid pushes a wrestler towards the other's edge.

Source: traditional; the rules agree with OpenSpiel's oshi_zumo.
"""

from dataclasses import dataclass
from typing import TypeAlias

from counterplay.games.catalog._grid import MAX_SIDE
from counterplay.games.errors import InputError
from counterplay.games.rules import Rules

State: TypeAlias = tuple[int, int, int]
"""Each player's coins, and how far player 0 has pushed the wrestler from the centre."""


@dataclass
class OshiZumo(Rules):
    """Both bids are spent. Pushing the wrestler off the board, more than `size` from the centre, wins 1.

    So does having him on the other's side when all coins are gone. A player with fewer than `min_bid` coins bids them
    all. Player 0 starts with `advantage` more coins than player 1.
    """

    coins: int = 10
    size: int = 2
    min_bid: int = 1
    advantage: int = 0

    def __post_init__(self) -> None:
        if min(self.coins, self.min_bid) < 1 or self.coins + self.advantage < 0:
            raise InputError("coins and min_bid must be at least 1, and coins + advantage at least 0")
        if not 0 <= self.size <= MAX_SIDE:
            raise InputError(f"the size must lie between 0 and {MAX_SIDE:,}")

    def start(self) -> State:
        return self.coins + self.advantage, self.coins, 0

    def actions(self, state: State, player: int) -> range:
        return range(min(self.min_bid, state[player]), state[player] + 1)

    def outcomes(self, state: State, actions: tuple[int, ...]) -> tuple[State | None, int]:
        first, second = state[0] - actions[0], state[1] - actions[1]
        position = state[2] + (actions[0] > actions[1]) - (actions[0] < actions[1])
        if abs(position) > self.size or first == second == 0:
            return None, (position > 0) - (position < 0)
        return (first, second, position), 0

    def state_name(self, state: State) -> str:
        return f"coins {state[0]} and {state[1]}, wrestler at {state[2]}"

    def action_name(self, player: int, action: int) -> str:
        return f"bid {action}"

    def render(self, state: State) -> str:
        board = " ".join("W" if place == state[2] else "." for place in range(-self.size, self.size + 1))
        return f"{state[0]} coins -> | {board} | <- {state[1]} coins"


GAME = OshiZumo
