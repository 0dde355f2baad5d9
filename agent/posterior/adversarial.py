"""Posterior sampling against any opponent (Qiu, Dai, Zhong, Wang, Yang and Zhang 2023)."""

from counterplay.agent.posterior.learner import PosteriorLearner
from counterplay.games.types import Ints
from counterplay.protocol.messages import View


class Posterior(PosteriorLearner):
    """In each round t it draws a model fᵗ ∝ p⁰(f)·exp(γV*_f + ΣL), and plays its Nash policy πᵗ."""

    regret = "adversarial"

    def _next_round(self) -> None:
        self._draw_main(self.seating.seat)

    def act(self, view: View) -> Ints:
        return self._actions(self._playing[self.seating.seat], view)
