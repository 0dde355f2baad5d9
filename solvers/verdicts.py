"""What `evaluate` finds out: the gaps of all the players' policies, or the worst case of one."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from counterplay.games.model import Game
from counterplay.games.policy import Policy
from counterplay.games.strategy import Fitted, to_policy
from counterplay.games.types import Floats
from counterplay.solvers.evaluation import Gaps, measure
from counterplay.solvers.play import independent_play, joint_play
from counterplay.solvers.worst_case import Exploit, exploit

WEAK_STATES = 10


@dataclass(frozen=True, kw_only=True)
class Evaluation(Gaps):
    unlisted: list[int]
    """For each policy, how many reachable pairs with a choice it did not list. It plays uniformly there."""
    tolerance: float | None
    """With no horizon, no figure is off by more than this. Otherwise None."""


@dataclass(frozen=True)
class WeakState:
    state: int
    name: str
    loss: float
    """This state's part of the shortfall, over all steps."""
    visits: float
    """The expected, discounted number of visits."""
    step: int | None
    """The step at which it loses most. None with no horizon."""
    reply: str | None
    """What the opponent plays then."""


@dataclass(frozen=True, kw_only=True)
class WorstCase:
    player: int
    worst_case: float
    """The player's expected return against the opponent that is worst for it."""
    game_value: float
    """The best worst case of any policy: in a zero-sum game, the player's return in equilibrium."""
    shortfall: float
    weak_states: list[WeakState]
    """The states with the largest parts of the shortfall, largest first."""
    unlisted: list[int]
    tolerance: float | None
    out: Path | None = None
    best_response: Policy | None = field(repr=False)
    """That opponent. None in a game for one player."""
    losses: Floats = field(repr=False)
    """[S]: every state's part. They add up to the shortfall."""


def judge_all(game: Game, fitted: Sequence[Fitted]) -> Evaluation:
    """`fitted` holds a strategy for each player, or a single joint one."""
    strategies = [each.strategy for each in fitted]
    play = joint_play(game, strategies[0]) if strategies[0].ndim > 2 else independent_play(game, strategies)
    gaps, error = measure(game, play)
    if gaps.gains and not play.joint and game.players > 1 and not game.zero_sum:
        # Independent advice tells a player nothing about the others, so both gaps are the largest gain.
        gaps = replace(gaps, cce_gap=max(gaps.gains), ce_gap=max(gaps.gains))
    unlisted = [each.unlisted for each in fitted]
    return Evaluation(**vars(gaps), unlisted=unlisted, tolerance=error if game.horizon is None else None)


def judge_one(game: Game, fitted: Fitted, player: int) -> WorstCase:
    found = exploit(game, fitted.strategy, player)
    losses = np.bincount(game.pairs.state, found.losses, game.state_count).astype(np.float64)
    shortfall = max(0.0, found.game_value - found.worst_case)
    rounding = game.rounding + 1e-14 * abs(found.game_value) + found.error
    weakest = np.argsort(-losses, kind="stable")[: WEAK_STATES if shortfall > rounding else 0].tolist()
    return WorstCase(
        player=player,
        worst_case=found.worst_case + 0.0,
        game_value=found.game_value + 0.0,
        shortfall=shortfall,
        weak_states=[_describe(game, found, player, state) for state in weakest if losses[state] > 1e-9 * shortfall],
        unlisted=[fitted.unlisted],
        tolerance=found.error if game.horizon is None else None,
        best_response=None if found.reply is None else to_policy(game, found.reply),
        losses=losses,
    )


def _describe(game: Game, found: Exploit, player: int, state: int) -> WeakState:
    rows = np.flatnonzero(game.pairs.state == state)
    worst = rows[found.losses[rows].argmax()]
    return WeakState(
        state=state,
        name=game.state_name(state),
        loss=float(found.losses[rows].sum()),
        visits=float(found.visits[rows].sum()),
        step=None if game.horizon is None else int(np.searchsorted(game.pairs.step_start, worst, side="right")) - 1,
        reply=None if found.reply is None else game.action_name(1 - player, int(found.reply[worst].argmax())),
    )
