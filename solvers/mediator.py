"""A correlated equilibrium of one stage game, for any number of players.

It is the solution of a zero-sum game. A mediator picks a joint action; a deviator picks a player and a way for it
to disobey; the mediator wins what that player loses by disobeying. An equilibrium exists, so the mediator can
make sure of 0, and any mixture that does is an equilibrium.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from counterplay.games.kernels import larger, lean_kernel, smaller
from counterplay.games.types import Floats, Ints
from counterplay.solvers.matrix import Stage, make_stage, solve_stage

PENALTIES = (1e3, 1e6, 1e9, 1e15)
"""The prices of disobedience that `weigh_welfare` is tried with, in turn."""
OBEDIENCE = 1e-11
"""What a deviation may gain in an accepted answer, as a share of the payoffs that it puts at stake."""


class Mediator(NamedTuple):
    """Room to solve any stage game up to a size. Joint actions, or *cells*, are in C order over `counts`."""

    counts: Ints
    """[m], to fill: each player's legal actions."""
    payoff: Floats
    """[cells, m], to fill. Every player maximizes."""
    joint: Floats
    """[cells]: the answer."""
    swap: bool
    """Whether a player may disobey after hearing its advice (CE), or only before (CCE)."""
    stage: Stage


def stage_shape(action_counts: Sequence[int], swap: bool) -> tuple[int, int]:
    """The mediator's choices, and the deviator's, which include doing nothing."""
    return math.prod(action_counts), 1 + sum(count * (count - 1) if swap else count for count in action_counts)


def make_mediator(action_counts: Sequence[int], swap: bool = False) -> Mediator:
    cells, columns = stage_shape(action_counts, swap)
    stage = make_stage(cells, columns)
    return Mediator(np.array(action_counts, np.int64), np.zeros((cells, len(action_counts))), stage.row, swap, stage)


@lean_kernel
def correlate(mediator: Mediator) -> bool:
    """Put an equilibrium in `mediator.joint`, and return whether it passed its check.

    It is the pure Nash equilibrium with the best total payoff, if there is any.
    """
    cells, deviations = list_deviations(mediator)
    losses = mediator.stage.payoff
    best_cell, best_total = -1, -np.inf
    for cell in range(cells):
        least, total = 0.0, 0.0
        for deviation in range(deviations):
            least = smaller(least, losses[cell, deviation])
        for player in range(len(mediator.counts)):
            total += mediator.payoff[cell, player]
        if least == 0 and total > best_total:
            best_cell, best_total = cell, total
    if best_cell < 0:
        return solve_stage(mediator.stage, cells, deviations)[1]
    for cell in range(cells):
        mediator.joint[cell] = cell == best_cell
    return True


@lean_kernel
def weigh_welfare(mediator: Mediator, weights: Floats, penalty: float) -> tuple[int, int]:
    """Fill the stage with a game that the equilibrium of the best weighted total solves, and return its shape.

    The mediator wins the total, less `penalty` times what the deviator gains, and the deviator may also do nothing.
    Past some finite penalty, this is the linear program itself: the solution is the best one if it `is_obeyed`.
    """
    cells, deviations = list_deviations(mediator)
    game = mediator.stage.payoff
    low, high = np.inf, -np.inf
    for cell in range(cells):
        total = 0.0
        for player in range(len(weights)):
            total += weights[player] * (mediator.payoff[cell, player] - mediator.payoff[0, player])
        game[cell, deviations], low, high = total, smaller(low, total), larger(high, total)
    scale = 1 / (penalty * (high - low)) if high > low else 0.0
    for cell in range(cells):
        game[cell, deviations] = scale * (game[cell, deviations] - high)
        for deviation in range(deviations):
            game[cell, deviation] += game[cell, deviations]
    return cells, deviations + 1


@lean_kernel
def is_obeyed(mediator: Mediator) -> bool:
    """Whether `mediator.joint` is an equilibrium."""
    cells, deviations = list_deviations(mediator)
    losses = mediator.stage.payoff
    for deviation in range(deviations):
        loss, at_stake, smallest = 0.0, 0.0, np.inf
        for cell in range(cells):
            size = abs(losses[cell, deviation])
            loss += mediator.joint[cell] * losses[cell, deviation]
            at_stake += mediator.joint[cell] * size
            if size > 0:
                smallest = smaller(smallest, size)
        if not loss >= -OBEDIENCE * (at_stake + smallest) - 1e-16:
            return False
    return True


@lean_kernel
def list_deviations(mediator: Mediator) -> tuple[int, int]:
    """Fill the stage with what each deviation loses at each cell, as a share of the range of its player's payoffs.

    Return the numbers of cells and of deviations.
    """
    payoff, losses = mediator.payoff, mediator.stage.payoff
    cells = 1
    for player in range(len(mediator.counts)):
        cells *= mediator.counts[player]
    deviations, stride = 0, cells
    for player in range(len(mediator.counts)):
        count = mediator.counts[player]
        stride //= count
        low, high = np.inf, -np.inf
        for cell in range(cells):
            low, high = smaller(low, payoff[cell, player]), larger(high, payoff[cell, player])
        if count == 1 or low == high:
            continue
        scale = 1 / (high - low)
        for advised in range(count if mediator.swap else 1):
            for played in range(count):
                if mediator.swap and played == advised:
                    continue
                for block in range(0, cells, count * stride):
                    for own in range(count):
                        applies = own == advised or not mediator.swap
                        for base in range(block, block + stride):
                            loss = payoff[base + own * stride, player] - payoff[base + played * stride, player]
                            losses[base + own * stride, deviations] = scale * loss if applies else 0.0
                deviations += 1
    return cells, deviations
