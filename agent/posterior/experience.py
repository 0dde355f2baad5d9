"""A batch of episodes as flat arrays, which is how model classes receive their data."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from counterplay.agent.interface import Step
from counterplay.games.table import END
from counterplay.games.types import Bools, Floats, Ints
from counterplay.protocol.messages import Bounds, Seating

UNSEEN = -2
"""The next state at the horizon, which is not shown."""


class Experience(NamedTuple):
    """The n joint steps of a batch, in order of step."""

    steps: Ints
    """[n], from 0."""
    states: Ints
    """[n]"""
    moves: Ints
    """[2, n]"""
    rewards: Floats
    """[n], to player 0. A learner in seat 1 sees only its own, and negates them."""
    next_states: Ints
    """[n]: a state, END or UNSEEN."""
    legal: tuple[Bools, Bools]
    """[n, A] and [n, B]"""


def experience_of(batch: Sequence[Step], seating: Seating) -> Experience:
    steps = np.repeat(np.arange(len(batch)), [len(step.actions) for step in batch])
    states = np.concatenate([step.view.states for step in batch])
    next_states = np.where(steps == seating.horizon - 1, UNSEEN, END)
    next_states[~np.concatenate([step.ended for step in batch])] = states[len(batch[0].actions) :]
    masks = [step.view.all_legal for step in batch if step.view.all_legal]
    first, second = (np.concatenate(each) for each in zip(*masks, strict=True))
    return Experience(
        steps,
        states,
        np.concatenate([step.moves for step in batch if step.moves is not None], axis=1),
        np.concatenate([step.rewards for step in batch]) * sign(seating.seat),
        next_states,
        (first, second),
    )


def sign(player: int) -> float:
    """What turns player 0's rewards into this player's, and back."""
    return -1.0 if player else 1.0


def first_players_bounds(seating: Seating) -> Bounds:
    """The bounds on `Experience.rewards`, and on their returns."""
    own = seating.bounds[0]
    return Bounds(-own.return_high, -own.return_low, -own.reward_high, -own.reward_low) if seating.seat else own


def prefix_counts(steps: Ints, seating: Seating) -> Floats:
    """How often the likelihood counts the observation shown at each of `steps`.

    Under partial observation it sums over every prefix of the history, so an early observation counts more often.
    """
    if seating.observation_count is None:
        return np.ones(len(steps))
    return np.maximum(seating.horizon - steps, 1.0)
