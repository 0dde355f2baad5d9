"""Any number of players pay into a pot that is multiplied and shared, so each would rather ride free. General-sum.

Source: the linear public goods game of experimental economics.
"""

from dataclasses import dataclass

from counterplay.games.errors import InputError
from counterplay.games.rules import Rules


@dataclass
class PublicGoods(Rules):
    """Each player gives one of `levels` even steps from 0 to 1, and gets back `share` of all that was given.

    With `share` below 1, giving nothing is dominant; above 1 ÷ players, all would be better off giving everything.
    The gain from deviating does not shrink as players are added, so games of different sizes compare fairly.
    """

    players: int = 3
    levels: int = 2
    share: float = 0.6
    horizon: int | None = 1

    def __post_init__(self) -> None:
        if self.levels < 2:
            raise InputError("it needs at least 2 levels")

    def start(self) -> str:
        return "start"

    def actions(self, state: str, player: int) -> range:
        return range(self.levels)

    def outcomes(self, state: str, actions: tuple[int, ...]) -> tuple[str, list[float]]:
        gifts = [level / (self.levels - 1) for level in actions]
        dividend = self.share * sum(gifts)
        return state, [dividend - gift for gift in gifts]

    def action_name(self, player: int, action: int) -> str:
        return f"give {action / (self.levels - 1):.3g}"


GAME = PublicGoods
