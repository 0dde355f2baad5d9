"""Posterior sampling in both seats (Qiu, Dai, Zhong, Wang, Yang and Zhang 2023)."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from counterplay.agent.interface import Step
from counterplay.agent.posterior.learner import PosteriorLearner, remembered
from counterplay.agent.sampling import PolicySampler
from counterplay.games.model import Game
from counterplay.games.strategy import fit, to_policy, uniform_strategy
from counterplay.games.types import Arrays, Floats, Ints
from counterplay.protocol.messages import View
from counterplay.solvers.play import one_hot
from counterplay.solvers.response import Response, best_response


class PosteriorSelfPlay(PosteriorLearner):
    """The players take turns to be the main one, and share their data. In a round of the max-player:

    1. Draw f̄ ∝ p⁰(f)·exp(γV*_f + ΣL). Its Nash policy is πᵗ.
    2. Draw f̲ ∝ q⁰(f)·exp(−γV_f^{πᵗ,*} + ΣL). The exploiter plays the best response to πᵗ in it.
    3. Collect data with those two.

    A best response is pure, and would spend a whole batch on one joint action of each state. So in the default's
    exploration policy σᵗ, half of the exploiter's moves come from its own main policy, and each player moves at
    random with chance joint actions ÷ visits of the state.

    `current_policy` gives the main policies (πᵗ, νᵗ), whose gaps the regret adds up, and never the exploiter's.
    """

    centralized = True
    regret = "self-play"

    def _next_round(self) -> None:
        main = self._rounds % 2
        if not self._rounds:
            self._draw_main(1 - main)
        self._draw_exploiter(1 - main, *self._draw_main(main))

    def act(self, view: View) -> Ints:
        assert view.all_legal is not None
        views = [view._replace(legal=legal) for legal in view.all_legal]
        moves = np.stack([self._actions(self._playing[seat], own) for seat, own in enumerate(views)])
        if self._is_paper:
            return moves
        exploiter, episodes = 1 - self._rounds % 2, len(view.states)
        earnest = self._actions(self._main[exploiter], views[exploiter])
        moves[exploiter] = np.where(self.rng.random(episodes) < 0.5, earnest, moves[exploiter])
        joint_actions = np.prod([own.legal.sum(axis=1) for own in views], axis=0)
        visits = self._visits[view.states] / (self.seating.horizon if self.seating.by_step else 1)
        for actions, legal in zip(moves, view.all_legal, strict=True):
            wanders = self.rng.random(episodes) * visits < joint_actions
            actions[wanders] = (self.rng.random(legal[wanders].shape) + legal[wanders]).argmax(axis=1)
        return moves

    def learn(self, batch: Sequence[Step]) -> None:
        for step in batch:
            np.add.at(self._visits, step.view.states, 1)
        super().learn(batch)

    def snapshot(self) -> Arrays:
        return super().snapshot() | {"visits": self._visits}

    def restore(self, snapshot: Arrays) -> None:
        super().restore(snapshot)
        self._visits[:] = snapshot["visits"]

    @cached_property
    def _visits(self) -> Ints:
        return np.zeros(self.seating.state_count, np.int64)

    def _draw_exploiter(self, seat: int, drawn: Game, target: Floats) -> None:
        """`target` is the main player's strategy in the game `drawn`."""

        @remembered
        def exploit(game: Game) -> Response:
            fitted = target if game.pairs is drawn.pairs else fit(game, to_policy(drawn, target), 1 - seat).strategy
            own = uniform_strategy(game, seat)
            return best_response(game, (fitted, own) if seat else (own, fitted), seat)

        game, response = self._draw(seat, exploit, lambda game, response: game.mean_at_start(response.best_value))
        strategy = one_hot(response.action, self.seating.action_counts[seat])
        self._playing[seat] = PolicySampler(self.models.policy(game, strategy))
