"""Solves a game by the method that suits it, and has the evaluator check the answer."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from counterplay.games.errors import InputError, unknown
from counterplay.games.kernels import Stopwatch
from counterplay.games.model import Game
from counterplay.games.policy import Policy
from counterplay.games.strategy import to_policy, uniform_strategy
from counterplay.games.types import Floats
from counterplay.solvers.correlated import correlated_equilibrium
from counterplay.solvers.evaluation import Gaps, measure
from counterplay.solvers.nash import nash_value_iteration
from counterplay.solvers.play import independent_play, joint_play, one_hot
from counterplay.solvers.response import best_response

EQUILIBRIA = ("nash", "cce", "ce")
STATIONARY_GAP = 1e-9
"""A stationary CCE or CE is accepted if its gap is at most this share of the largest reward ÷ (1 − discount)."""


@dataclass(frozen=True, kw_only=True)
class Solution(Gaps):
    """An equilibrium. Its figures come from evaluating the policies, not from the solver that found them."""

    equilibrium: str
    """`nash`, `cce` or `ce`. For one player, `nash` is an optimal policy."""
    tolerance: float | None
    """With no horizon: no player can gain more than this, and no figure is off by more. Otherwise None."""
    solve_seconds: float
    out: Path | None = None
    policies: list[Policy] = field(repr=False)
    """One for each player; empty for a CCE or CE."""
    joint_policy: Policy | None = field(repr=False)


def solve_game(game: Game, equilibrium: str | None = None, weights: Sequence[float | str] | None = None) -> Solution:
    kind = _kind(game, equilibrium)
    if kind == "nash" and weights is not None:
        raise InputError("weights choose among correlated equilibria; add --equilibrium cce or --equilibrium ce")
    game.check_policy_size()
    stopwatch = Stopwatch()
    strategies = (
        _nash(game) if kind == "nash" else [correlated_equilibrium(game, kind == "ce", _weights(game, weights))]
    )
    seconds = stopwatch.working
    play = independent_play(game, strategies) if kind == "nash" else joint_play(game, strategies[0])
    gaps, error = measure(game, play)
    gap = {"nash": gaps.nash_conv, "cce": gaps.cce_gap, "ce": gaps.ce_gap}[kind] or 0.0
    if game.horizon is None and play.joint:
        _check_converged(game, kind, gap)
    policies = [to_policy(game, strategy) for strategy in strategies]
    return Solution(
        **vars(gaps),
        equilibrium=kind,
        tolerance=gap + error if game.horizon is None else None,
        solve_seconds=seconds,
        policies=[] if play.joint else policies,
        joint_policy=policies[0] if play.joint else None,
    )


def _kind(game: Game, asked: str | None) -> str:
    kind = None if asked is None else str(asked).strip().lower()
    if kind is not None and kind not in EQUILIBRIA:
        raise unknown("equilibrium", kind, EQUILIBRIA)
    if game.players == 1:
        return "nash"
    if kind == "nash" and not game.zero_sum:
        raise InputError(
            f"{game.name} is not a two-player zero-sum game, so no efficient method finds its Nash equilibrium; "
            "use --equilibrium cce or --equilibrium ce"
        )
    return kind or ("nash" if game.zero_sum else "cce")


def _nash(game: Game) -> Sequence[Floats]:
    if game.players == 1:
        return [one_hot(best_response(game, [uniform_strategy(game, 0)], 0).action, game.action_counts[0])]
    return nash_value_iteration(game).strategies


def _weights(game: Game, given: Sequence[float | str] | None) -> Floats:
    problem = InputError(f"the weights must be {game.players} finite numbers, one for each player")
    try:
        weights = np.ones(game.players) if given is None else np.array(given, np.float64)
    except (TypeError, ValueError):
        raise problem from None
    if weights.shape != (game.players,) or not np.isfinite(weights).all():
        raise problem
    return weights / (np.abs(weights).max() or 1.0)


def _check_converged(game: Game, kind: str, gap: float) -> None:
    if gap > STATIONARY_GAP * np.abs(game.table.reward).max() / (1 - game.discount):
        raise InputError(
            f"policy iteration found no stationary {kind.upper()} of this general-sum game (it ended at a gap of "
            f"{gap:.3g}); with a horizon there is always an exact one: try --horizon {game.effective_horizon()}"
        )
