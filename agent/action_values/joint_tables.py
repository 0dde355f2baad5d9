"""Tables with an entry for each joint action: how they are laid out, and which games they fit."""

import math
from collections.abc import Sequence

import numpy as np

from counterplay.games.errors import InputError
from counterplay.games.types import Ints
from counterplay.protocol.messages import Seating

MAX_ENTRIES = 50_000_000
"""The default limit on a learner's joint table, which then takes a few gigabytes."""


def check_size(seating: Seating, max_size: int, deviations: int = 0) -> None:
    """Refuse a game whose joint table might outgrow `max_size`. The stage solver has `deviations` more rows."""
    cells = math.prod(seating.action_counts)
    # A learner is not told which pairs can be reached. A public history, at least, belongs to one step.
    pairs = seating.state_count * (seating.horizon if seating.observation_count is None else 1)
    if (entries := cells * (pairs + deviations)) > max_size:
        raise InputError(
            f"with {cells:,} joint actions its tables could reach {entries:,} entries, and the limit is {max_size:,}; "
            "use v-learning, which keeps only a player's own actions, or raise the agent's option max_size"
        )


def require_zero_sum(seating: Seating) -> None:
    if not seating.zero_sum:
        kind = (
            "is general-sum" if seating.players == 2 else f"has {seating.players} player{'s' * (seating.players > 1)}"
        )
        raise InputError(
            f"it needs a two-player zero-sum game, and this one {kind}; use optimistic-nash-vi or v-learning"
        )


def joint_moves(moves: Ints, action_counts: Sequence[int]) -> Ints:
    """The place [n] of each episode's `moves` [m, n] among the joint actions."""
    places = np.zeros(moves.shape[1], np.int32)
    for own, count in zip(moves, action_counts, strict=True):
        places = places * count + own
    return places
