"""Fits a policy to a game. The result, a *strategy*, has one row for each of the game's reachable pairs."""

import logging
from typing import NamedTuple

import numpy as np

from counterplay.games.build import SUM_TOLERANCE, EntryError, joint_mask, normalizers, wrong_sum
from counterplay.games.errors import InputError
from counterplay.games.model import Game
from counterplay.games.policy import Policy
from counterplay.games.table import END
from counterplay.games.types import Bools, Floats, Ints


class Fitted(NamedTuple):
    strategy: Floats
    """[N, A], or [N, A₁, …, Aₘ] if joint."""
    unlisted: int
    """How many reachable pairs with a choice to make the policy left to uniform play."""


class Owned(NamedTuple):
    policy: Policy
    player: int | None
    """Whose it is. None if it is joint, or if nothing says."""


def check_author(game: Game, author: int | None, player: int, source: str) -> None:
    """A policy made for one player may serve another who has the same actions."""
    if author is None or author == player:
        return
    problem = f"was made for {game.player_name(author)}, and is used for {game.player_name(player)}"
    if game.named_actions(author) != game.named_actions(player):
        raise InputError(f"the policy {problem}, whose actions differ")
    logging.getLogger(__name__).warning("%s %s.", source, problem)


def legal_mask(game: Game, states: Ints, player: int | None) -> Bools:
    """The legal actions of `player` in `states`, or the legal joint actions if `player` is None."""
    if player is not None:
        return game.legal[player][states]
    return joint_mask([legal[states] for legal in game.legal])


def uniform_strategy(game: Game, player: int | None) -> Floats:
    return _uniform(legal_mask(game, game.pairs.state, player))


def to_policy(game: Game, strategy: Floats) -> Policy:
    return Policy(None if game.horizon is None else game.pairs.step, game.pairs.state, strategy)


def fit(game: Game, policy: Policy, player: int | None) -> Fitted:
    """Check `policy` as that of `player`, or as a joint one if `player` is None, and lay it on the game's pairs."""
    probabilities = checked_probabilities(game, policy, player)
    same_steps = game.horizon is None if policy.step is None else np.array_equal(policy.step, game.pairs.step)
    if same_steps and np.array_equal(policy.state, game.pairs.state):
        return Fitted(
            np.require(probabilities, requirements=("C", "W")), 0
        )  # a saved strategy may be too large to copy
    rows = _rows(game, policy)
    missing = rows < 0
    strategy = probabilities[rows] if len(probabilities) else np.empty((len(rows), *probabilities.shape[1:]))
    legal = legal_mask(game, game.pairs.state[missing], player)
    strategy[missing] = _uniform(legal)
    return Fitted(strategy, int(np.count_nonzero(_row_sums(legal) > 1)))


def _row_sums(array: Floats | Bools) -> Floats:
    """Sums over every axis but the first, which keep their places so that they broadcast."""
    width = int(np.prod(array.shape[1:]))
    return (array.reshape(-1, width) @ np.ones(width)).reshape(-1, *[1] * (array.ndim - 1))


def _uniform(legal: Bools) -> Floats:
    return legal / _row_sums(legal)


def _wrong_row(game: Game, policy: Policy, row: int, problem: str) -> EntryError:
    step = "" if policy.step is None else f"step {policy.step[row]}, "
    return EntryError(f"{step}state {game.state_name(policy.state[row])}: {problem}", row)


def checked_probabilities(game: Game, policy: Policy, player: int | None) -> Floats:
    """The policy's rows, once each is known to be a distribution over the legal actions of a state."""
    if player is not None and policy.joint:
        raise InputError(f"this is a joint policy of all the players, not one of {game.player_name(player)} alone")
    actions = game.action_counts if player is None else (game.action_counts[player],)
    for name, indices, count in (
        ("state", policy.state, game.state_count),
        ("step", policy.step, game.horizon),
    ):
        if indices is None:
            continue
        if count is None:
            raise InputError("the policy varies by step, but the game has no horizon; give one with --horizon")
        if indices.ndim != 1 or indices.shape != policy.state.shape or indices.dtype.kind not in "iu":
            raise InputError(f"the policy's {name} must be a list of whole numbers, one for each row")
        if (outside := (indices < 0) | (indices >= count)).any():
            raise InputError(
                f"the policy lists {name} {indices[outside][0]}, but the game's {name}s are 0 to {count - 1}; "
                "is it a policy for another game?"
            )
    shape = (len(policy.state), *actions)
    if policy.probabilities.shape != shape or policy.probabilities.dtype.kind not in "biuf":
        raise InputError(
            f"the policy's probabilities have shape {list(policy.probabilities.shape)}, and "
            f"{'a joint policy' if player is None else game.player_name(player)} needs numbers of shape "
            f"{list(shape)}; is it a policy for another game?"
        )
    probabilities, legal = np.asarray(policy.probabilities, np.float64), legal_mask(game, policy.state, player)
    if (idle := _idle_rows(game, policy.state, probabilities, legal)).any():
        probabilities = np.where(idle, legal, probabilities)
    if (wrong := ~(probabilities >= 0)).any():
        raise _wrong_row(game, policy, np.argwhere(wrong)[0, 0], f"a probability is {probabilities[wrong][0]}")
    sums = _row_sums(probabilities)
    if (wrong := ~(np.abs(sums - 1) <= SUM_TOLERANCE)).any():
        raise _wrong_row(game, policy, int(wrong.argmax()), wrong_sum(sums[wrong][0]))
    if (wrong := (probabilities > 0) & ~legal).any():
        row, *played = np.argwhere(wrong)[0]
        names = ", ".join(game.action_name(player or axis, action) for axis, action in enumerate(played))
        raise _wrong_row(game, policy, row, f"the policy plays {names}, which is illegal there")
    divisors = normalizers(sums)
    return probabilities / divisors if (divisors != 1).any() else probabilities


def _idle_rows(game: Game, states: Ints, probabilities: Floats, legal: Bools) -> Bools:
    """Rows that stand for a no-op: any row of a terminal state, and a row of zeros where there is no choice."""
    table = game.table
    is_over = (np.diff(table.cell_start) == 1) & (table.next_state[table.outcome_start[table.cell_start[:-1]]] == END)
    axes = tuple(range(1, legal.ndim))
    is_blank = (legal.sum(axis=axes) == 1) & ~probabilities.any(axis=axes)
    return np.expand_dims(is_over[states] | is_blank, axes)


def _rows(game: Game, policy: Policy) -> Ints:
    """For each reachable pair, its row in `policy`, or -1."""
    listed, wanted = policy.state.astype(np.int64), game.pairs.state.astype(np.int64)
    if policy.step is not None:
        listed += policy.step.astype(np.int64) * game.state_count
        wanted += game.pairs.step.astype(np.int64) * game.state_count
    order = np.argsort(listed, kind="stable")
    if (twice := np.diff(listed[order]) == 0).any():
        raise _wrong_row(game, policy, order[twice.argmax()], "it is listed twice")
    return find_rows(listed, wanted)


def find_rows(listed: Ints, wanted: Ints) -> Ints:
    """Where each of `wanted` is in `listed`, or -1."""
    if not len(listed):
        return np.full(len(wanted), -1)
    order = np.argsort(listed, kind="stable")
    rows = order[np.searchsorted(listed[order], wanted).clip(max=len(listed) - 1)]
    return np.where(listed[rows] == wanted, rows, -1)
