"""Exact figures about a run. This is the only part that sees both the game's tables and the agents' policies."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from counterplay.games.errors import InputError, RunError
from counterplay.games.model import Game
from counterplay.games.policy import Policy
from counterplay.games.strategy import fit, to_policy
from counterplay.games.types import Floats
from counterplay.solvers.correlated import evaluate_joint
from counterplay.solvers.evaluation import Gaps, evaluate_strategies
from counterplay.solvers.nash import nash_value_iteration
from counterplay.solvers.play import one_hot
from counterplay.solvers.response import best_response

GROWTH = 1.25
"""The episodes grow by this factor from one evaluation to the next."""
OUTCOMES_PER_STEP = 50
"""An evaluation reads about this many outcomes in the time that it takes to play a step."""


@dataclass
class Regret:
    """The cumulative regret of one learner."""

    kind: str
    """`self-play`: the sum of the episodes' duality gaps. `adversarial`: of the game's value less the return."""
    seat: int
    total: float | None = 0.0
    """None once an episode is played against an unknown policy."""


class Referee:
    def __init__(self, game: Game) -> None:
        assert game.horizon is not None
        self._game = game
        self.judges_joint_play = game.players > 1 and not game.zero_sum
        game.check_policy_size()
        if self.judges_joint_play:
            game.check_joint_size()
        table = game.table
        outcomes_per_state = np.diff(table.outcome_start[table.cell_start])
        work = int(outcomes_per_state[game.pairs.state].sum())
        self._least_interval = max(10, work // (OUTCOMES_PER_STEP * game.horizon))

    @cached_property
    def game_values(self) -> list[float] | None:
        """Each player's return in equilibrium, if the game is zero-sum."""
        if not self._game.zero_sum:
            return None
        value = self._game.mean_at_start(nash_value_iteration(self._game).value)
        values = (value, (self._game.constant_sum or 0.0) - value)
        return [each if abs(each) > self._game.rounding else 0.0 for each in values]

    def next_evaluation(self, episodes: int) -> int:
        return max(math.ceil(episodes * GROWTH), episodes + self._least_interval)

    def gaps(self, policies: Sequence[Policy | None], joint: Policy | None = None) -> Gaps:
        if joint is not None:
            return evaluate_joint(self._game, self._strategy(joint, None))
        strategies = [self._strategy(policy, seat) for seat, policy in enumerate(policies) if policy is not None]
        return evaluate_strategies(self._game, strategies) if len(strategies) == len(policies) else Gaps()

    def best_response(self, policies: Sequence[Policy | None], seat: int) -> Policy:
        strategies = [self._strategy(policy, each) for each, policy in enumerate(policies) if policy is not None]
        actions = best_response(self._game, strategies, seat).action
        return to_policy(self._game, one_hot(actions, self._game.action_counts[seat]))

    def add_regret(self, regret: Regret, policies: Sequence[Policy | None], episodes: int) -> None:
        """Add the regret of `episodes` played with these policies."""
        gaps = self.gaps(policies) if regret.total is not None else Gaps()
        if regret.total is None or gaps.values is None or gaps.nash_conv is None or self.game_values is None:
            regret.total = None
        elif regret.kind == "self-play":
            regret.total += episodes * gaps.nash_conv
        else:
            regret.total += episodes * (self.game_values[regret.seat] - gaps.values[regret.seat])

    def _strategy(self, policy: Policy, seat: int | None) -> Floats:
        try:
            return fit(self._game, policy, seat).strategy
        except InputError as error:
            whose = "the joint policy" if seat is None else f"the policy of the agent in seat {seat}"
            raise RunError(f"{whose} is not valid: {error}") from error
