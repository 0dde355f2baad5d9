"""A game from named arrays, given in Python or in an `.npz` file."""

import itertools
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from counterplay.games.build import MAX_PLAYERS, Outcomes, build_game, joint_mask
from counterplay.games.errors import InputError, unknown
from counterplay.games.model import MAX_SIZE, Game
from counterplay.games.specs import parse_count
from counterplay.games.table import END
from counterplay.games.types import Arrays, Bools, Floats

NAMES = (
    *("transitions", "next_states", "next_probs", "rewards", "outcome_rewards", "initial", "terminal"),
    *("horizon", "max_horizon", "discount", "by_step", "state_names", "player_names"),
    *("emissions", "observation_rewards"),
)
NAMES_BY_PLAYER = ("legal", "action_names")
_BLOCK_ENTRIES = 2**17


def from_arrays(name: str = "game", max_size: int = MAX_SIZE, **given: ArrayLike | None) -> Game:
    """Check the arrays and build their game. States and actions keep their indices."""
    arrays = {key: _as_array(key, value) for key, value in given.items() if value is not None}
    if "emissions" in arrays:
        from counterplay.games.partial import from_partially_observable_arrays

        return from_partially_observable_arrays(arrays, name, max_size)
    by_step = bool(scalar(arrays, "by_step"))
    key = _transition_key(arrays)
    if not 3 <= arrays[key].ndim - by_step <= 2 + MAX_PLAYERS or not arrays[key].size:
        layout = f"[{'H, ' * by_step}S, A₁, …, Aₘ, {'S' if key == 'transitions' else 'K'}]"
        raise InputError(f"{key} has shape {list(arrays[key].shape)}; it must be {layout}")
    grid = arrays[key].shape[:-1]
    states, *action_counts = grid[by_step:]
    known = [
        *NAMES,
        *(f"{prefix}_{player}" for prefix in NAMES_BY_PLAYER for player in range(len(action_counts))),
    ]
    for extra in sorted(arrays.keys() - known):
        raise unknown("array", extra, known)

    terminal = _flags(arrays, "terminal", (states,), default=False)
    legal = [_legal(arrays, player, (states, count), terminal) for player, count in enumerate(action_counts)]
    horizon, discount = scalar(arrays, "horizon"), scalar(arrays, "discount")
    if horizon is None and by_step:
        horizon = grid[0]
    return build_game(
        legal,
        _outcomes(arrays, grid, legal, terminal),
        shaped(arrays, "initial", (states,)),
        horizon=_horizon(horizon),
        discount=1.0 if discount is None else float(discount),
        known_steps=grid[0] if by_step else _horizon(scalar(arrays, "max_horizon")),
        name=name,
        max_size=max_size,
        state_names=_names(arrays, "state_names"),
        player_names=_names(arrays, "player_names"),
        action_names=_action_names(arrays, action_counts),
    )


def repeated_game(payoffs: Floats, **settings: Any) -> Game:
    """The game with one state that pays `payoffs` [A₁, …, Aₘ, m] at each step. `settings` go to `build_game`."""
    *action_counts, players = payoffs.shape
    reward = payoffs.reshape(-1, players)
    stay = Outcomes(np.ones(len(reward), np.int32), np.zeros(len(reward), np.int32), np.ones(len(reward)), reward)
    return build_game([np.ones((1, count), np.bool_) for count in action_counts], stay, [1.0], **settings)


def shaped(arrays: Arrays, key: str, *shapes: tuple[int, ...]) -> NDArray[Any]:
    """The array called `key`, which must be there and have one of `shapes`."""
    wanted = " or ".join(str(list(shape)) for shape in shapes)
    if key not in arrays:
        raise InputError(f"the array {key!r} is missing; it must have shape {wanted}")
    if arrays[key].shape not in shapes:
        raise InputError(f"{key} has shape {list(arrays[key].shape)}; it must be {wanted}")
    return arrays[key]


def scalar(arrays: Arrays, key: str) -> Any:
    return shaped(arrays, key, (), (1,)).item() if key in arrays else None


def _as_array(key: str, value: ArrayLike) -> NDArray[Any]:
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise InputError(f"{key} is not a rectangular array") from error
    if "_names" not in key and array.dtype.kind not in "biuf":
        raise InputError(f"{key} must hold real numbers, not {array.dtype}")
    return array


def _horizon(value: float | None) -> int | None:
    try:
        return None if value in (None, math.inf) else parse_count(value)
    except InputError as error:
        raise InputError(f"the horizon: {error}") from error


def _transition_key(arrays: Arrays) -> str:
    dense, sparse = "transitions" in arrays, "next_states" in arrays or "next_probs" in arrays
    if dense and sparse:
        raise InputError("give transitions, or next_states and next_probs, but not both")
    if dense or "next_states" in arrays:
        return "transitions" if dense else "next_states"
    if "probabilities" in arrays and "state" in arrays:
        raise InputError("this holds a policy, not a game")
    for extra in sorted(arrays.keys() - NAMES):
        if not extra.startswith(NAMES_BY_PLAYER):
            raise unknown("array", extra, NAMES)
    raise InputError("a game needs the array transitions, or next_states and next_probs")


