"""The (step, state) pairs that play can reach, and the returns that it can earn from them."""

from typing import NamedTuple

import numpy as np

from counterplay.games.errors import InputError
from counterplay.games.kernels import kernel
from counterplay.games.table import END, Table, cell_count, first_cell, paid
from counterplay.games.types import Bools, Floats, Ints


class Pairs(NamedTuple):
    """N pairs, sorted by step and then by state. Values and policies have one row for each.

    A game with no horizon has a single step, which lists every state that play can reach.
    """

    state: Ints
    """int32 [N]"""
    step_start: Ints
    """int64 [steps + 1]. Steps that no episode lives to see are empty."""

    @property
    def size(self) -> int:
        return len(self.state)

    @property
    def step(self) -> Ints:
        """int32 [N]"""
        counts = np.diff(self.step_start)
        return np.repeat(np.arange(len(counts), dtype=np.int32), counts)

    def rows(self, step: int) -> slice:
        return slice(self.step_start[step], self.step_start[step + 1])


class ReturnBounds(NamedTuple):
    """The least and the most that can still be earned from each step: [m + 1, H + 1].

    There is a row for each player, and a last one for the sum over the players.
    """

    low: Floats
    high: Floats


def reachable_pairs(table: Table, initial: Floats, horizon: int | None, limit: int) -> Pairs:
    layers = [np.flatnonzero(initial).astype(np.int32)]
    seen = np.zeros(len(initial), np.bool_)
    found = np.empty(len(initial), np.int32)
    if horizon is None:
        frontier = layers[0]
        seen[frontier] = True
        while len(frontier):
            frontier = found[: _mark_successors(table, 0, frontier, seen, found)].copy()
        layers = [np.flatnonzero(seen).astype(np.int32)]
    size = len(layers[0])
    while horizon is not None and len(layers) < horizon:
        layer = np.sort(found[: _mark_successors(table, len(layers) - 1, layers[-1], seen, found)])
        seen[layer] = False
        settled = not len(layer) or (not table.step_stride and np.array_equal(layer, layers[-1]))
        repeats = horizon - len(layers) if settled else 1
        size += repeats * len(layer)
        if size > limit:
            raise InputError(
                f"with horizon {horizon:,} the game has more than {limit:,} reachable (step, state) pairs; "
                "shorten the horizon, or raise the limit with --max-size"
            )
        layers += [layer] * repeats
    pairs = Pairs(np.concatenate(layers), np.cumsum([0, *map(len, layers)]))
    for array in pairs:
        array.flags.writeable = False
    return pairs


def return_bounds(table: Table, pairs: Pairs, discount: float) -> ReturnBounds:
    shape = (table.reward.shape[1] + 1, len(pairs.step_start))
    bounds = ReturnBounds(np.zeros(shape), np.zeros(shape))
    for column in range(shape[0]):
        _bound_returns(table, pairs, discount, column, bounds.low[column], bounds.high[column])
    return bounds


@kernel
def _mark_successors(table: Table, step: int, states: Ints, seen: Bools, found: Ints) -> int:
    """List in `found` the successors of `states` that are not yet `seen`, and count them."""
    count = 0
    for state in states:
        cell = first_cell(table, step, state)
        for outcome in range(table.outcome_start[cell], table.outcome_start[cell + cell_count(table, state)]):
            successor = table.next_state[outcome]
            if successor != END and not seen[successor]:
                seen[successor] = True
                found[count] = successor
                count += 1
    return count


@kernel
def _bound_returns(table: Table, pairs: Pairs, discount: float, column: int, low: Floats, high: Floats) -> None:
    players = table.reward.shape[1]
    first, last = (column, column + 1) if column < players else (0, players)
    later = np.zeros((len(table.rank) + 1, 2))
    now = np.zeros_like(later)
    for step in range(len(pairs.step_start) - 2, -1, -1):
        for row in range(pairs.step_start[step], pairs.step_start[step + 1]):
            state = pairs.state[row]
            least, most = np.inf, -np.inf
            start = first_cell(table, step, state)
            for cell in range(start, start + cell_count(table, state)):
                for outcome in range(table.outcome_start[cell], table.outcome_start[cell + 1]):
                    reward = 0.0
                    for player in range(first, last):
                        reward += paid(table, cell, outcome, player)
                    least = min(least, reward + discount * later[table.next_state[outcome], 0])
                    most = max(most, reward + discount * later[table.next_state[outcome], 1])
            now[state, 0], now[state, 1] = least, most
            is_first = row == pairs.step_start[step]
            low[step] = least if is_first else min(low[step], least)
            high[step] = most if is_first else max(high[step], most)
        now, later = later, now
