"""Turns lists of outcomes into a checked game. Every way of describing a game ends here."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from counterplay.games.errors import InputError
from counterplay.games.model import Game
from counterplay.games.table import END, Table
from counterplay.games.types import Bools, Floats, Ints

SUM_TOLERANCE = 1e-6
"""How far from 1 probabilities may add up: enough for single precision."""
MAX_REWARD = 1e100
"""Learners square sums of rewards, and those must stay finite."""
MAX_PLAYERS = 32
"""A joint policy has an axis for each player, and NumPy's arrays have a limited number."""
_BLOCK_CELLS = 2**16


class EntryError(InputError):
    """One of many entries is wrong: a cell of a game, or a row of a policy. A reader adds where its file has it."""

    def __init__(self, message: str, index: int = 0) -> None:
        super().__init__(message)
        self.index = index


class Outcomes(NamedTuple):
    """The outcomes of C cells, in the order of `Table`. The game takes these arrays over."""

    sizes: Ints
    """[C]: how many outcomes each cell has."""
    next_state: Ints
    """[K], or END."""
    probability: Floats
    """[K]"""
    reward: Floats
    """[C, m], or [K, m] if `by_outcome`."""
    by_outcome: bool = False


def build_game(legal: Sequence[Bools], outcomes: Outcomes, initial: ArrayLike, **settings: Any) -> Game:
    """A game from each player's legal actions [S, Aᵢ], at least one in each state, and the cells' outcomes.

    `outcomes` covers every cell once, or once for each step if the rules vary by step.
    `settings` are the remaining fields of `Game`; `horizon` is required, though it may be None.
    """
    rank, legal_count = _rank_actions(legal)
    cell_start = _starts(legal_count.prod(axis=1, dtype=np.int64))
    steps = len(outcomes.sizes) // cell_start[-1]
    if steps > 1:
        settings["known_steps"] = int(steps)
    unchecked = Table(
        rank,
        legal_count,
        cell_start,
        int(cell_start[-1]) if steps > 1 else 0,
        _starts(outcomes.sizes),
        outcomes.next_state,
        np.asarray(outcomes.probability, np.float64),
        reward=np.empty((0, len(legal))),
        outcome_reward=np.empty((0, len(legal))),
    )
    game = Game(unchecked, tuple(mask.shape[1] for mask in legal), np.array(initial, np.float64), **settings)
    _check_names(game)
    _check_outcomes(game, outcomes)
    initial = _start_distribution(game)
    table = _with_rewards(_normalized(game), outcomes)
    game = replace(game, table=Table(*map(_frozen, table)), initial=_frozen(initial))
    _ = game.pairs  # refuses a game past the size limit now, not in the middle of a command
    return game


def check_size(size: int, what: str, limit: int) -> None:
    if size > limit:
        raise InputError(f"the game has {size:,} {what}, and the limit is {limit:,}; raise it with --max-size")


def joint_mask(legal: Sequence[Bools]) -> Bools:
    """The legal joint actions [N, A₁, …, Aₘ], from each player's legal actions [N, Aᵢ]."""
    mask = np.ones(len(legal[0]), np.bool_)
    for axis, own in enumerate(legal):
        mask = mask[..., None] & np.expand_dims(own, tuple(range(1, axis + 1)))
    return mask


def wrong_sum(total: float, what: str = "probabilities") -> str:
    advice = "; if they were rounded, write more digits, or fractions such as 1/3" if abs(total - 1) < 0.011 else ""
    return f"the {what} add up to {total:.10g}, not 1{advice}"


def normalizers(sums: Floats) -> Floats:
    """What to divide by so that rows add up to 1. Rounding error is left alone, so a saved row reads back equal."""
    return np.where((sums < 1 - 1e-12) | (sums > 1 + 1e-12), sums, 1.0)


def _starts(counts: Ints) -> Ints:
    starts = np.zeros(len(counts) + 1, np.int64)
    starts[1:] = counts
    np.cumsum(starts, out=starts)
    return starts


def _frozen(part: Any) -> Any:
    if isinstance(part, np.ndarray):
        part = np.ascontiguousarray(part).view()
        part.flags.writeable = False
    return part


