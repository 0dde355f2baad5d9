"""Two drivers reach a crossing: one who goes alone gains, and both lose heavily if both go. General-sum.

Source: the standard example of a correlated equilibrium, in which a traffic light tells one driver to go.
"""

from dataclasses import dataclass

from counterplay.games.rules import Rules


@dataclass
class TrafficLight(Rules):
    """Going alone pays 1, stopping pays 0, and a collision costs each driver `crash`."""

    crash: float = 100.0
    horizon: int | None = 1

    def start(self) -> str:
        return "crossing"

    def actions(self, state: str, player: int) -> list[str]:
        return ["stop", "go"]

    def outcomes(self, state: str, actions: tuple[str, ...]) -> tuple[str, list[float]]:
        if actions == ("go", "go"):
            return state, [-self.crash, -self.crash]
        return state, [float(action == "go") for action in actions]


GAME = TrafficLight
