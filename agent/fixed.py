"""Players that do not learn."""

import numpy as np

from counterplay.agent.interface import Agent
from counterplay.agent.sampling import PolicySampler
from counterplay.games.policy import Policy
from counterplay.games.types import Arrays, Ints
from counterplay.protocol.messages import Pace, Seating, View


class Fixed(Agent):
    """Plays the policy that it was given, or the last one handed to `follow`."""

    pace = Pace()

    def __init__(self, seating: Seating, rng: np.random.Generator, policy: Policy) -> None:
        super().__init__(seating, rng)
        self.follow(policy)

    def follow(self, policy: Policy) -> None:
        self._sampler = PolicySampler(policy)

    def act(self, view: View) -> Ints:
        return self._sampler.draw(view, self.rng)

    def policy(self, seat: int) -> Policy:
        return self._sampler.policy

    def current_policy(self, seat: int) -> Policy:
        return self._sampler.policy

    def snapshot(self) -> Arrays:
        return {}

    def restore(self, snapshot: Arrays) -> None:
        """The policy comes from outside, so there is nothing to take over."""


class Uniform(Fixed):
    """Picks each legal action equally often."""

    def __init__(self, seating: Seating, rng: np.random.Generator) -> None:
        super().__init__(seating, rng, Policy(None, np.empty(0, np.int32), np.empty((0, seating.action_count))))
