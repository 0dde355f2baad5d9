"""Nash value iteration beside a compiled loop around QuantEcon, start-up of the quick commands, and scaling."""

import sys
import tempfile
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numba
import numpy as np
from harness import COMMAND, Row, call, side_by_side

import counterplay
from counterplay.solvers.nash import nash_value_iteration

ONE_CACHED_FUNCTION = """
import numba, numpy

@numba.njit(cache=True)
def total(values):
    return values.sum()

print(total(numpy.ones(3)))
"""
BARE_TYPER = """
import typer

def main(name: str): ...

typer.run(main)
"""


def random_arrays(states, actions, successors):
    """Play starts anywhere, so that both sides solve every state at every step."""
    rng = np.random.default_rng(0)
    grid = (states, actions, actions)
    return {
        "next_states": rng.integers(states, size=(*grid, successors), dtype=np.int32),
        "next_probs": rng.dirichlet(np.ones(successors), size=grid),
        "rewards": rng.random(grid),
        "initial": np.full(states, 1 / states),
    }


def quantecon_loop():
    from quantecon.optimize import minmax

    @numba.njit
    def solve(next_states, next_probs, rewards, horizon):
        states, rows, columns, successors = next_states.shape
        value = np.zeros((horizon + 1, states))
        first, second = np.empty((horizon, states, rows)), np.empty((horizon, states, columns))
        payoff = np.empty((rows, columns))
        for step in range(horizon - 1, -1, -1):
            later = value[step + 1]
            for state in range(states):
                for i in range(rows):
                    for j in range(columns):
                        total = rewards[state, i, j]
                        for k in range(successors):
                            total += next_probs[state, i, j, k] * later[next_states[state, i, j, k]]
                        payoff[i, j] = total
                value[step, state], first[step, state], second[step, state] = minmax(payoff)
        return value[0], first, second

    return solve


def value_iteration():
    arrays, peer = random_arrays(20_000, 5, 4), quantecon_loop()
    game = counterplay.load(**arrays, horizon=40)

    def theirs():
        return peer(arrays["next_states"], arrays["next_probs"], arrays["rewards"], 40)[0]

    np.testing.assert_allclose(nash_value_iteration(game).value[:20_000], theirs(), atol=1e-6)
    peer_seconds, threaded, alone = side_by_side(
        theirs, lambda: nash_value_iteration(game), lambda: nash_value_iteration(game, threads=1), rounds=5
    )
    what = "Nash value iteration, times a compiled QuantEcon loop"
    yield Row(what, peer_seconds / threaded, at_least=2, detail=f"{threaded:.3f} s against {peer_seconds:.3f} s")
    yield Row("The same on one thread", peer_seconds / alone, detail=f"{alone:.3f} s against {peer_seconds:.3f} s")


def start_up():
    with tempfile.TemporaryDirectory() as folder:
        numba_script, typer_script = Path(folder, "one_function.py"), Path(folder, "bare.py")
        numba_script.write_text(ONE_CACHED_FUNCTION)
        typer_script.write_text(BARE_TYPER)
        for arguments, peer, named in (
            (["solve", "soccer"], [numba_script], "one cached Numba function"),
            (["evaluate", "soccer", "uniform"], [numba_script], "one cached Numba function"),
            (["solve", "jamming:horizon=8"], [numba_script], "one cached Numba function"),
            (["--help"], [typer_script, "--help"], "a bare Typer program"),
        ):
            works = [lambda line=line: call(line) for line in ([COMMAND, *arguments], [sys.executable, *peer])]
            side_by_side(*works, rounds=1)  # fills both caches
            ours, theirs = side_by_side(*works, rounds=7)
            detail = f"{ours:.3f} s against {theirs:.3f} s"
            yield Row(f"{' '.join(arguments)}, times {named}", ours / theirs, at_most=1.5, detail=detail)


def peak_bytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def scaling():
    """Ten times the actions is a hundred times the table, and so a hundred times the job."""
    small = counterplay.load(**random_arrays(2_000, 5, 4), horizon=20)
    for what, job, large in (
        ("states", 10, counterplay.load(**random_arrays(20_000, 5, 4), horizon=20)),
        ("horizon", 10, replace(small, horizon=200)),
        ("actions", 100, counterplay.load(**random_arrays(2_000, 50, 4), horizon=20)),
    ):
        works = [lambda game=game: counterplay.solve(game) for game in (small, large)]
        memory = [peak_bytes(work) for work in works]
        before, after = side_by_side(*works)
        detail = f"{before:.3f} s, then {after:.3f} s"
        yield Row(f"solve, ten times the {what}: growth in time", after / before, at_most=1.3 * job, detail=detail)
        yield Row(f"solve, ten times the {what}: growth in memory", memory[1] / memory[0], at_most=1.3 * job)


def no_horizon():
    game = counterplay.load(**random_arrays(20_000, 5, 4), discount=0.999)
    solution = counterplay.solve(game)
    what = "Seconds to solve 20,000 states with no horizon, discount 0.999"
    yield Row(what, solution.solve_seconds, detail=f"tolerance {solution.tolerance:.1e}")


def measure():
    for part in (value_iteration, start_up, scaling, no_horizon):
        yield from part()
