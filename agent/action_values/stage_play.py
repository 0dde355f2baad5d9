"""How the learners that keep a table of Q choose their play, at n (step, state) pairs at once.

An answer that misses the solver's tolerance is used as it is: the estimates are far less exact than that.
"""

import numpy as np

from counterplay.games.kernels import inlined, kernel
from counterplay.games.types import Bools, Floats, Ints
from counterplay.solvers.matrix import Stage, make_stage, solve_stage
from counterplay.solvers.mediator import Mediator, correlate


def maximin(q: Floats, legal: Bools) -> tuple[Floats, Floats]:
    """The strategies [n, A] that secure the most in the matrices `q` [n, A, B], and what they secure [n]."""
    strategies, values = np.zeros(q.shape[:2]), np.empty(len(q))
    _maximin(np.ascontiguousarray(q), np.ascontiguousarray(legal), make_stage(*q.shape[1:]), strategies, values)
    return strategies, values


def correlated_play(q: Floats, legal: Bools, choices: Ints, mediator: Mediator) -> Floats:
    """An equilibrium [n, J] of each game `q` [n, J, m], in which each player has `choices` [n, m] legal actions."""
    joint = np.zeros(legal.shape)
    _correlate(q, legal, choices, mediator, joint)
    return joint


@kernel
def _maximin(q: Floats, legal: Bools, stage: Stage, strategies: Floats, values: Floats) -> None:
    actions = np.empty(q.shape[1], np.int64)
    for pair in range(len(q)):
        rows = columns = 0
        for action in range(q.shape[1]):
            column = 0
            for reply in range(q.shape[2]):
                if legal[pair, action, reply]:
                    stage.payoff[rows, column] = q[pair, action, reply]
                    column += 1
            if column:
                actions[rows], rows, columns = action, rows + 1, column
        values[pair], _ = solve_stage(stage, rows, columns)
        _share_safe_rows(stage, rows, columns, values[pair])
        for row in range(rows):
            strategies[pair, actions[row]] = stage.row[row]


@inlined
def _share_safe_rows(stage: Stage, rows: int, columns: int, value: float) -> None:
    """If several actions each secure the value, play them equally often."""
    safe = 0
    for row in range(rows):
        safe += stage.payoff[row, :columns].min() >= value
    if safe > 1:
        for row in range(rows):
            stage.row[row] = (stage.payoff[row, :columns].min() >= value) / safe


@kernel
def _correlate(q: Floats, legal: Bools, choices: Ints, mediator: Mediator, joint: Floats) -> None:
    moves, best = np.empty(q.shape[1], np.int64), np.empty(q.shape[2])
    for pair in range(len(q)):
        cells = 0
        best[:] = -np.inf
        for move in range(q.shape[1]):
            if legal[pair, move]:
                for player in range(q.shape[2]):
                    mediator.payoff[cells, player] = q[pair, move, player]
                    best[player] = max(best[player], q[pair, move, player])
                moves[cells] = move
                cells += 1
        if not _share_ideal_cells(mediator, cells, best):
            for player in range(q.shape[2]):
                mediator.counts[player] = choices[pair, player]
            correlate(mediator)
        for cell in range(cells):
            joint[pair, moves[cell]] = mediator.joint[cell]


@inlined
def _share_ideal_cells(mediator: Mediator, cells: int, best: Floats) -> bool:
    """Spread play evenly over the cells that give every player its `best`, if there are any.

    That is an equilibrium. Untried joint actions are such cells, so one batch tries them all.
    """
    ideal = 0
    for cell in range(cells):
        suits_all = True
        for player in range(len(best)):
            suits_all &= mediator.payoff[cell, player] == best[player]
        mediator.joint[cell] = suits_all
        ideal += suits_all
    for cell in range(cells if ideal else 0):
        mediator.joint[cell] /= ideal
    return ideal > 0
