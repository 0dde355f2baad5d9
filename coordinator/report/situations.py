"""A picture of the policies that suits any game: what they do at the (step, state) pairs that play met most."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from counterplay.coordinator.results import RunResult
from counterplay.games.model import Game
from counterplay.games.policy import Policy
from counterplay.games.strategy import legal_mask
from counterplay.games.types import Floats, Ints
from counterplay.games.user_code import describe_failure

MAX_SITUATIONS = 12
MAX_ACTIONS = 6
MAX_BOARD_LINES = 24
MAX_BOARD_COLUMNS = 80
LEAST_SHOWN = 5e-4
"""Where there are too many actions to list, those less likely than this are never named."""


class Choice(NamedTuple):
    """The likeliest actions of one player, or of all together."""

    who: str
    colour: int
    actions: list[tuple[str, float]]
    others: int
    others_chance: float
    sampled: bool
    """Whether these are counts of moves, for want of a policy."""


class Grid(NamedTuple):
    """A small joint policy of two players."""

    rows: list[str]
    columns: list[str]
    chances: list[list[float]]


class Situation(NamedTuple):
    step: int
    name: str
    board: str | None
    share: float
    """Of the sampled episodes, those that came here."""
    choices: list[Choice]
    grid: Grid | None


class _Visits(NamedTuple):
    step: Ints
    state: Ints
    moves: list[Ints]


def situations_of(game: Game, result: RunResult) -> tuple[list[Situation], int]:
    """The most visited pairs where somebody has a choice, and the number of stored episodes that this rests on."""
    visits = _read_visits(result.out / "episodes", game.players)
    if visits is None:
        return [], 0
    episodes = int(np.count_nonzero(visits.step == 0))
    keys = visits.step.astype(np.int64) * game.state_count + visits.state
    distinct, counts = np.unique(keys, return_counts=True)
    has_choice = game.table.legal_count[distinct % game.state_count].max(axis=1) > 1
    chosen = distinct[has_choice][np.argsort(-counts[has_choice], kind="stable")[:MAX_SITUATIONS]]
    steps, states = np.divmod(chosen, game.state_count)
    joint = _chances(game, result.joint_policy, None, steps, states)
    own = [] if joint else [_chances(game, policy, seat, steps, states) for seat, policy in enumerate(result.policies)]
    situations = []
    for at, (step, state) in enumerate(zip(steps.tolist(), states.tolist(), strict=True)):
        here = keys == chosen[at]
        grid = _grid(game, state, joint[at]) if joint else None
        choices = [_choice(game, state, None, joint[at])] if joint and not grid else []
        for player, rows in enumerate(own):
            if game.table.legal_count[state, player] > 1:
                played = np.bincount(visits.moves[player][here], minlength=game.action_counts[player])
                choices.append(_choice(game, state, player, rows[at] if rows else played / played.sum(), not rows))
        share = np.count_nonzero(here) / episodes
        situations.append(Situation(step, game.state_name(state), _board(game, state), float(share), choices, grid))
    return situations, episodes


def _read_visits(folder: Path, players: int) -> _Visits | None:
    """The stored sample; or, if every episode was kept, the last two parts."""
    parts = sorted(folder.glob("part-*.parquet"))[-2:]
    if not parts:
        return None
    import pyarrow as pa
    import pyarrow.parquet as pq

    names = ["step", "state", *(f"action_{player}" for player in range(players))]
    table = pa.concat_tables(pq.ParquetFile(part).read(names, use_threads=False) for part in parts)
    step, state, *moves = (table[name].to_numpy() for name in names)
    return _Visits(step, state, moves)


def _chances(game: Game, policy: Policy | None, player: int | None, steps: Ints, states: Ints) -> list[Floats]:
    """The policy at these pairs alone. A run that failed on a misshapen policy has none to show."""
    actions = game.action_counts if player is None else (game.action_counts[player],)
    if policy is None or policy.probabilities.shape != (len(policy.state), *actions):
        return []
    if policy.step is not None and policy.step.shape != policy.state.shape:
        return []
    near = np.flatnonzero(np.isin(policy.state, states))
    rows = []
    for step, state, legal in zip(steps, states, legal_mask(game, states, player), strict=True):
        listed = near[(policy.state[near] == state) & (policy.step is None or policy.step[near] == step)]
        rows.append(policy.probabilities[listed[0]].astype(float) if len(listed) else legal / legal.sum())
    return rows


def _choice(game: Game, state: int, player: int | None, chances: Floats, sampled: bool = False) -> Choice:
    players: Sequence[int] = range(game.players) if player is None else [player]
    legal = shown = np.flatnonzero(legal_mask(game, np.array([state]), player))
    flat = chances.ravel()
    if len(legal) > MAX_ACTIONS:
        likely = legal[flat[legal] >= LEAST_SHOWN]
        shown = likely[np.argsort(-flat[likely], kind="stable")[: MAX_ACTIONS - 1]]
    actions = [
        (", ".join(map(game.action_name, players, map(int, np.unravel_index(at, chances.shape)))), float(flat[at]))
        for at in shown
    ]
    rest = max(0.0, 1 - math.fsum(chance for _, chance in actions))
    return Choice(
        ", ".join(map(game.player_name, players)), players[0], actions, len(legal) - len(shown), rest, sampled
    )


def _grid(game: Game, state: int, chances: Floats) -> Grid | None:
    if game.players != 2 or game.table.legal_count[state].max() > MAX_ACTIONS:
        return None
    legal = [np.flatnonzero(each[state]) for each in game.legal]
    rows, columns = ([game.action_name(player, int(action)) for action in legal[player]] for player in (0, 1))
    return Grid(rows, columns, chances[np.ix_(*legal)].tolist())


def _board(game: Game, state: int) -> str | None:
    try:
        board = str(game.render(state))
    except Exception as error:  # the user's own code: a finished run must not be lost to it
        board = f"cannot be drawn:\n{describe_failure(error)}"
    if board == game.state_name(state):
        return None
    lines = board.splitlines()
    cut = [
        line if len(line) <= MAX_BOARD_COLUMNS else f"{line[:MAX_BOARD_COLUMNS]}…" for line in lines[:MAX_BOARD_LINES]
    ]
    return "\n".join(cut + ["…"] * (len(lines) > MAX_BOARD_LINES))
