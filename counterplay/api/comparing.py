"""`compare`."""

import os
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from counterplay.coordinator.compare.comparison import compare_agents
from counterplay.coordinator.compare.results import Comparison
from counterplay.coordinator.lineup import SeatSource
from counterplay.coordinator.settings import RunSettings
from counterplay.games.console import showing_notes
from counterplay.games.errors import InputError
from counterplay.games.loading import GameSource, load
from counterplay.games.specs import parse_count


def compare(
    game: GameSource,
    agents: SeatSource | Sequence[SeatSource] | Mapping[str, SeatSource],
    *,
    seeds: int | str = 3,
    episodes: float | str | None = None,
    until: float | None = None,
    seed: int | str = 0,
    out: str | os.PathLike[str] | None = None,
    in_process: bool = False,
    address: str | None = None,
    horizon: float | str | None = None,
    discount: float | None = None,
    max_size: float | str | None = None,
    progress: bool = True,
) -> Comparison:
    """Let each agent play itself with `seeds` seeds, counting up from `seed`, and write tables and a figure.

    `agents` is a list, or a dict from the names to show. Matches that `out` already holds are not played again.
    If some fail, the `RunError` has a `result` with the others; so has the `KeyboardInterrupt` after Ctrl-C.
    """
    settings = RunSettings.checked(episodes=episodes, until=until, seed=seed, in_process=in_process, address=address)
    game_options: dict[str, Any] = {"horizon": horizon, "discount": discount, "max_size": max_size}
    try:
        count = parse_count(seeds)
    except InputError as error:
        raise InputError(f"--seeds: {error}") from None
    with showing_notes() if progress else nullcontext():
        return compare_agents(load(game, **game_options), _named(agents), count, settings, Path(out) if out else None)


def _named(agents: SeatSource | Sequence[SeatSource] | Mapping[str, SeatSource]) -> dict[str, SeatSource]:
    if isinstance(agents, Mapping):
        return {str(name): source for name, source in agents.items()}
    named = {}
    for source in agents if isinstance(agents, Sequence) and not isinstance(agents, str) else [agents]:
        is_text = isinstance(source, str | os.PathLike)
        name = str(source) if is_text else getattr(source, "__name__", type(source).__name__)
        if name in named:
            raise InputError(f"{name} is given twice" + ("" if is_text else "; name the agents in a dict"))
        named[name] = source
    return named
