"""Writes a game, or a policy for it, as a table or as arrays that read back the same."""

import math
import os
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from counterplay.games.build import joint_mask
from counterplay.games.errors import InputError
from counterplay.games.loading import GameSource, load
from counterplay.games.model import Game
from counterplay.games.policy import Policy
from counterplay.games.policy_files import POLICY_SUFFIXES, PolicySource, read_owned_policy, write_policy
from counterplay.games.storage import MAX_ARRAY_BYTES, user_path, write_arrays
from counterplay.games.strategy import Owned, fit, to_policy
from counterplay.games.tables.writing import write_game_table, write_policy_table


def export(
    game: GameSource,
    path: str | os.PathLike[str],
    *,
    policy: PolicySource | None = None,
    player: int | str | None = None,
) -> Path:
    """Write `game` to a .csv, .tsv, .xlsx or .npz file; or, if `policy` is given, write that by the game's names.

    `player` says whose the policy is, unless its file does. Of a joint policy, it takes that player's marginal.
    """
    path = check_target(path, game.path if isinstance(game, Game) else game, policy)
    game = load(game)
    if policy is None and player is not None:
        raise InputError("a player is given, but no policy")
    owned = None if policy is None else complete_policy(game, policy, player)
    try:
        if owned is not None:
            (write_policy if path.suffix.lower() == ".npz" else write_policy_table)(path, game, *owned)
        elif path.suffix.lower() == ".npz":
            write_arrays(path, to_arrays(game))
        else:
            write_game_table(path, game)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}") from error
    return path


def check_target(path: str | os.PathLike[str], *sources: object) -> Path:
    """Refuse a path that cannot be exported to, or that is one of the files among `sources`."""
    path = user_path(path)
    if path.suffix.lower() not in POLICY_SUFFIXES:
        raise InputError(f"{path}: the file to write must end in {', '.join(POLICY_SUFFIXES)}")
    for source in sources:
        if isinstance(source, str | os.PathLike) and _same_file(path, source):
            raise InputError(f"{path} is a file that is being read; write to another")
        if isinstance(source, str | os.PathLike) and path.match("*policy*.npz") and _same_file(path.parent, source):
            raise InputError(f"{path} is among the policies that are being read; write to another folder")
    return path


def complete_policy(game: Game, source: PolicySource, whose: int | str | None) -> Owned:
    """The checked policy, with a row for all that play can reach. A stationary one stays stationary."""
    player = None if whose is None else game.player_number(whose)
    policy, owner = read_owned_policy(source, game, player)
    if owner is None and not policy.joint:
        if game.players > 1:
            raise InputError("say whose policy this is, with --player")
        owner = 0
    try:
        strategy = fit(game, policy, owner).strategy
    except InputError as error:
        raise InputError(f"{'the policy' if isinstance(source, Policy) else source}: {error}") from error
    if owner is None and player is not None:
        owner, strategy = player, strategy.sum(axis=tuple(1 + each for each in range(game.players) if each != player))
    if policy.step is not None:
        return Owned(to_policy(game, strategy), owner)
    states, rows = np.unique(game.pairs.state, return_index=True)
    return Owned(Policy(None, states, strategy[rows]), owner)


def to_arrays(game: Game) -> dict[str, ArrayLike]:
    """The arrays from which `from_arrays` builds this game again."""
    table, by_outcome = game.table, len(game.table.outcome_reward) > 0
    steps = (len(table.reward) // table.step_stride,) if game.by_step else ()
    grid, sizes = (*steps, game.state_count, *game.action_counts), np.diff(table.outcome_start)
    shape = (*grid, int(sizes.max()))
    needed = 12 * math.prod(shape) + 8 * game.players * math.prod(shape if by_outcome else grid)
    if needed > MAX_ARRAY_BYTES:
        raise InputError(f"as arrays the game would take {needed:,} bytes, past {MAX_ARRAY_BYTES:,}; write it as .csv")
    is_cell = np.broadcast_to(joint_mask(game.legal), grid)
    is_outcome = np.zeros(shape, np.bool_)
    is_outcome[is_cell] = np.arange(shape[-1]) < sizes[:, None]

    arrays: dict[str, ArrayLike] = {"initial": game.initial, "discount": game.discount, "by_step": game.by_step}
    for name, values, places in (
        ("next_states", table.next_state, is_outcome),
        ("next_probs", table.probability, is_outcome),
        ("outcome_rewards", table.outcome_reward, is_outcome) if by_outcome else ("rewards", table.reward, is_cell),
    ):
        arrays[name] = padded = np.zeros(places.shape + values.shape[1:], values.dtype)
        padded[places] = values
    optional = {
        "horizon": game.horizon,
        "max_horizon": None if game.by_step else game.known_steps,
        "state_names": game.state_names and list(map(game.state_name, range(game.state_count))),
        "player_names": game.player_names and list(game.player_names),
        **{f"action_names_{each}": game.action_names and game.named_actions(each) for each in range(game.players)},
    }
    arrays |= {f"legal_{player}": legal for player, legal in enumerate(game.legal) if not legal.all()}
    return arrays | {name: np.asarray(value) for name, value in optional.items() if value is not None}


def _same_file(path: Path, source: str | os.PathLike[str]) -> bool:
    try:
        return path.samefile(user_path(source))
    except (OSError, ValueError):
        return False
