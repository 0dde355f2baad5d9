"""The one interface of every player: our learners, a user's own, bots and people."""

from collections.abc import Sequence
from typing import ClassVar, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from counterplay.games.policy import Policy
from counterplay.games.types import Arrays, Bools, Floats, Ints
from counterplay.protocol.messages import Pace, Seating, View


class Step(NamedTuple):
    """One step of the n episodes that were live. Those that did not end make up the next step, in order."""

    view: View
    actions: Ints
    """int32 [n]: the agent's own."""
    rewards: Floats
    """[n]: the agent's own."""
    ended: Bools
    """[n]. At the horizon every episode ends, and its next state is not shown."""
    moves: Ints | None
    """int32 [m, n]: what every player did, if the agent sees others."""
    all_rewards: Floats
    """[seats held, n]"""


class Agent:
    """A player. Only `act` is required. Keyword parameters that a subclass adds to `__init__` become its options.

    For each batch of episodes, `act` and `observe` are called once a step. Then comes `learn`, or `drop` if the
    batch was voided. The other methods are called between batches, and must not change what the agent will do.
    """

    pace: Pace = Pace(share=0.01)
    """How fast batches may grow."""
    sees_others: bool = False
    """Ask for the others' legal actions and, after each step, their moves."""
    sees_text: bool = False
    """Ask for each state's name and board."""
    centralized: ClassVar[bool] = False
    """One agent plays every seat. It sees others, and `act` returns [m, n]."""
    equilibrium: Literal["cce", "ce"] = "cce"
    """The gap that `--until` watches in a general-sum game."""
    regret: ClassVar[Literal["adversarial", "self-play"] | None] = None
    """Which regret the coordinator should add up from `current_policy`, if any."""

    def __init__(self, seating: Seating, rng: np.random.Generator) -> None:
        """Raise `InputError` to refuse a game. Draw only from `rng`, or runs will not repeat."""
        self.seating = seating
        self.rng = rng

    def act(self, view: View) -> ArrayLike:
        """A legal action for each of the view's n episodes."""
        raise NotImplementedError

    def observe(self, step: Step) -> None:
        """See a step as soon as it is played. The batch may yet be voided, so do not learn here."""

    def learn(self, batch: Sequence[Step]) -> None:
        """Learn from a finished batch."""

    def drop(self) -> None:
        """Forget whatever `act` and `observe` noted about the batch in flight."""

    def policy(self, seat: int) -> Policy | None:
        """The agent's answer so far: what is evaluated and saved."""
        return None

    def current_policy(self, seat: int) -> Policy | None:
        """What it will play in the next batch."""
        return None

    def joint_policy(self) -> Policy | None:
        """A centralized learner's answer in a general-sum game, in place of the average of joint play."""
        return None

    def figures(self) -> dict[str, float]:
        """Numbers to add to each line of the metrics."""
        return {}

    def record(self) -> Arrays | None:
        """Arrays to save in the run folder, as `record-SEAT.npz`."""
        return None

    def snapshot(self) -> Arrays | None:
        """All that the agent has learned, as plain arrays, for checkpoints. `rng` is saved for it."""
        return None

    def restore(self, snapshot: Arrays) -> None:
        """Take over a snapshot. This is called on a newly made agent, which may keep and change the arrays."""
        raise NotImplementedError