def _rank_actions(legal: Sequence[Bools]) -> tuple[Ints, Ints]:
    rank = np.full((len(legal[0]), len(legal), max(mask.shape[1] for mask in legal)), -1, np.int32)
    for player, mask in enumerate(legal):
        rank[:, player, : mask.shape[1]] = np.where(mask, mask.cumsum(axis=1, dtype=np.int32) - 1, -1)
    return rank, np.stack([mask.sum(axis=1, dtype=np.int32) for mask in legal], axis=1)


def _check_names(game: Game) -> None:
    lists = [("states", game.state_names, game.state_count), ("players", game.player_names, game.players)]
    for player, actions in enumerate(game.action_names or ()):
        lists.append((f"actions of player {player}", actions, game.action_counts[player]))
    for kind, names, count in lists:
        if names is not None and len(names) != count:
            raise InputError(f"there are {count} {kind}, but {len(names)} names for them")


def _check_outcomes(game: Game, outcomes: Outcomes) -> None:
    table = game.table

    def refuse(wrong: Bools, values: NDArray[Any], problem: Callable[[Any], str], by_outcome: bool = True) -> None:
        if wrong.any():
            place = np.unravel_index(wrong.argmax(), wrong.shape)
            cell = np.searchsorted(table.outcome_start, place[0], side="right") - 1 if by_outcome else place[0]
            raise EntryError(f"{game.describe_cell(int(cell))}: {problem(values[place])}", int(cell))

    check_size(len(table.probability), "outcomes", game.max_size)
    refuse(~(table.probability >= 0), table.probability, "a probability is {}".format)
    refuse(outcomes.sizes == 0, outcomes.sizes, wrong_sum, by_outcome=False)
    sums = np.add.reduceat(table.probability, table.outcome_start[:-1])
    refuse((sums < 1 - SUM_TOLERANCE) | (sums > 1 + SUM_TOLERANCE), sums, wrong_sum, by_outcome=False)
    del sums
    outside = ((table.next_state < END) | (table.next_state >= game.state_count)) & (table.probability > 0)
    refuse(outside, table.next_state, f"the next state {{}} is not one of the {game.state_count:,} states".format)
    too_large = ~((outcomes.reward <= MAX_REWARD) & (outcomes.reward >= -MAX_REWARD))
    problem = f"a reward is {{}}; it must be a number within ±{MAX_REWARD:g}"
    refuse(too_large, outcomes.reward, problem.format, outcomes.by_outcome)


def _start_distribution(game: Game) -> Floats:
    if (wrong := ~(game.initial >= 0)).any():
        state = int(wrong.argmax())
        raise InputError(f"the start probability of state {game.state_name(state)} is {game.initial[state]}")
    total = game.initial.sum()
    if not abs(total - 1) <= SUM_TOLERANCE:
        raise InputError(wrong_sum(total, "start probabilities (initial)"))
    return game.initial / normalizers(total) + 0.0


def _normalized(game: Game) -> Table:
    """The table without its impossible outcomes, and with probabilities that add up to 1."""
    table = game.table
    start, next_state, probability = table.outcome_start, table.next_state, table.probability
    if not (possible := probability > 0).all():
        start = _starts(np.add.reduceat(possible, start[:-1], dtype=np.int64))
        next_state, probability = next_state[possible], probability[possible]
    divisors = normalizers(np.add.reduceat(probability, start[:-1]))
    if (divisors != 1).any():
        probability = np.require(probability, requirements="W")
        for first in range(0, len(divisors), _BLOCK_CELLS):
            edges = start[first : first + _BLOCK_CELLS + 1]
            probability[edges[0] : edges[-1]] /= np.repeat(divisors[first : first + _BLOCK_CELLS], np.diff(edges))
    return table._replace(
        outcome_start=start, next_state=next_state.astype(np.int32, copy=False), probability=probability
    )


def _with_rewards(table: Table, outcomes: Outcomes) -> Table:
    reward = np.require(outcomes.reward, np.float64, ("C", "W"))
    reward += 0.0  # -0.0 becomes 0.0, for the fingerprint
    if not outcomes.by_outcome:
        return table._replace(reward=reward)
    reward = reward[outcomes.probability > 0]
    starts = table.outcome_start[:-1]
    if np.array_equal(np.repeat(reward[starts], np.diff(table.outcome_start), axis=0), reward):
        return table._replace(reward=reward[starts])
    expected = np.add.reduceat(reward * table.probability[:, None], starts)
    return table._replace(reward=expected, outcome_reward=reward)
