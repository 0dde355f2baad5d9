"""How far a profile of strategies is from an equilibrium."""

from collections.abc import Sequence
from dataclasses import dataclass

from counterplay.games.model import Game
from counterplay.games.types import Floats
from counterplay.solvers.response import best_response


@dataclass(frozen=True, kw_only=True)
class Gaps:
    """Exact figures, in the game's reward units. One that cannot be had is None."""

    values: list[float] | None = None
    """Each player's expected return."""
    gains: list[float] | None = None
    """What each player would gain by a best response."""
    nash_conv: float | None = None
    """The sum of the gains, for independent policies."""
    exploitability: float | None = None
    """`nash_conv` divided by the number of players."""
    cce_gap: float | None = None
    """For a joint policy: the most that any player gains by ignoring its advice."""
    ce_gap: float | None = None
    """For a joint policy: the most that any player gains by changing its advice after hearing it."""


def evaluate_strategies(game: Game, strategies: Sequence[Floats]) -> Gaps:
    values, gains = [], []
    for player in range(game.players):
        response = best_response(game, strategies, player)
        values.append(game.mean_at_start(response.value))
        gains.append(max(0.0, game.mean_at_start(response.best_value) - values[-1]))
    return Gaps(values=values, gains=gains, nash_conv=sum(gains), exploitability=sum(gains) / game.players)
