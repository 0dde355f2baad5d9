"""Each player shows a coin: the matcher wins if the faces agree, and the mismatcher if they differ.

Source: traditional.
"""

from dataclasses import dataclass

from counterplay.games.rules import Rules


@dataclass
class MatchingPennies(Rules):
    """A win pays 1, except that a match on heads pays `heads`."""

    heads: float = 1.0
    horizon: int | None = 1

    players = ("matcher", "mismatcher")

    def start(self) -> str:
        return "start"

    def actions(self, state: str, player: int) -> list[str]:
        return ["heads", "tails"]

    def outcomes(self, state: str, actions: tuple[str, ...]) -> tuple[str, float]:
        if actions[0] != actions[1]:
            return state, -1.0
        return state, self.heads if actions[0] == "heads" else 1.0


GAME = MatchingPennies
