"""Shapley's game: rock-paper-scissors in which losing costs nothing, so that simple learners cycle. General-sum.

Source: after Shapley (1964).
"""

from dataclasses import dataclass

from counterplay.games.catalog.rock_paper_scissors import BEATS
from counterplay.games.rules import Rules


@dataclass
class Shapley(Rules):
    """A win pays 1. If `weighted`, player 0's wins with rock, paper and scissors pay 1, 2 and 3.

    Without the weights uniform play is an equilibrium, and a learner has nothing to learn.
    """

    weighted: bool = True
    horizon: int | None = 1

    def start(self) -> str:
        return "start"

    def actions(self, state: str, player: int) -> list[str]:
        return list(BEATS)

    def outcomes(self, state: str, actions: tuple[str, ...]) -> tuple[str, tuple[int, int]]:
        first, second = actions
        prize = 1 + list(BEATS).index(first) if self.weighted else 1
        return state, (prize * (BEATS[first] == second), int(BEATS[second] == first))


GAME = Shapley
