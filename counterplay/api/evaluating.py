"""`evaluate`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import overload

from counterplay.api.saving import PolicyFolder
from counterplay.games.errors import InputError
from counterplay.games.loading import GameSource, load
from counterplay.solvers.given import Given, fit_all, fit_one
from counterplay.solvers.verdicts import Evaluation, WorstCase, judge_all, judge_one


@overload
def evaluate(
    game: GameSource,
    *policies: Given | Sequence[Given],
    player: None = None,
    horizon: float | str | None = None,
    discount: float | None = None,
    max_size: float | str | None = None,
) -> Evaluation: ...


@overload
def evaluate(
    game: GameSource,
    *policies: Given | Sequence[Given],
    player: int | str,
    out: str | os.PathLike[str] | None = None,
    horizon: float | str | None = None,
    discount: float | None = None,
    max_size: float | str | None = None,
) -> WorstCase: ...


def evaluate(
    game: GameSource,
    *policies: Given | Sequence[Given],
    player: int | str | None = None,
    out: str | os.PathLike[str] | None = None,
    horizon: float | str | None = None,
    discount: float | None = None,
    max_size: float | str | None = None,
) -> Evaluation | WorstCase:
    """Exact values and gaps of a policy for each player, or of one joint policy.

    A policy is a file, a `Policy`, a folder that `run` or `solve` wrote, `"uniform"`, or a function from
    `Observations` to probabilities. Any of the last three, given alone, stands for every player.
    With `player`, the result is the worst case of that player's policy; `out` is a folder for the best response.
    """
    sources = [each for given in policies for each in _listed(given)]
    if player is None and out is not None:
        raise InputError("--out saves the best response to one player's policy, so it needs --player")
    if player is not None and len(sources) != 1:
        raise InputError(f"--player takes that player's policy alone, not {len(sources)} policies")
    game = load(game, horizon=horizon, discount=discount, max_size=max_size)
    if player is None:
        return judge_all(game, fit_all(game, sources))
    seat = game.player_number(player)
    if out is not None and game.players == 1:
        raise InputError(f"{game.name} has one player, so there is no best response for --out to save")
    folder = None if out is None else PolicyFolder(out)
    result = judge_one(game, fit_one(game, sources[0], seat), seat)
    replies = [None if each == seat else result.best_response for each in range(game.players)]
    return replace(result, out=folder.write(game, replies)) if folder else result


def _listed(given: Given | Sequence[Given]) -> Sequence[Given]:
    return given if isinstance(given, Sequence) and not isinstance(given, str) else [given]
