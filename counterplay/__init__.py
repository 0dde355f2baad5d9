"""Learn or solve a Markov game, know exactly how exploitable the result is, and play against it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from counterplay.agent import Agent, Pace, Policy, Seating, Step, View
    from counterplay.agent.bots import batched
    from counterplay.api.certified import certified
    from counterplay.api.comparing import compare
    from counterplay.api.evaluating import evaluate
    from counterplay.api.joining import join
    from counterplay.api.running import resume, run, serve
    from counterplay.api.solving import solve
    from counterplay.games.errors import InputError, RunError
    from counterplay.games.exporting import export
    from counterplay.games.loading import load
    from counterplay.games.model import Game
    from counterplay.games.parallel_env import parallel_env
    from counterplay.games.rules import Rules
    from counterplay.solvers.function_policy import Observations

__all__ = [
    "Agent",
    "Game",
    "InputError",
    "Observations",
    "Pace",
    "Policy",
    "Rules",
    "RunError",
    "Seating",
    "Step",
    "View",
    "batched",
    "certified",
    "compare",
    "evaluate",
    "export",
    "join",
    "load",
    "parallel_env",
    "resume",
    "run",
    "serve",
    "solve",
]

# Each name is imported on first use, so that a client loads no Ray and `--help` no NumPy.
_HOMES = {
    "agent": ("Agent", "Pace", "Policy", "Seating", "Step", "View"),
    "agent.bots": ("batched",),
    "api.certified": ("certified",),
    "api.comparing": ("compare",),
    "api.evaluating": ("evaluate",),
    "api.joining": ("join",),
    "api.running": ("resume", "run", "serve"),
    "api.solving": ("solve",),
    "games.errors": ("InputError", "RunError"),
    "games.exporting": ("export",),
    "games.loading": ("load",),
    "games.model": ("Game",),
    "games.parallel_env": ("parallel_env",),
    "games.rules": ("Rules",),
    "solvers.function_policy": ("Observations",),
}


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{home}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
