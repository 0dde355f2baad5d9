"""Takes a seat with an invite, from outside the run."""

import contextlib
import logging
import secrets
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from counterplay.agent.client import Connection
from counterplay.agent.player import request_of
from counterplay.agent.recipes import Recipe
from counterplay.games.errors import InputError
from counterplay.games.policy import Policy
from counterplay.games.storage import read_arrays
from counterplay.protocol.invite import Invite
from counterplay.protocol.messages import Seating

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Visit:
    """How a sitting went."""

    seat: int
    episodes: int
    mean_return: float | None
    """A sample, not an exact value."""
    policy: Policy | None = field(default=None, repr=False)
    """What the agent learned, if it offers a policy."""


def visit(invite: Invite, seating: Seating, recipe: Recipe, name: str, episodes: int | None, seed: int | None) -> Visit:
    """Play until the run ends, `episodes` are done, or the user quits."""
    if recipe.kind.centralized and seating.players > 1:
        raise InputError(f"{recipe.name} plays every seat, and an invite opens one; try v-learning or posterior")
    player = recipe.build(seating, secrets.randbits(128) if seed is None else seed)
    player.total_return = 0.0
    with Connection(invite, request_of(player.agent, name, episodes)) as connection:
        log.info(
            "Seated as %s in %s. Play starts once every seat is taken.",
            seating.player_names[seating.seat],
            seating.game,
        )
        with contextlib.suppress(KeyboardInterrupt):
            connection.play(player)
            if player.episodes != episodes:
                log.info("The run has ended.")
    mean = player.total_return / player.episodes if player.episodes else None
    return Visit(seating.seat, player.episodes, mean, player.agent.policy(seating.seat))


def read_policy_blind(path: Path, invite: Invite, seating: Seating) -> Policy:
    """A policy file, checked as far as can be without the game. The server refuses any illegal move."""
    arrays = read_arrays(path)
    state, step, probabilities = arrays.get("state"), arrays.get("step"), arrays.get("probabilities")
    if state is None or probabilities is None:
        raise InputError(f"{path}: a policy needs the arrays 'state' and 'probabilities'")
    if (
        str(arrays.get("fingerprint", invite.fingerprint)) != str(invite.fingerprint)
        or probabilities.shape != (state.size, seating.action_count)
        or any(each is not None and (each.shape, each.dtype.kind) != ((state.size,), "i") for each in (state, step))
        or not ((state >= 0) & (state < seating.state_count)).all()
    ):
        raise InputError(f"{path} is not a policy for seat {seating.seat} of {seating.game}; --game GAME tells why")
    if not ((probabilities >= 0).all() and np.allclose(probabilities.sum(axis=1), 1)):
        raise InputError(f"{path}: some row is not a distribution; --game GAME tells which")
    return Policy(step, state, probabilities)
