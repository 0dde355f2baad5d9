"""What the adversarial and the self-play learner share (Qiu, Dai, Zhong, Wang, Yang and Zhang 2023)."""

from collections.abc import Callable, Sequence
from typing import Annotated, Literal, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from pydantic import Field

from counterplay.agent.interface import Agent, Step
from counterplay.agent.posterior.choice import TABULAR, ModelOption
from counterplay.agent.posterior.experience import experience_of, sign
from counterplay.agent.posterior.layout import ruled_out
from counterplay.agent.posterior.stateful import section
from counterplay.agent.sampling import PolicySampler
from counterplay.games.errors import InputError
from counterplay.games.model import Game
from counterplay.games.policy import Policy
from counterplay.games.types import Arrays, Floats, Ints
from counterplay.protocol.messages import Pace, Seating, View
from counterplay.solvers.nash import nash_value_iteration

T = TypeVar("T")

PRESETS = {"tuned": (1.0, 0.02), "paper": (0.5, 0.0)}
"""η, and the growth."""


class PosteriorLearner(Agent):
    sees_others = True

    def __init__(
        self,
        seating: Seating,
        rng: np.random.Generator,
        model: ModelOption = TABULAR,
        preset: Literal["tuned", "paper"] = "tuned",
        gamma: Annotated[float, Field(ge=0)] = 4.0,
        eta: Annotated[float, Field(gt=0)] | None = None,
        moves: Annotated[int, Field(ge=1)] | None = None,
        growth: Annotated[float, Field(ge=0)] | None = None,
    ) -> None:
        """`gamma` tilts the posterior, with values measured in ranges of the return. `eta` scales the
        log-likelihood. A new model is drawn each time the episodes grow by the share `growth`. `moves` fixes
        the length of each draw's Metropolis chain, which otherwise follows the acceptance rate.
        """
        super().__init__(seating, rng)
        if not seating.zero_sum:
            raise InputError("it needs a two-player zero-sum game; for this one try v-learning or optimistic-nash-vi")
        self._is_paper = preset == "paper"
        preset_eta, preset_growth = PRESETS[preset]
        self.pace = Pace(share=preset_growth if growth is None else growth)
        self.models = model.build(seating, eta or preset_eta)
        self._moves = moves if gamma else 0
        bounds = seating.bounds[0]
        self._gamma = gamma / (float(bounds.return_high[0] - bounds.return_low[0]) or 1)
        self._rounds = 0
        self._equilibrium = remembered(nash_value_iteration)
        self._main: dict[int, PolicySampler] = {}
        """πᵗ, for each seat held."""
        self._playing: dict[int, PolicySampler] = {}
        self._next_round()

    def _next_round(self) -> None:
        """Draw the policies for the next batch."""
        raise NotImplementedError

    def learn(self, batch: Sequence[Step]) -> None:
        self.models.observe(experience_of(batch, self.seating))
        self._rounds += 1
        self._next_round()

    def policy(self, seat: int) -> Policy:
        if self._is_paper:
            return self.current_policy(seat)
        cautious = self.models.estimate(favoured=1 - seat)
        return self.models.policy(cautious, nash_value_iteration(cautious).strategies[seat])

    def current_policy(self, seat: int) -> Policy:
        return self._main[seat].policy

    def figures(self) -> dict[str, float]:
        return self.models.figures()

    def snapshot(self) -> Arrays:
        arrays = {f"models.{name}": array for name, array in self.models.snapshot().items()}
        for role, samplers in (("main", self._main), ("playing", self._playing)):
            for seat, sampler in samplers.items():
                arrays |= {f"{role}.{seat}.{name}": array for name, array in vars(sampler.policy).items()}
        return arrays | {"rounds": np.array(self._rounds)}

    def restore(self, snapshot: Arrays) -> None:
        self._rounds = int(snapshot["rounds"])
        self.models.restore(section(snapshot, "models"))
        for role, samplers in (("main", self._main), ("playing", self._playing)):
            for seat in self.seating.seats:
                samplers[seat] = PolicySampler(Policy(**section(snapshot, f"{role}.{seat}")))

    def _draw_main(self, seat: int) -> tuple[Game, Floats]:
        """Draw f ∝ p⁰(f)·exp(γV*_f + ΣL), and make its Nash policy the seat's πᵗ."""
        game, equilibrium = self._draw(
            seat, self._equilibrium, lambda game, solved: sign(seat) * game.mean_at_start(solved.value)
        )
        self._main[seat] = self._playing[seat] = PolicySampler(self.models.policy(game, equilibrium.strategies[seat]))
        return game, equilibrium.strategies[seat]

    def _draw(self, favoured: int, solve: Callable[[Game], T], value: Callable[[Game, T], float]) -> tuple[Game, T]:
        """A model tilted toward the `value` of its solution to the favoured player, and that solution."""
        game = self.models.draw_tilted(
            lambda game: self._gamma * value(game, solve(game)), favoured, self._moves, self.rng
        )
        return game, solve(game)

    def _actions(self, sampler: PolicySampler, view: View) -> Ints:
        actions = sampler.draw(view, self.rng)
        if not (allowed := view.legal[np.arange(len(actions)), actions]).all():
            place = allowed.argmin()
            raise ruled_out(f"they allow action {actions[place]}, which is illegal in state {view.states[place]}")
        return actions


def remembered(solve: Callable[[Game], T]) -> Callable[[Game], T]:
    """`solve`, which keeps its answer for a game for as long as anything holds that game."""
    answers: WeakKeyDictionary[Game, T] = WeakKeyDictionary()

    def answer(game: Game) -> T:
        if game not in answers:
            answers[game] = solve(game)
        return answers[game]

    return answer
