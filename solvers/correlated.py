"""Correlated equilibria of general-sum games: how far a joint policy is from one."""

from counterplay.games.model import Game
from counterplay.games.types import Floats
from counterplay.solvers.evaluation import Gaps
from counterplay.solvers.play import joint_play
from counterplay.solvers.response import respond


def evaluate_joint(game: Game, strategy: Floats) -> Gaps:
    """The exact gaps of the Markov joint strategy [N, A₁, …, Aₘ]. A gain is negative if the advice is worth having."""
    play = joint_play(game, strategy)
    values, gains, swap_gains = [], [], []
    for player in range(game.players):
        deaf, hearing = (respond(game, play, player, hears_advice) for hears_advice in (False, True))
        values.append(game.mean_at_start(deaf.value))
        gains.append(game.mean_at_start(deaf.best_value - deaf.value))
        swap_gains.append(game.mean_at_start(hearing.best_value - hearing.value))
    return Gaps(values=values, gains=gains, cce_gap=max(0.0, *gains), ce_gap=max(0.0, *gains, *swap_gains))
