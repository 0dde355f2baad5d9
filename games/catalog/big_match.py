"""The Big Match: guess a coin each day, but one of the two guesses fixes that day's payoff for good.

Source: after Gillette (1957), and Blackwell and Ferguson (1968).
"""

from dataclasses import dataclass

from counterplay.games.rules import Rules


@dataclass
class BigMatch(Rules):
    """A right guess pays 1. Once the guesser says tails, every later day pays what that day did."""

    horizon: int | None = 10

    players = ("guesser", "hider")

    def start(self) -> str:
        return "open"

    def actions(self, state: str, player: int) -> list[str]:
        return ["heads", "tails"] if state == "open" else []

    def outcomes(self, state: str, actions: tuple[str | None, ...]) -> tuple[str, int]:
        if state != "open":
            return state, int(state == "won")
        guess, coin = actions
        if guess == "heads":
            return state, int(guess == coin)
        return ("won", 1) if guess == coin else ("lost", 0)


GAME = BigMatch
