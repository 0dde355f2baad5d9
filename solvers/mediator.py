"""A correlated equilibrium of one stage game, for any number of players.

It is the solution of a zero-sum game. A mediator picks a joint action; a deviator picks a player and a way for it
to disobey; the mediator wins what that player loses by disobeying. An equilibrium exists, so the mediator can
make sure of 0, and any mixture that does is an equilibrium.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from counterplay.games.kernels import kernel
from counterplay.games.types import Floats, Ints
from counterplay.solvers.matrix import Stage, make_stage, solve_stage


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


def make_mediator(action_counts: Sequence[int], swap: bool = False) -> Mediator:
    cells = math.prod(action_counts)
    deviations = sum(count * (count - 1) if swap else count for count in action_counts)
    stage = make_stage(cells, deviations + 1)
    return Mediator(np.array(action_counts, np.int64), np.zeros((cells, len(action_counts))), stage.row, swap, stage)


@kernel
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
            least = min(least, losses[cell, deviation])
        for player in range(len(mediator.counts)):
            total += mediator.payoff[cell, player]
        if least == 0 and total > best_total:
            best_cell, best_total = cell, total
    if best_cell < 0:
        return solve_stage(mediator.stage, cells, deviations)[1]
    for cell in range(cells):
        mediator.joint[cell] = cell == best_cell
    return True


@kernel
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
            low, high = min(low, payoff[cell, player]), max(high, payoff[cell, player])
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
