"""The sparse linear system (I − γP)x = b of a discounted Markov chain."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from counterplay.games.types import Floats

RESIDUAL = 1e-14
"""The residual aimed at, as a share of the largest entry of the solution."""
DIRECT_SIZE = 300
"""Up to this many states, factoring the system is cheaper than trying to do without."""
KRYLOV_STEPS = 60


def largest(array: Floats) -> float:
    return float(np.abs(array).max())


def solve_chain(system: Any, target: Floats, guess: Floats | None, discount: float) -> Floats:
    """Refine `guess`, moving on to the next method when one stops shrinking the residual.

    BiCGSTAB alone suits chains that mix quickly, whose factors would be dense. Slow chains, such as cycles and grids,
    have sparse factors, which precondition it. Plain iteration is slow, but cannot fail.
    """
    from scipy.sparse.linalg import spilu

    solution = np.zeros(len(target)) if guess is None or not target.any() else guess
    residual = target - system @ solution

    def solved(slack: float = 1.0) -> bool:
        return largest(residual) <= slack * RESIDUAL * largest(solution)

    for factored in (False, True) if len(target) > DIRECT_SIZE else (True,):
        if solved(slack=5):
            return solution
        precondition = spilu(system.tocsc(), 1e-12, 30, diag_pivot_thresh=0).solve if factored else np.asarray
        while not solved():
            size = largest(residual)
            goal = max(1e-9, RESIDUAL / 2 * largest(solution) / size)
            with np.errstate(all="ignore"):
                candidate = solution + size * _bicgstab(system, residual / size, precondition, goal)
                remaining = target - system @ candidate
            if not largest(remaining) <= max(size / 10, RESIDUAL * largest(solution)):
                break
            solution, residual = candidate, remaining
    for _ in range(int(-math.log(RESIDUAL) / (1 - discount))):
        if solved(slack=10):
            break
        solution = solution + residual
        residual = target - system @ solution
    return solution


def _bicgstab(system: Any, target: Floats, precondition: Callable[[Floats], Floats], goal: float) -> Floats:
    """The iterate of van der Vorst's method with the least residual, stopping at `goal`.

    SciPy's returns the last iterate, and its dot products wake BLAS threads, which on a busy machine costs more than
    all the rest.
    """
    shadow = np.cos(np.arange(len(target)))  # a sparse residual would soon be orthogonal to itself, and break down
    best = solution = np.zeros(len(target))
    residual, direction, overlap, least = target, target, _dot(shadow, target), largest(target)
    for _ in range(KRYLOV_STEPS):
        step = precondition(direction)
        moved = system @ step
        length = overlap / _dot(shadow, moved)
        solution, residual = solution + length * step, residual - length * moved
        if largest(residual) <= goal:
            return solution
        smoothing = precondition(residual)
        smoothed = system @ smoothing
        weight = _dot(smoothed, residual) / _dot(smoothed, smoothed)
        solution, residual = solution + weight * smoothing, residual - weight * smoothed
        if (size := largest(residual)) < least:
            best, least = solution, size
        if not size > goal:
            break
        before, overlap = overlap, _dot(shadow, residual)
        direction = residual + overlap / before * length / weight * (direction - weight * moved)
    return best


def _dot(first: Floats, second: Floats) -> np.float64:
    return np.float64(np.einsum("i,i", first, second))
