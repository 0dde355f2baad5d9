"""Rock beats scissors, scissors beat paper, and paper beats rock.

Source: traditional.
"""

from dataclasses import dataclass

from counterplay.games.rules import Rules

BEATS = {"rock": "scissors", "paper": "rock", "scissors": "paper"}


@dataclass
class RockPaperScissors(Rules):
    """A win pays 1, or `rock` when it is won with rock."""

    rock: float = 1.0
    horizon: int | None = 1

    def start(self) -> str:
        return "start"

    def actions(self, state: str, player: int) -> list[str]:
        return list(BEATS)

    def outcomes(self, state: str, actions: tuple[str, ...]) -> tuple[str, float]:
        mine, theirs = actions
        stake = self.rock if {mine, theirs} == {"rock", "scissors"} else 1.0
        return state, stake * ((BEATS[mine] == theirs) - (BEATS[theirs] == mine))


GAME = RockPaperScissors
