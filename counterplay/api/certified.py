"""`certified`."""

import os
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path

from counterplay.agent.recipes import Recipe
from counterplay.agent.v_learning.certified import Certified
from counterplay.api.running import run
from counterplay.coordinator.lineup import derive_seed
from counterplay.coordinator.settings import RunSettings
from counterplay.games.errors import InputError
from counterplay.games.loading import GameSource, load
from counterplay.games.specs import parse_count
from counterplay.solvers.certified import GapBounds, bound_gaps
from counterplay.solvers.history import read_histories


@dataclass(frozen=True, kw_only=True)
class CertifiedResult(GapBounds):
    episodes: int
    """How many of the run's episodes the records cover."""
    played: int = 0
    scores: list[float | None] | None = None
    """Each player's mean return in the episodes played. It is a sample, not an exact value."""
    agents: list[Recipe] = field(repr=False)
    """A player of the policy for each seat, to pass to `run`. They share their draws."""


def certified(
    game: GameSource,
    folder: str | os.PathLike[str],
    *,
    play: float | str | None = None,
    seed: int | str | None = None,
    horizon: float | str | None = None,
    discount: float | None = None,
    max_size: float | str | None = None,
) -> CertifiedResult:
    """The exact values of a run's certified policy, and upper bounds on its gaps.

    Every seat of the run must have had the option `certify=true`. `play` is a number of episodes to play with it.
    """
    if play is not None and parse_count(play) < 1:
        raise InputError(f"--play is {play}; it must be at least 1")
    settings = RunSettings.checked(seed=seed)
    game = load(game, horizon=horizon, discount=discount, max_size=max_size)
    histories = read_histories(game, Path(folder))
    shared_seed = derive_seed(settings.seed, "certified")
    agents = [Recipe("certified", Certified, {"history": each, "shared_seed": shared_seed}) for each in histories]
    result = CertifiedResult(**vars(bound_gaps(game, histories)), episodes=histories[0].episodes, agents=agents)
    if play is None:
        return result
    with tempfile.TemporaryDirectory() as scratch:
        played = run(
            game, agents, episodes=play, seed=settings.seed, out=scratch, in_process=True, progress=False, report=False
        )
    return replace(result, played=played.episodes, scores=played.scores)
