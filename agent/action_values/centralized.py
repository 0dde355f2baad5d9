"""What the optimistic learners share: one agent in every seat, playing a joint policy between two bounds."""

import math
from typing import Literal, NamedTuple

import numpy as np

from counterplay.agent.action_values.joint_tables import check_size
from counterplay.agent.action_values.stage_play import maximin
from counterplay.agent.interface import Agent
from counterplay.agent.sampling import draw_actions
from counterplay.games.build import joint_mask
from counterplay.games.errors import InputError
from counterplay.games.types import Bools, Floats, Ints
from counterplay.protocol.messages import Pace, Seating, View
from counterplay.solvers.mediator import make_mediator

WANDER = 0.1
"""By default this share of the moves is uniform. Otherwise all the episodes of a batch would explore one path."""
START_ERRORS = 2.0
"""The start distribution is estimated too, so the bounds at the start widen by this many standard errors."""


class Band(NamedTuple):
    upper: Floats
    lower: Floats


class Choices(NamedTuple):
    """What is legal at n pairs."""

    legal: Bools
    """[n, J]"""
    counts: Ints
    """[n, m]: how many actions each player has."""


class Centralized(Agent):
    """Joint actions are numbered in C order, and there are J of them."""

    centralized = True

    def __init__(
        self, seating: Seating, rng: np.random.Generator, preset: Literal["tuned", "paper"], bonus: float, max_size: int
    ) -> None:
        super().__init__(seating, rng)
        if bonus < 0:
            raise InputError(f"bonus is {bonus}; it cannot be negative")
        self._paper = preset == "paper"
        if self._paper:
            self.pace = Pace(largest=1)
        swap = self.equilibrium == "ce"
        check_size(seating, max_size, sum(count**2 if swap else count for count in seating.action_counts))
        self._cells = math.prod(seating.action_counts)
        self._mediator = make_mediator(seating.action_counts, swap)
        self._limits = Band(
            np.stack([each.return_high for each in seating.bounds], axis=1),
            np.stack([each.return_low for each in seating.bounds], axis=1),
        )
        """[H + 1, m]: the most and the least that can still be earned."""
        self._reward_unit = np.maximum(
            [each.reward_high - each.reward_low for each in seating.bounds],
            (self._limits.upper[0] - self._limits.lower[0]) / seating.horizon,
        )
        """[m]: what stands for the 1 of the papers, whose rewards lie in [0, 1] and whose episodes never end early."""

    def _draw(self, joint: Floats, rows: Ints, view: View) -> Ints:
        """Moves [m, n] from the rows of `joint` [·, J]. At row -1 every player moves uniformly."""
        assert view.all_legal is not None
        moves = np.empty((self.seating.players, len(rows)), np.int32)
        planned = rows >= 0
        if not self._paper:
            planned &= self.rng.random(len(rows)) >= WANDER
        follow, stray = np.flatnonzero(planned), np.flatnonzero(~planned)
        drawn = draw_actions(joint, rows[follow], view.legal, self.rng)  # with no row of -1, the mask is not read
        moves[:, follow] = np.unravel_index(drawn, self.seating.action_counts)
        for player, legal in enumerate(view.all_legal):
            moves[player, stray] = (self.rng.random((len(stray), legal.shape[1])) + legal[stray]).argmax(axis=1)
        return moves

    def _at_start(self, starts: Floats, values: Band) -> Band:
        """The bounds [m] at the start, from those [n, m] of the states in which `starts` [n] episodes began."""
        high, low = self._limits.upper[0], self._limits.lower[0]
        if not len(starts):
            return Band(high, low)
        shares, middle = starts / starts.sum(), (values.upper + values.lower) / 2
        error = START_ERRORS * np.sqrt(shares @ (middle - shares @ middle) ** 2 / starts.sum())
        return Band(np.minimum(shares @ values.upper + error, high), np.maximum(shares @ values.lower - error, low))

    def _secure(self, seat: int, q: Floats, legal: Bools) -> tuple[Floats, Floats]:
        """The maximin strategies and values of one of two players, whose returns are `q` [n, J]."""
        shape = (len(q), *self.seating.action_counts)
        return maximin(q.reshape(shape).swapaxes(1, 1 + seat), legal.reshape(shape).swapaxes(1, 1 + seat))


def choices_at(view: View, episodes: Ints) -> Choices:
    assert view.all_legal is not None
    masks = [mask[episodes] for mask in view.all_legal]
    return Choices(joint_mask(masks).reshape(len(episodes), -1), np.stack([mask.sum(axis=1) for mask in masks], axis=1))
