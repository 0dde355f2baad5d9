"""Kernels that allocate nothing, and so need not count references."""

import numba

from counterplay.games.kernels import Function, inlined, kernel


def lean_kernel(function: Function) -> Function:
    """Numba otherwise counts a reference to every array of a named tuple each time that a helper is handed it."""
    compiled = kernel(function)
    if not numba.config.DISABLE_JIT:
        compiled.targetoptions["_nrt"] = False  # type: ignore[attr-defined]
    return compiled


@inlined
def smaller(first: float, second: float) -> float:
    """`min` as one instruction: Numba's own also looks for NaN."""
    return first if first < second else second


@inlined
def larger(first: float, second: float) -> float:
    return first if first > second else second
