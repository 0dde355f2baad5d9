"""Nash value iteration (Shapley 1953): backward induction with a matrix game at each (step, state)."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numba
import numpy as np

from counterplay.games.kernels import inlined, lean_kernel
from counterplay.games.model import Game
from counterplay.games.table import Table, expected_next, first_cell
from counterplay.games.types import Floats, Ints
from counterplay.solvers.matrix import Stage, check_answer, make_stage, solve_matrix, solve_stage
from counterplay.solvers.play import independent_play
from counterplay.solvers.response import stationary_deviation
from counterplay.solvers.stationary import PRECISION, Chain, policy_iteration, updates_in_round

MAX_THREADS = 8
CELLS_PER_THREAD = 25_000
"""A smaller share of a step is solved in less time than it takes to hand it over."""
FIRST_UPDATES = 24
"""With no horizon, this many Bellman updates cost less than the best responses of one round."""
NEWTON_ROUNDS = 8


class Equilibrium(NamedTuple):
    """One row for each reachable pair."""

    value: Floats
    """[N]: player 0's return from there on."""
    strategies: tuple[Floats, Floats]
    """[N, A] and [N, B]"""
    error: float = 0.0
    """With no horizon, a bound on the error of `value`."""


class Sweep(NamedTuple):
    """What backward induction reads and writes. The arrays other than `later` have a row for each reachable pair."""

    state: Ints
    discount: float
    leeway: float
    """A duality gap that is accepted whatever the payoffs, because `later` is no more exact than that."""
    later: Floats
    """[S + 1]: the values at the next step, and 0 for the end of the episode."""
    value: Floats
    first: Floats
    second: Floats


def nash_value_iteration(game: Game, threads: int | None = None) -> Equilibrium:
    """An equilibrium of the two-player game in which player 0 maximizes its return and player 1 minimizes it.

    The states of a large step are shared among `threads`, whose number does not change the result.
    """
    return _stationary(game.opposed_to(0), threads) if game.horizon is None else _backward(game, threads)


def _stationary(game: Game, threads: int | None) -> Equilibrium:
    """Hoffman and Karp's method: player 0 improves its strategy, and each one is worth what it guarantees.

    Those values only rise, so it converges where Newton's method may cycle. But they creep where both sides can stall
    for ever, so plain value iteration runs alongside, and its strategy counts wherever it guarantees more.
    In the first rounds it takes one Newton step, to the returns of both its strategies, which often ends the creeping.
    """
    plain, rounds = np.zeros(game.pairs.size), itertools.count()

    def improve(values: Floats) -> tuple[Floats, tuple[Floats, Floats]]:
        return _backward(game, threads, values)[:2]

    def guaranteed(strategies: tuple[Floats, Floats], guess: Floats) -> Floats:
        return -stationary_deviation(game, independent_play(game, strategies), 1, False, -guess).values

    def evaluate(strategies: tuple[Floats, Floats], guess: Floats) -> Floats:
        nonlocal plain
        floor = guaranteed(strategies, guess)
        updates = updates_in_round(done := next(rounds), FIRST_UPDATES)
        for update in range(updates):
            plain, strategies = improve(np.maximum(plain, floor))
            if update == updates // 2 and done < NEWTON_ROUNDS:
                plain = Chain(game, independent_play(game, strategies)).returns(0, plain)
        return np.maximum(floor, guaranteed(strategies, plain))

    found = policy_iteration(plain, improve, evaluate, game.discount)
    return Equilibrium(found.values, found.choice, found.error)


def _backward(game: Game, threads: int | None, final: Floats | None = None) -> Equilibrium:
    """Backward induction. A game with no horizon has one step, after which its states are worth `final`."""
    pairs = game.pairs
    first, second = (np.zeros((pairs.size, count)) for count in game.action_counts)
    later = np.zeros(game.state_count + 1)
    if final is not None:
        later[pairs.state] = final
    leeway = PRECISION / 2 * float(np.abs(later).max())
    sweep = Sweep(pairs.state, float(game.discount), leeway, later, np.zeros(pairs.size), first, second)
    most_threads, cells_per_state = threads or _usable_cores(), game.table.cell_start[-1] / game.state_count
    with ThreadPoolExecutor(most_threads) as pool:
        stage = make_stage(*game.action_counts)
        for step in reversed(range(game.horizon or 1)):
            start, stop = pairs.step_start[step : step + 2].tolist()
            parts = min(most_threads, stop - start, int((stop - start) * cells_per_state / CELLS_PER_THREAD))
            if parts > 1:
                edges = [start + (stop - start) * part // parts for part in range(parts + 1)]
                list(pool.map(partial(_solve_rows, game, sweep, None, step), edges, edges[1:]))
            else:
                _solve_rows(game, sweep, stage, step, start, stop)
            later[pairs.state[start:stop]] = sweep.value[start:stop]
    return Equilibrium(sweep.value, (first, second))


def _usable_cores() -> int:
    return min(MAX_THREADS, numba.config.NUMBA_NUM_THREADS)


def _solve_rows(game: Game, sweep: Sweep, stage: Stage | None, step: int, row: int, stop: int) -> None:
    # A thread makes its own stage, with rows to spare so that it shares no cache line with another's.
    stage = stage or make_stage(*(count + 8 for count in game.action_counts))
    while (row := _solve_until_miss(game.table, sweep, stage, step, row, stop)) < stop:
        rows, columns = (legal[sweep.state[row]] for legal in game.legal)
        answer = solve_matrix(stage.payoff[: rows.sum(), : columns.sum()])
        sweep.value[row], sweep.first[row, rows], sweep.second[row, columns] = answer
        row += 1


@lean_kernel
def _solve_until_miss(table: Table, sweep: Sweep, stage: Stage, step: int, start: int, stop: int) -> int:
    """Solve the pairs from row `start` to `stop`. Halt at one whose answer fails its check, and return its row."""
    for row in range(start, stop):
        state = sweep.state[row]
        rows, columns = _legal(table, state, 0), _legal(table, state, 1)
        cell = first_cell(table, step, state)
        for i in range(rows):
            for j in range(columns):
                to_come = expected_next(table, cell, sweep.later)
                stage.payoff[i, j] = table.reward[np.uint64(cell), 0] + sweep.discount * to_come
                cell += 1
        sweep.value[row], exact = solve_stage(stage, rows, columns)
        if not exact and not check_answer(stage, rows, columns, sweep.value[row], sweep.leeway)[1]:
            return row
        _spread(table, state, 0, stage.row, sweep.first, row)
        _spread(table, state, 1, stage.column, sweep.second, row)
    return stop


@inlined
def _legal(table: Table, state: int, player: int) -> int:
    """Widened, so that `solve_stage` is compiled for one type."""
    return np.int64(table.legal_count[state, player])  # type: ignore[return-value]


@inlined
def _spread(table: Table, state: int, player: int, by_rank: Floats, strategy: Floats, row: int) -> None:
    for action in range(strategy.shape[1]):
        rank = table.rank[state, player, action]
        strategy[row, action] = by_rank[rank] if rank >= 0 else 0.0
