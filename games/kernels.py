"""The decorator that turns a loop over flat arrays into cached machine code."""

import fcntl
import logging
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

_loading_seconds = 0.0


def kernel(function: Function) -> Function:
    """Compile `function` on first use. Processes that need it at once wait for a single compilation."""
    dispatcher = numba.njit(cache=True, nogil=True, error_model="numpy")(function)
    if numba.config.DISABLE_JIT:
        return function
    load_or_compile = dispatcher.compile

    def compile_once(signature: Any) -> Any:
        global _loading_seconds
        spent_before, started = _loading_seconds, time.perf_counter()
        folder = Path(dispatcher.stats.cache_path)
        folder.mkdir(parents=True, exist_ok=True)
        lock_file = folder / f"{function.__module__}.{function.__name__}.lock"
        if not lock_file.exists():
            _announce_compiling()
        with lock_file.open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            compiled = load_or_compile(signature)
        _loading_seconds = spent_before + time.perf_counter() - started
        return compiled

    dispatcher.compile = compile_once
    return cast(Function, dispatcher)


def lean_kernel(function: Function) -> Function:
    """A kernel that allocates nothing, and so need not count a reference to each array that it hands a helper."""
    compiled = kernel(function)
    if not numba.config.DISABLE_JIT:
        compiled.targetoptions["_nrt"] = False  # type: ignore[attr-defined]
    return compiled


def inlined(function: Function) -> Function:
    """A small piece of a kernel, copied into each caller so that calling it costs nothing."""
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))


@inlined
def smaller(first: float, second: float) -> float:
    """`min` as one instruction: Numba's own also looks for NaN."""
    return first if first < second else second


@inlined
def larger(first: float, second: float) -> float:
    return first if first > second else second


class Stopwatch:
    """Measures time since it was made, apart from the time spent compiling kernels or loading them."""

    def __init__(self) -> None:
        self._started, self._loading_before = time.perf_counter(), _loading_seconds

    @property
    def loading(self) -> float:
        return _loading_seconds - self._loading_before

    @property
    def working(self) -> float:
        return time.perf_counter() - self._started - self.loading


@cache
def _announce_compiling() -> None:
    logging.getLogger(__name__).info("Compiling kernels; this happens once after an install.")
