"""The (step, state) pairs that play can reach, and the returns that it can earn from them."""

from typing import NamedTuple

import numpy as np

from counterplay.games.errors import InputError
from counterplay.games.kernels import inlined, kernel, larger, lean_kernel, smaller
from counterplay.games.table import END, Table, cell_count, first_cell, outcomes_of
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


def return_bounds(table: Table, pairs: Pairs, discount: float, rewards_cancel: bool) -> ReturnBounds:
    players = table.reward.shape[1]
    low, high = np.zeros((2, players + 1, len(pairs.step_start)))
    mirrored = rewards_cancel and players == 2
    for column in range(1 if mirrored else players + 1):
        room = np.zeros((2, len(table.rank) + 1, 2))
        _bound_returns(table, pairs, float(discount), column, room, low[column], high[column])
    if mirrored:
        low[1], high[1] = 0.0 - high[0], 0.0 - low[0]
    return ReturnBounds(low, high)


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


@lean_kernel
def _bound_returns(
    table: Table, pairs: Pairs, discount: float, column: int, room: Floats, low: Floats, high: Floats
) -> None:
    players = table.reward.shape[1]
    first, last = (column, column + 1) if column < players else (0, players)
    for step in range(len(pairs.step_start) - 2, -1, -1):
        now, later = room[step % 2], room[1 - step % 2]
        for row in range(pairs.step_start[step], pairs.step_start[step + 1]):
            state = pairs.state[row]
            least, most = np.inf, -np.inf
            start = first_cell(table, step, state)
            for cell in range(start, start + cell_count(table, state)):
                reward = _total(table.reward, cell, first, last)
                worst, best = np.inf, -np.inf
                for outcome in outcomes_of(table, cell):
                    if len(table.outcome_reward):
                        reward = _total(table.outcome_reward, outcome, first, last)
                    worst = smaller(worst, reward + discount * later[table.next_state[outcome], 0])
                    best = larger(best, reward + discount * later[table.next_state[outcome], 1])
                least, most = smaller(least, worst), larger(most, best)
            now[state, 0], now[state, 1] = least, most
            is_first = row == pairs.step_start[step]
            low[step] = least if is_first else smaller(low[step], least)
            high[step] = most if is_first else larger(high[step], most)


@inlined
def _total(rewards: Floats, row: int, first: int, last: int) -> float:
    total: float = rewards[np.uint64(row), np.uint64(first)]
    for player in range(first + 1, last):
        total += rewards[row, player]
    return total
