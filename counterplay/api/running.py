"""`run`, `serve` and `resume`."""

import os
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from counterplay.coordinator.lineup import SeatSource
from counterplay.coordinator.results import RunResult
from counterplay.coordinator.runs import resume_run, start_run
from counterplay.coordinator.settings import RunSettings
from counterplay.games.console import showing_notes
from counterplay.games.loading import GameSource


def run(
    game: GameSource,
    agents: SeatSource | Sequence[SeatSource] = "v-learning",
    *,
    episodes: float | str | None = None,
    until: float | None = None,
    seed: int | str | None = None,
    out: str | os.PathLike[str] | None = None,
    in_process: bool = False,
    address: str | None = None,
    horizon: float | str | None = None,
    discount: float | None = None,
    max_size: float | str | None = None,
    progress: bool = True,
    **settings: Any,
) -> RunResult:
    """Let agents play a game, evaluate them as they go, and write a run folder.

    `agents` is one for every seat, or a list with one for each: a spec, an `Agent` class, a bot or a policy.
    The run uses the Ray that this process is connected to, if there is one. `settings` are the command's
    other options, such as `keep_episodes="all"`. Ctrl-C raises a `KeyboardInterrupt` that has a `result`.
    """
    checked = RunSettings.checked(
        episodes=episodes, until=until, seed=seed, in_process=in_process, address=address, **settings
    )
    game_options = {"horizon": horizon, "discount": discount, "max_size": max_size}
    with showing_notes() if progress else nullcontext():
        return start_run(game, game_options, _listed(agents), checked, Path(out) if out else None, progress)


def serve(game: GameSource, **options: Any) -> RunResult:
    """Host a game with every seat open, and no Ray. It takes the options of `run`."""
    return run(game, "remote", in_process=True, **options)


def resume(
    folder: str | os.PathLike[str],
    *,
    episodes: float | str | None = None,
    game: GameSource | None = None,
    agents: SeatSource | Sequence[SeatSource] | None = None,
    progress: bool = True,
    **settings: Any,
) -> RunResult:
    """Go on from a run's last checkpoint. `episodes` sets a new total, which extends a finished run.

    `game` and `agents` are needed only if the run was given them as Python objects.
    """
    sources = None if agents is None else _listed(agents)
    with showing_notes() if progress else nullcontext():
        return resume_run(Path(folder), game, sources, {"episodes": episodes, **settings}, progress)


def _listed(agents: SeatSource | Sequence[SeatSource]) -> list[SeatSource]:
    return list(agents) if isinstance(agents, Sequence) and not isinstance(agents, str) else [agents]
