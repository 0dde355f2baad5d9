"""The certified policy of V-learning (Jin, Liu, Wang and Yu 2021): its exact values, and a bound on its gap.

The players draw an episode k together. At (h, s) they draw one of the batches that visited that pair before k, by its
weight in the running mean; move k to that batch; and each plays the policy that it held then. If there was no such
visit, they play uniformly to the end. A deviator who is shown k can only do better than one who is not, and its best
return follows the same running means as the values do. That gives the bound.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from counterplay.games.kernels import kernel
from counterplay.games.model import Game
from counterplay.games.strategy import uniform_strategy
from counterplay.games.table import Table, cell_count, expected_next, first_cell
from counterplay.games.types import Floats, Ints
from counterplay.solvers.history import History
from counterplay.solvers.play import Play, cell_chances, cells_apart, independent_play, most_cells


@dataclass(frozen=True, kw_only=True)
class GapBounds:
    """In the game's reward units."""

    values: list[float]
    """Each player's exact expected return, when the players share their draws."""
    gain_bounds: list[float]
    """At most what each player gains by ignoring its advice."""
    cce_gap_bound: float
    ce_gap_bound: float
    nash_conv_bound: float | None
    """In a zero-sum game: at most the duality gap when the players draw separately."""


class _Layer(NamedTuple):
    """The entries of one step, by stamp. Each reachable state comes first with stamp 0, for uniform play."""

    state: Ints
    stamp: Ints
    weight: Floats
    returns: Floats
    """[·, 3]: once the entry is in the mean, the return of one who obeys, ignores its advice, or hears and swaps it."""


_OBEYS, _IGNORES, _SWAPS = range(3)


def bound_gaps(game: Game, histories: Sequence[History]) -> GapBounds:
    """`histories` has one for each player. They must differ only in their policies."""
    assert game.horizon is not None
    shared, pairs = histories[0], game.pairs
    order = np.argsort(shared.step, kind="stable")
    edges = np.searchsorted(shared.step[order], np.arange(game.horizon + 1))
    uniform = [uniform_strategy(game, player) for player in range(game.players)]
    later = [_Layer(shared.state[:0], shared.stamp[:0], shared.weight[:0], np.empty((0, 3)))] * game.players
    worth = np.zeros((3, game.state_count + 1))
    places = np.empty(game.state_count, np.int32)
    for step in reversed(range(game.horizon)):
        entries, rows = order[edges[step] : edges[step + 1]], pairs.rows(step)
        states = pairs.state[rows]
        places[states] = np.arange(len(states))
        state = np.concatenate([states, shared.state[entries]])
        stamp = np.concatenate([np.zeros(len(states), np.int64), shared.stamp[entries]])
        weight = np.concatenate([np.ones(len(states)), shared.weight[entries]])
        held = [np.concatenate([uniform[seat][rows], each.policy[entries]]) for seat, each in enumerate(histories)]
        play = independent_play(game, held)
        for player, actions in enumerate(game.action_counts):
            layer = _Layer(state, stamp, weight, np.empty((len(state), 3)))
            means = np.zeros((len(states), 3, actions, actions))
            room = np.empty((4, most_cells(game)))
            _back_up(
                game.table, step, float(game.discount), play, player, layer, later[player], worth, places, means, room
            )
            later[player] = layer

    chances = _start_chances(game, later[0], shared.episodes)
    values, ignoring, swapping = np.array([chances @ layer.returns for layer in later]).T
    gains = ignoring - values
    return GapBounds(
        values=values.tolist(),
        gain_bounds=gains.tolist(),
        cce_gap_bound=max(0.0, float(gains.max())),
        ce_gap_bound=max(0.0, float((swapping - values).max())),
        nash_conv_bound=max(0.0, float(gains.sum())) if game.zero_sum else None,
    )


def _start_chances(game: Game, first: _Layer, episodes: int) -> Floats:
    """For each entry of step 0, the chance that play starts in its state with it as the last visit before k."""
    order = np.argsort(first.state, kind="stable")
    state, stamp = first.state[order], first.stamp[order]
    replaced = np.append(np.where(state[1:] == state[:-1], stamp[1:], episodes), episodes)
    chances = np.empty(len(order))
    chances[order] = game.initial[state] * (replaced - stamp) / episodes
    return chances


@kernel
def _back_up(
    table: Table,
    step: int,
    discount: float,
    play: Play,
    player: int,
    layer: _Layer,
    later: _Layer,
    worth: Floats,
    places: Ints,
    means: Floats,
    room: Floats,
) -> None:
    """Fill `layer.returns`. `means[·, kind, b, a]` is the running mean of π(b) times the return of playing a."""
    chances, returns = room[3], room[:3]
    replayed = 0
    for entry, state in enumerate(layer.state):
        while replayed < len(later.state) and later.stamp[replayed] < max(1, layer.stamp[entry]):
            for kind in range(3):
                worth[kind, later.state[replayed]] = later.returns[replayed, kind]
            replayed += 1
        cell_chances(table, play, entry, state, chances)
        start, cells = first_cell(table, step, state), cell_count(table, state)
        legal, stride = table.legal_count[state, player], cells_apart(table, state, player)
        alpha, mean = layer.weight[entry], means[places[state]]
        mean *= 1 - alpha
        for kind in range(3):
            next_worth = worth[kind]
            for cell in range(cells):
                follows = expected_next(table, start + cell, next_worth)
                returns[kind, cell] = table.reward[start + cell, player] + discount * follows
            for block in range(0, cells, legal * stride):
                for base in range(block, block + stride):
                    for advice in range(legal):
                        chance = alpha * chances[base + advice * stride]
                        for action in range(legal):
                            mean[kind, advice, action] += chance * returns[kind, base + action * stride]
        obeys, ignores, swaps = 0.0, -np.inf, 0.0
        for rank in range(legal):
            obeys += mean[_OBEYS, rank, rank]
            ignores = max(ignores, mean[_IGNORES, :legal, rank].sum())
            swaps += mean[_SWAPS, rank, :legal].max()
        layer.returns[entry] = obeys, ignores, swaps
