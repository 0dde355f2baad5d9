"""How far a profile of strategies is from an equilibrium."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from counterplay.games.model import Game
from counterplay.games.types import Floats
from counterplay.solvers.play import Play, independent_play
from counterplay.solvers.response import respond


@dataclass(frozen=True, kw_only=True)
class Gaps:
    """Exact figures, in the game's reward units. One that cannot be had is None."""

    values: list[float] | None = None
    """Each player's expected return."""
    gains: list[float] | None = None
    """What each player would gain by a best response. Ignoring the advice of a joint policy can be a loss."""
    nash_conv: float | None = None
    """The sum of the gains, for independent policies."""
    exploitability: float | None = None
    """`nash_conv` divided by the number of players."""
    cce_gap: float | None = None
    """For a joint policy: the most that any player gains by ignoring its advice."""
    ce_gap: float | None = None
    """For a joint policy: the most that any player gains by changing its advice after hearing it."""


def without_noise(gaps: Gaps, game: Game) -> Gaps:
    """The figures for a person to read: those that differ from 0 only by rounding error become 0."""
    shown: dict[str, Any] = {}
    for field in fields(Gaps):
        if (figure := getattr(gaps, field.name)) is not None:
            shown[field.name] = np.where(np.abs(figure) > game.rounding, figure, 0.0).tolist()
    return Gaps(**shown)


def evaluate_strategies(game: Game, strategies: Sequence[Floats]) -> Gaps:
    """The gaps of independent strategies, [N, Aᵢ] for each player."""
    return measure(game, independent_play(game, strategies))[0]


def measure(game: Game, play: Play) -> tuple[Gaps, float]:
    """The gaps of `play`, and a bound on the error of each figure, which is 0 in a game with a horizon."""
    values, gains, error = _deviate(game, play, hears_advice=False)
    if not play.joint:
        gains = [max(0.0, gain) for gain in gains]
        return Gaps(values=values, gains=gains, nash_conv=sum(gains), exploitability=sum(gains) / game.players), error
    _, swap_gains, swap_error = _deviate(game, play, hears_advice=True)
    gaps = Gaps(values=values, gains=gains, cce_gap=max(0.0, *gains), ce_gap=max(0.0, *gains, *swap_gains))
    return gaps, max(error, swap_error)


def _deviate(game: Game, play: Play, hears_advice: bool) -> tuple[list[float], list[float], float]:
    values, gains, error = [], [], 0.0
    for player in range(game.players):
        response = respond(game, play, player, hears_advice)
        values.append(game.mean_at_start(response.value))
        gains.append(game.mean_at_start(response.best_value) - values[-1])
        error += response.error
    return values, gains, error
