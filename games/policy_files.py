"""Policies on disk, and the other forms in which a user may give one."""

import os
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from counterplay.games.arrays import scalar
from counterplay.games.errors import InputError, unknown
from counterplay.games.model import Game
from counterplay.games.policy import Policy
from counterplay.games.storage import read_arrays, reading, user_path, write_arrays
from counterplay.games.strategy import Owned, check_author
from counterplay.games.tables import TABLE_SUFFIXES
from counterplay.games.types import Arrays

PolicySource: TypeAlias = Policy | str | os.PathLike[str]
POLICY_SUFFIXES = (".npz", *TABLE_SUFFIXES)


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
    """The policy that `source` stands for: itself, a file, a folder or the word `uniform`. `fit` checks its rows."""
    return read_owned_policy(source, game, player).policy


def read_owned_policy(source: PolicySource, game: Game, player: int | None) -> Owned:
    """The same, with its player: `player` if that is given and the policy is not joint, or else the file's own."""
    if player is not None and not 0 <= player < game.players:
        raise InputError(f"there is no player {player}; the players are 0 to {game.players - 1}")
    if isinstance(source, Policy):
        return Owned(source, None if source.joint else player)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"a policy is a Policy, a file or the word uniform, not {type(source).__name__}")
    if str(source).lower() == "uniform":
        actions = game.action_counts if player is None else (game.action_counts[player],)
        return Owned(Policy(None, np.empty(0, np.int32), np.empty((0, *actions))), player)
    path = user_path(source)
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
        path = _in_folder(path, game, player)
    if path.suffix.lower() == ".npz":
        arrays = read_arrays(path)
        with reading(path):
            return _from_arrays(arrays, path, game, player)
    if path.suffix.lower() not in TABLE_SUFFIXES:
        raise InputError(f"{path}: a policy is the word uniform, or a file that ends in {', '.join(POLICY_SUFFIXES)}")
    from counterplay.games.tables.policies import read_policy_table

    with reading(path):
        return read_policy_table(path, game, player)


def _in_folder(folder: Path, game: Game, player: int | None) -> Path:
    """The player's own file in a folder that `run` or `solve` wrote, or else the joint policy there."""
    own, joint = folder / f"policy-{player or 0}.npz", folder / "joint-policy.npz"
    if joint.exists() and (player is None or not own.exists()):
        return joint
    if player is None and game.players > 1:
        raise InputError(f"{folder} is a folder with no joint policy; say whose policy to take, with --player")
    return own


def _from_arrays(arrays: Arrays, path: Path, game: Game, player: int | None) -> Owned:
    if "transitions" in arrays or "next_states" in arrays:
        raise InputError("this file holds a game, not a policy")
    known = ("step", "state", "probabilities", "player", "game", "fingerprint", "state_names", "action_names")
    for name in arrays:
        if name not in known and not name.startswith("action_names_"):
            raise unknown("array", name, known)
    for name in ("state", "probabilities"):
        if name not in arrays:
            raise InputError(f"a policy needs the array {name!r}")
    if "fingerprint" in arrays and str(arrays["fingerprint"]) != game.fingerprint:
        raise InputError(
            f"this is a policy for another game: it was made for {arrays.get('game', 'a game')} "
            f"(fingerprint {arrays['fingerprint']}), whose rules, horizon or discount differ from those of "
            f"{game.name} ({game.fingerprint})"
        )
    step = _whole(arrays["step"]) if "step" in arrays else None
    policy = Policy(step, _whole(arrays["state"]), arrays["probabilities"])
    if policy.joint:
        return Owned(policy, None)
    author = scalar(arrays, "player")
    if author is not None and (not isinstance(author, int) or not 0 <= author < game.players):
        raise InputError(f"the policy is of player {author!r}, and the players are 0 to {game.players - 1}")
    if player is None:
        return Owned(policy, author)
    check_author(game, author, player, str(path))
    return Owned(policy, player)


def _whole(indices: NDArray[Any]) -> NDArray[Any]:
    """Whole numbers stored as floats, as `np.zeros` and an empty list make them, become integers."""
    if indices.dtype.kind == "f" and (np.abs(indices) < 2**31).all() and (indices == indices.round()).all():
        return indices.astype(np.int64)
    return indices
