"""Correlated equilibria of general-sum games: finding one by backward induction, and measuring a joint policy."""

import math
from typing import NamedTuple

import numpy as np

from counterplay.games.errors import InputError
from counterplay.games.kernels import lean_kernel
from counterplay.games.model import Game
from counterplay.games.strategy import legal_mask
from counterplay.games.table import Table, cell_count, expected_next, first_cell
from counterplay.games.types import Floats, Ints
from counterplay.solvers.evaluation import Gaps, measure
from counterplay.solvers.matrix import solve_matrix, solve_stage
from counterplay.solvers.mediator import PENALTIES, Mediator, is_obeyed, make_mediator, stage_shape, weigh_welfare
from counterplay.solvers.play import joint_play
from counterplay.solvers.stationary import Chain, policy_iteration

STATIONARY_ROUNDS = 20


class Layer(NamedTuple):
    """The n states of one step, and the answers for them."""

    step: int
    states: Ints
    value: Floats
    """[n, m]"""
    joint: Floats
    """[n, A₁ · … · Aₘ]. Each row starts with the probabilities of the state's cells."""


def evaluate_joint(game: Game, strategy: Floats) -> Gaps:
    """The exact gaps of the Markov joint strategy [N, A₁, …, Aₘ]."""
    return measure(game, joint_play(game, strategy))[0]


def correlated_equilibrium(game: Game, swap: bool, weights: Floats) -> Floats:
    """[N, A₁, …, Aₘ]: at each stage, the CCE (or with `swap` the CE) with the best weighted sum of the returns.

    With no horizon the iteration need not converge, so the caller must check the gap.
    """
    game.check_joint_size()
    counts = game.table.legal_count.max(axis=0).tolist()
    if (size := math.prod(stage_shape(counts, swap))) > game.max_size:
        raise InputError(
            f"each stage of this game is a linear program with {size:,} entries, and the limit is {game.max_size:,}; "
            f"{'a CCE needs fewer, or ' if swap else ''}raise the limit with --max-size"
        )
    mediator = make_mediator(counts, swap)

    def improve(values: Floats) -> tuple[Floats, Floats]:
        return _backward(game, mediator, weights, values)

    def evaluate(strategy: Floats, values: Floats) -> Floats:
        chain = Chain(game, joint_play(game, strategy))
        return np.stack([chain.returns(player, values[:, player]) for player in range(game.players)], axis=1)

    if game.horizon is not None:
        return _backward(game, mediator, weights)[1]
    start = np.zeros((game.pairs.size, game.players))
    return policy_iteration(start, improve, evaluate, game.discount, STATIONARY_ROUNDS).choice


def _backward(game: Game, mediator: Mediator, weights: Floats, final: Floats | None = None) -> tuple[Floats, Floats]:
    """The values [N, m] and the strategy. With no horizon there is one step, and then states are worth `final`."""
    pairs, table = game.pairs, game.table
    value, joint = np.zeros((pairs.size, game.players)), np.zeros((pairs.size, math.prod(game.action_counts)))
    later = np.zeros((game.players, game.state_count + 1))
    if final is not None:
        later[:, pairs.state] = final.T
    for step in reversed(range(game.horizon or 1)):
        rows = pairs.rows(step)
        layer, row = Layer(step, pairs.state[rows], value[rows], joint[rows]), 0
        while (row := _solve_layer(table, float(game.discount), later, mediator, weights, layer, row)) < len(
            layer.states
        ):
            chances = _solve_carefully(mediator, weights)
            layer.joint[row, : len(chances)], layer.value[row] = chances, chances @ mediator.payoff[: len(chances)]
            row += 1
        later[:, layer.states] = layer.value.T
        legal = legal_mask(game, layer.states, None).reshape(layer.joint.shape)
        chances = layer.joint[np.arange(joint.shape[1]) < legal.sum(axis=1, keepdims=True)]
        layer.joint[:] = 0.0
        layer.joint[legal] = chances
    return value, joint.reshape(-1, *game.action_counts)


def _solve_carefully(mediator: Mediator, weights: Floats) -> Floats:
    """The stage that the kernel stopped at, with ever higher penalties. An infinite one asks for any equilibrium."""
    for penalty in (*PENALTIES, math.inf):
        cells, columns = weigh_welfare(mediator, weights, penalty)
        mediator.joint[:cells] = solve_matrix(mediator.stage.payoff[:cells, :columns]).row
        if is_obeyed(mediator):
            break
    return mediator.joint[:cells]


@lean_kernel
def _solve_layer(
    table: Table, discount: float, later: Floats, mediator: Mediator, weights: Floats, layer: Layer, start: int
) -> int:
    """Solve the states from row `start` on. Stop at one whose answer fails its check, and return its row."""
    players = len(later)
    for row in range(start, len(layer.states)):
        state = layer.states[row]
        first, cells = first_cell(table, layer.step, state), cell_count(table, state)
        for player in range(players):
            mediator.counts[player] = table.legal_count[state, player]
            for cell in range(cells):
                to_come = expected_next(table, first + cell, later[player])
                mediator.payoff[cell, player] = table.reward[first + cell, player] + discount * to_come
        columns = weigh_welfare(mediator, weights, PENALTIES[0])[1]
        if not (solve_stage(mediator.stage, cells, columns)[1] and is_obeyed(mediator)):
            return row
        for cell in range(cells):
            layer.joint[row, cell] = mediator.joint[cell]
            for player in range(players):
                layer.value[row, player] += mediator.joint[cell] * mediator.payoff[cell, player]
    return len(layer.states)