def _flags(arrays: Arrays, key: str, shape: tuple[int, ...], default: bool) -> Bools:
    if key not in arrays:
        return np.full(shape, default)
    flags = shaped(arrays, key, shape)
    if (wrong := (flags != 0) & (flags != 1)).any():
        raise InputError(f"{key}{np.argwhere(wrong)[0].tolist()} is {flags[wrong][0]}; it must be true or false")
    return flags.astype(np.bool_)


def _legal(arrays: Arrays, player: int, shape: tuple[int, int], terminal: Bools) -> Bools:
    legal = _flags(arrays, f"legal_{player}", shape, default=True)
    legal[terminal] = False
    legal[~legal.any(axis=1), 0] = True  # a player with no move has one no-op
    return legal


def _names(arrays: Arrays, key: str) -> list[str] | None:
    return arrays[key].astype(str).ravel().tolist() if key in arrays else None


def _action_names(arrays: Arrays, counts: list[int]) -> list[list[str]] | None:
    given = [_names(arrays, f"action_names_{player}") for player in range(len(counts))]
    if not any(given):
        return None
    return [names or list(map(str, range(count))) for names, count in zip(given, counts, strict=True)]


def _outcomes(arrays: Arrays, grid: tuple[int, ...], legal: list[Bools], terminal: Bools) -> Outcomes:
    """The outcomes of the legal cells of `grid`, [(H,) S, A₁, …, Aₘ]. What other cells hold is ignored."""
    players, states = len(legal), len(terminal)
    successors = arrays.get("next_states")
    width = states if successors is None else successors.shape[-1]
    probabilities = shaped(arrays, "transitions" if successors is None else "next_probs", (*grid, width))
    by_outcome = "outcome_rewards" in arrays
    if by_outcome and "rewards" in arrays:
        raise InputError("give rewards or outcome_rewards, but not both")
    key, shape = ("outcome_rewards", (*grid, width)) if by_outcome else ("rewards", grid)
    rewards = shaped(arrays, key, (*shape, players), *([shape] if players <= 2 else []))

    # Filled a block of states at a time, so that no temporary is as large as the game. Unused room is never touched.
    cells = math.prod(grid)
    room = int(np.count_nonzero(probabilities)) + int(terminal.sum()) * cells // states
    reward_room = np.empty((room if by_outcome else cells, players))
    parts: list[NDArray[Any]] = [np.empty(cells, np.int32), np.empty(room, np.int32), np.empty(room), reward_room]
    ends = [0] * len(parts)
    block = max(1, _BLOCK_ENTRIES // math.prod(probabilities.shape[-1 - players :]))
    for step, first in itertools.product(np.ndindex(grid[: -1 - players]), range(0, states, block)):
        rows = slice(first, first + block)
        at = (*step, rows)
        is_cell = joint_mask([mask[rows] for mask in legal])
        # Only an episode that starts in a terminal state is ever in one. It ends at once, with no reward.
        is_over = np.repeat(terminal[rows], is_cell.reshape(len(is_cell), -1).sum(axis=1))
        probability, reward = probabilities[at][is_cell], rewards[at][is_cell].astype(np.float64, copy=False)
        probability[is_over], reward[is_over] = np.arange(width) == 0, 0
        possible = probability != 0
        if successors is None:
            next_state = np.nonzero(possible)[1]
        else:
            next_state = _indices(successors, at, is_cell, possible & ~is_over[:, None])[possible]
        sizes = np.count_nonzero(possible, axis=1)
        ends_game = (next_state >= 0) & (next_state < states) & terminal.take(next_state, mode="clip")
        next_state[ends_game | np.repeat(is_over, sizes)] = END
        reward = reward[possible] if by_outcome else reward
        if reward.ndim == 1:
            reward = reward[:, None] * np.array([1.0, -1.0][:players])
        for index, found in enumerate((sizes, next_state, probability[possible], reward)):
            parts[index][ends[index] : ends[index] + len(found)] = found
            ends[index] += len(found)
    return Outcomes._make([*(part[:end] for part, end in zip(parts, ends, strict=True)), by_outcome])


def _indices(next_states: NDArray[Any], at: tuple[Any, ...], is_cell: Bools, counts: Bools) -> NDArray[np.int32]:
    """The successors [C, K] of a block's cells. Only the entries that `counts` marks need be indices."""
    listed = next_states[at][is_cell]
    with np.errstate(invalid="ignore"):
        indices: NDArray[np.int32] = listed.astype(np.int32, copy=False)
    if (wrong := (indices != listed) & counts).any():
        cell, outcome = np.argwhere(wrong)[0].tolist()
        state, *actions = np.argwhere(is_cell)[cell].tolist()
        place = [*at[:-1], at[-1].start + state, *actions, outcome]
        raise InputError(f"next_states{place} is {listed[cell, outcome]}, which is not a state's index")
    return indices
