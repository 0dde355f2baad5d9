"""`solve`."""

import os
from collections.abc import Sequence
from dataclasses import replace

from counterplay.api.saving import PolicyFolder
from counterplay.games.loading import GameSource, load
from counterplay.solvers.solution import Solution, solve_game


def solve(
    game: GameSource,
    *,
    out: str | os.PathLike[str] | None = None,
    equilibrium: str | None = None,
    weights: Sequence[float | str] | None = None,
    horizon: float | str | None = None,
    discount: float | None = None,
    max_size: float | str | None = None,
) -> Solution:
    """An exact equilibrium: Nash for a zero-sum game or one player, and otherwise coarse correlated.

    `equilibrium` may ask for `"cce"` or `"ce"`. Each stage then takes the one with the best total return, in which
    `weights` can count the players unequally. `out` is a folder for the policy files.
    """
    game = load(game, horizon=horizon, discount=discount, max_size=max_size)
    folder = None if out is None else PolicyFolder(out)
    solution = solve_game(game, equilibrium, weights)
    return replace(solution, out=folder.write(game, solution.policies, solution.joint_policy)) if folder else solution
