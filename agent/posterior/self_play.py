"""Posterior sampling in both seats (Qiu, Dai, Zhong, Wang, Yang and Zhang 2023)."""

import numpy as np

from counterplay.agent.posterior.learner import PosteriorLearner
from counterplay.agent.sampling import PolicySampler
from counterplay.games.model import Game
from counterplay.games.strategy import fit, to_policy, uniform_strategy
from counterplay.games.types import Floats, Ints
from counterplay.protocol.messages import View
from counterplay.solvers.response import Response, best_response


class PosteriorSelfPlay(PosteriorLearner):
    """The players take turns to be the main one, and share their data. In a round of the max-player:

    1. Draw f̄ ∝ p⁰(f)·exp(γV*_f + ΣL). Its Nash policy is πᵗ.
    2. Draw f̲ ∝ q⁰(f)·exp(−γV_f^{πᵗ,*} + ΣL). The exploiter plays the best response to πᵗ in it.
    3. Collect data with those two.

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
        return np.stack([self._actions(seat, view, legal) for seat, legal in enumerate(view.all_legal)])

    def _draw_exploiter(self, seat: int, drawn: Game, target: Floats) -> None:
        """`target` is the main player's strategy in the game `drawn`."""

        def exploit(game: Game) -> Response:
            fitted = target if game.pairs is drawn.pairs else fit(game, to_policy(drawn, target), 1 - seat).strategy
            own = uniform_strategy(game, seat)
            return best_response(game, (fitted, own) if seat else (own, fitted), seat)

        game, response = self._draw(seat, exploit, lambda game, response: game.mean_at_start(response.best_value))
        strategy = np.eye(self.seating.action_counts[seat])[response.action]
        self._playing[seat] = PolicySampler(self.models.policy(game, strategy))
