"""`join`. It imports no Ray, and no Numba unless the agent needs it."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from counterplay.agent.client import describe
from counterplay.agent.guest import Visit, read_policy_blind, visit
from counterplay.agent.recipes import Recipe, recipe_of
from counterplay.games.errors import InputError
from counterplay.games.policy import Policy
from counterplay.games.specs import parse_count
from counterplay.games.tables import TABLE_SUFFIXES
from counterplay.protocol.invite import Invite
from counterplay.protocol.messages import Seating

if TYPE_CHECKING:
    from counterplay.coordinator.lineup import SeatSource
    from counterplay.games.loading import GameSource


def join(
    invite: str | os.PathLike[str],
    agent: "SeatSource" = "human",
    *,
    episodes: float | str | None = None,
    name: str | None = None,
    seed: int | str | None = None,
    game: "GameSource | None" = None,
) -> Visit:
    """Take the seat of an invite file, and play until the run ends, `episodes` are done, or Ctrl-C.

    `game` is your own copy of the game. Only `nash` and a policy typed as a table need it.
    """
    count, own_seed = (None if given is None else parse_count(given) for given in (episodes, seed))
    if (count is not None and count < 1) or (own_seed or 0) < 0:
        raise InputError("--episodes must be at least 1, and --seed at least 0")
    opened = Invite.read(Path(invite))
    seating = describe(opened)
    recipe = _blind_recipe(agent, opened, seating) if game is None else _recipe_with_game(agent, opened, seating, game)
    return visit(opened, seating, recipe, name or recipe.name, count, own_seed)


def _blind_recipe(agent: "SeatSource", invite: Invite, seating: Seating) -> Recipe:
    if isinstance(agent, Recipe):
        return agent
    text = str(agent).lower() if isinstance(agent, str | os.PathLike) else ""
    if text == "nash" or ("=" not in text and text.endswith(TABLE_SUFFIXES)):
        raise InputError(f"{agent} needs your own copy of the game: add --game GAME")
    if isinstance(agent, Policy | os.PathLike) or ("=" not in text and text.endswith(".npz")):
        from counterplay.agent.fixed import Fixed

        policy = agent if isinstance(agent, Policy) else read_policy_blind(Path(str(agent)), invite, seating)
        return Recipe(Path(str(agent)).name if text else "a policy", Fixed, {"policy": policy})
    return recipe_of(agent)


def _recipe_with_game(agent: "SeatSource", invite: Invite, seating: Seating, source: "GameSource") -> Recipe:
    from counterplay.coordinator.lineup import seat_recipe
    from counterplay.games.loading import load

    game = load(source, horizon=seating.horizon, discount=seating.discount)
    if invite.fingerprint not in (None, game.fingerprint):
        raise InputError(f"{game.name} is not the game that the server hosts, {seating.game}")
    recipe = seat_recipe(game, agent, seating.seat)
    if recipe is None or recipe.name == "best-response":
        raise InputError(f"{agent} can be seated only by a run")
    return recipe
