"""Large games from files: ten times the rows or states, and the memory that a million states take."""

import json
import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from harness import Row, call

import counterplay

ACTIONS, SUCCESSORS, HORIZON = 5, 3, 10
LINEAR = 13
"""What counts as about ten times."""


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        small, large = (cost("read", write_table(folder, states)) for states in (1_400, 14_000))
        yield from ratios("Reading a CSV of 1,050,000 rows, over 105,000", small, large)
        small, large = (cost("solve", write_npz(folder, states)) for states in (10**5, 10**6))
        yield from ratios("Loading, solving and evaluating 10⁶ states, over 10⁵", small, large)
        yield Row("Peak memory for those 10⁶ states, in GB", large["peak"], at_most=5)


def ratios(what, small, large):
    for key, label, unit in (("seconds", "CPU time", "s"), ("growth", "memory", "GB")):
        detail = f"{large[key]:.3g} {unit} over {small[key]:.3g} {unit}"
        yield Row(f"{what}: {label}", large[key] / small[key], at_most=LINEAR, detail=detail)


def random_arrays(states):
    """In NumPy's default types, which are the widest. Every state is a start, so every pair is reachable."""
    rng, grid = np.random.default_rng(0), (states, ACTIONS, ACTIONS)
    return {
        "next_states": rng.integers(states, size=(*grid, SUCCESSORS)),
        "next_probs": rng.dirichlet(np.ones(SUCCESSORS), size=grid),
        "rewards": rng.random(grid),
        "initial": np.full(states, 1 / states),
        "horizon": HORIZON,
    }


def write_npz(folder, states):
    np.savez(folder / "game.npz", **random_arrays(states))
    return folder / "game.npz"


def write_table(folder, states):
    return counterplay.export(counterplay.load(**random_arrays(states)), folder / "game.csv")


def cost(job, path):
    """Each job has a process of its own, so that the peak memory is its own."""
    return json.loads(call([sys.executable, __file__, job, path]))


def work(job, path):
    game = counterplay.load(path)
    if job == "solve":
        assert counterplay.evaluate(game, *counterplay.solve(game).policies).nash_conv < 1e-6


def peak_gigabytes():
    status = Path("/proc/self/status")
    if status.exists():  # on Linux, getrusage would count the peak of the parent too
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e9
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e9


def report_cost(job, path):
    with tempfile.TemporaryDirectory() as folder:
        work(job, (write_npz if job == "solve" else write_table)(Path(folder), 10))  # loads the kernels
    before, started = peak_gigabytes(), time.process_time()
    work(job, path)
    seconds = time.process_time() - started
    print(json.dumps({"seconds": seconds, "peak": peak_gigabytes(), "growth": peak_gigabytes() - before}))


if __name__ == "__main__":
    report_cost(*sys.argv[1:])
