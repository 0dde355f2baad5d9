"""Policies on disk, and the other forms in which a user may give one."""

import logging
import os
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from counterplay.games.errors import InputError, unknown
from counterplay.games.model import Game
from counterplay.games.policy import Policy
from counterplay.games.storage import read_arrays, write_arrays

PolicySource: TypeAlias = Policy | str | os.PathLike[str]
POLICY_SUFFIXES = (".npz",)


def write_policy(path: Path, game: Game, policy: Policy, player: int | None) -> None:
    """Save the policy of `player`, or a joint one if `player` is None, with the game's names and fingerprint."""
    arrays: dict[str, ArrayLike] = {
        "state": policy.state,
        "probabilities": policy.probabilities,
        "game": game.name,
        "fingerprint": game.fingerprint,
    }
    if policy.step is not None:
        arrays["step"] = policy.step
    if game.state_names is not None:
        arrays["state_names"] = list(game.state_names)
    if player is None:
        arrays |= {f"action_names_{each}": game.named_actions(each) for each in range(game.players)}
    else:
        arrays |= {"player": player, "action_names": game.named_actions(player)}
    write_arrays(path, arrays)


def read_policy(source: PolicySource, game: Game, player: int | None) -> Policy:
    """The policy that `source` stands for: itself, a file, or the word `uniform`. `fit` checks its rows."""
    if isinstance(source, Policy):
        return source
    if str(source).lower() == "uniform":
        actions = game.action_counts if player is None else (game.action_counts[player],)
        return Policy(None, np.empty(0, np.int32), np.empty((0, *actions)))
    return _read_npz(Path(source), game, player)


def _read_npz(path: Path, game: Game, player: int | None) -> Policy:
    arrays = read_arrays(path)
    known = ("step", "state", "probabilities", "player", "game", "fingerprint", "state_names", "action_names")
    for name in arrays:
        if name not in known and not name.startswith("action_names_"):
            raise InputError(f"{path}: {unknown('array', name, known)}")
    for name in ("state", "probabilities"):
        if name not in arrays:
            raise InputError(f"{path}: a policy needs the array {name!r}")
    if "fingerprint" in arrays and str(arrays["fingerprint"]) != game.fingerprint:
        raise InputError(
            f"{path} is a policy for another game: it was made for {arrays.get('game', 'a game')} "
            f"(fingerprint {arrays['fingerprint']}), whose rules, horizon or discount differ from those of "
            f"{game.name} ({game.fingerprint})"
        )
    if player is not None and "player" in arrays and arrays["player"].tolist() != player:
        logging.getLogger(__name__).warning(
            "%s was made for player %s, and is used for player %s.", path, arrays["player"], player
        )
    return Policy(arrays.get("step"), arrays["state"], arrays["probabilities"])
