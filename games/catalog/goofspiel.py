"""Goofspiel: two players bid their cards, each once, for a row of prizes.

Source: traditional; the rules agree with OpenSpiel's goofspiel.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from counterplay.games.errors import InputError
from counterplay.games.rules import Rules

Cards: TypeAlias = tuple[int, ...]

MAX_CARDS = 13


class State(NamedTuple):
    hands: tuple[Cards, Cards]
    prize: int
    later_prizes: Cards
    lead: int
    """Player 0's points less player 1's."""


@dataclass
class Goofspiel(Rules):
    """The higher bid takes the prize, and a tie discards it.

    With `scoring=win`, whoever has more points at the end wins 1. With `points`, each prize pays its face value.
    """

    cards: int = 5
    order: Literal["descending", "ascending", "random"] = "descending"
    scoring: Literal["win", "points"] = "win"

    def __post_init__(self) -> None:
        if not 1 <= self.cards <= MAX_CARDS:
            raise InputError(f"it needs 1 to {MAX_CARDS} cards")

    def start(self) -> list[tuple[float, State]]:
        deck = tuple(range(1, self.cards + 1))
        return self._turn_up((deck, deck), deck, 0)

    def actions(self, state: State, player: int) -> Cards:
        return state.hands[player]

    def outcomes(self, state: State, actions: Cards) -> list[tuple[float, State | None, int]]:
        won = state.prize * _sign(actions[0] - actions[1])
        # Points that are paid at once need no remembering, which leaves far fewer states.
        reward, lead = (won, 0) if self.scoring == "points" else (0, state.lead + won)
        if not state.later_prizes:
            return [(1.0, None, reward + _sign(lead))]
        hands = _without(state.hands[0], actions[0]), _without(state.hands[1], actions[1])
        return [(chance, turned, reward) for chance, turned in self._turn_up(hands, state.later_prizes, lead)]

    def _turn_up(self, hands: tuple[Cards, Cards], prizes: Cards, lead: int) -> list[tuple[float, State]]:
        possible = {"descending": prizes[-1:], "ascending": prizes[:1], "random": prizes}[self.order]
        return [(1 / len(possible), State(hands, prize, _without(prizes, prize), lead)) for prize in possible]

    def state_name(self, state: State) -> str:
        first, second, later = (" ".join(map(str, cards)) for cards in (*state.hands, state.later_prizes))
        lead = f", lead {state.lead}" if self.scoring == "win" else ""
        return f"hands [{first}] [{second}], prize {state.prize} then [{later}]{lead}"


def _without(cards: Cards, card: int) -> Cards:
    place = cards.index(card)
    return cards[:place] + cards[place + 1 :]


def _sign(number: int) -> int:
    return (number > 0) - (number < 0)


GAME = Goofspiel
