"""A partially observable game from arrays, unfolded into a fully observable one over public histories."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from counterplay.games.arrays import from_arrays, scalar, shaped
from counterplay.games.build import MAX_REWARD, SUM_TOLERANCE, Outcomes, build_game
from counterplay.games.errors import InputError
from counterplay.games.histories import HistoryNames, Kernels, Tree, at_step, filter_beliefs
from counterplay.games.model import Game
from counterplay.games.strategy import legal_mask
from counterplay.games.table import END
from counterplay.games.types import Arrays, Bools, Floats, Ints

OWN_NAMES = ("emissions", "observation_rewards", "observation_names")


class Signalled(NamedTuple):
    """The hidden game's rules, with its outcomes sorted by what they pay. J counts the joint actions."""

    chances: Floats
    """[T, S, J, signal, S + 1]. The last column ends the episode."""
    paid: Floats
    """[T, J, signal, m], or NaN for a signal that the joint action never gives."""


def from_partially_observable_arrays(arrays: Arrays, name: str, max_size: int) -> Game:
    """Everyone sees the same observation and, after each step, all the actions and what they paid."""
    hidden = _hidden_game(arrays, name, max_size)
    if hidden.horizon is None:
        raise InputError("a partially observable game needs a horizon, since its histories grow with every step")
    steps = (hidden.known_steps or 1,) if scalar(arrays, "by_step") else ()
    count = arrays["emissions"].shape[-1] if arrays["emissions"].ndim else 1
    emissions = distributions(shaped(arrays, "emissions", (*steps, hidden.state_count, count)), "emissions")
    emissions = emissions.reshape(-1, hidden.state_count, count)
    terminal = arrays.get("terminal", np.zeros(hidden.state_count)).astype(np.bool_)
    if hidden.initial[terminal].any():
        raise InputError("a partially observable game cannot start in a terminal state")
    legal = _legal_by_observation(hidden, emissions.any(axis=0) & ~terminal[:, None])
    rules = _signalled(hidden)
    tree = Tree(count, math.prod(hidden.action_counts), rules.paid.shape[2], hidden.horizon)
    _check_size(tree, hidden)

    kernels = Kernels(hidden.initial, rules.chances[..., :-1], emissions)
    layers = list(filter_beliefs(kernels, tree.horizon))
    is_cell = np.ones((count, *hidden.action_counts), np.bool_)
    for player, mask in enumerate(legal):
        is_cell &= np.expand_dims(mask, tuple(1 + other for other in range(hidden.players) if other != player))
    observed = _observation_rewards(arrays, steps, is_cell)
    parts = []
    for step, layer in enumerate(layers):
        children = layers[step + 1].chance if step + 1 < tree.horizon else None
        parts.append(_outcomes(tree, step, layer.belief, children, rules, is_cell.reshape(count, -1), observed))
    sizes, next_state, probability, reward = map(np.concatenate, zip(*parts, strict=True))
    actions = [hidden.named_actions(player) for player in range(hidden.players)]
    return build_game(
        [np.tile(mask, (tree.size // count, 1)) for mask in legal],
        Outcomes(sizes, next_state, probability, reward, by_outcome=True),
        np.concatenate([layers[0].chance, np.zeros(tree.size - count)]),
        horizon=tree.horizon,
        discount=hidden.discount,
        known_steps=tree.horizon,
        name=name,
        max_size=max_size,
        state_names=HistoryNames(tree, _observation_names(arrays, count), actions, rules.paid),
        action_names=hidden.action_names,
        player_names=hidden.player_names,
        observation_count=count,
        facts=_facts(emissions[: tree.horizon, ~terminal]),
    )


def distributions(array: NDArray[Any], name: str) -> Floats:
    """`array`, each of whose rows along the last axis must be a distribution."""
    for place in np.argwhere(~(array >= 0))[:1]:
        raise InputError(f"{name}{place.tolist()} is {array[tuple(place)]}, which is not a probability")
    sums = array.sum(axis=-1, keepdims=True, dtype=np.float64)
    for place in np.argwhere(~(np.abs(sums - 1) <= SUM_TOLERANCE))[:1]:
        row = place[:-1].tolist() or ""
        raise InputError(f"{name}{row} is not a distribution: it adds up to {sums[tuple(place)]:.10g}, not 1")
    scaled: Floats = array / sums
    return scaled


def _hidden_game(arrays: Arrays, name: str, max_size: int) -> Game:
    """The game as it would be if the state were shown, which checks most of the arrays."""
    shown = {key: array for key, array in arrays.items() if key not in OWN_NAMES}
    if "observation_rewards" in arrays:
        if "rewards" in arrays or "outcome_rewards" in arrays:
            raise InputError("give rewards or observation_rewards, but not both")
        grid = arrays.get("transitions", arrays.get("next_states", np.empty(0))).shape[:-1]
        shown["rewards"] = np.zeros((*grid, max(1, len(grid) - 1 - bool(scalar(arrays, "by_step")))))
    return from_arrays(name, max_size, **shown)


def _legal_by_observation(hidden: Game, emits: Bools) -> list[Bools]:
    """[O, Aᵢ] for each player. Legal actions are shown, so they may reveal no more than the observation does."""
    masks = []
    for player, legal in enumerate(hidden.legal):
        somewhere, not_everywhere = emits.T @ legal, emits.T @ ~legal
        for observation, action in np.argwhere(somewhere & not_everywhere):
            raise InputError(
                f"legal_{player}: action {hidden.action_name(player, action)} is legal in only some of the states "
                f"that show observation {observation}, which would give the hidden state away"
            )
        masks.append(~not_everywhere)
    return masks


def _signalled(hidden: Game) -> Signalled:
    table, states = hidden.table, hidden.state_count
    is_cell = legal_mask(hidden, np.arange(states), None).reshape(states, -1)
    steps = hidden.known_steps or 1
    cell = np.repeat(np.arange(len(table.reward)), np.diff(table.outcome_start))
    step, state, joint = (axis[cell] for axis in np.nonzero(np.broadcast_to(is_cell, (steps, *is_cell.shape))))
    rewards = table.outcome_reward if len(table.outcome_reward) else table.reward[cell]
    # A state that nothing leads to, such as a terminal one, pays nothing that anyone sees.
    live = np.isin(state, table.next_state) | (hidden.initial[state] > 0)
    step, state, joint, rewards = step[live], state[live], joint[live], rewards[live]
    kinds, kind = np.unique(np.column_stack([step * is_cell.shape[1] + joint, rewards]), axis=0, return_inverse=True)
    signal = (np.arange(len(kinds)) - np.searchsorted(kinds[:, 0], kinds[:, 0]))[kind.ravel()]
    shape = (steps, *is_cell.shape, int(signal.max()) + 1, states + 1)
    if math.prod(shape) > hidden.max_size:
        raise InputError(
            f"the hidden states' rules would take {math.prod(shape):,} entries, and the limit is "
            f"{hidden.max_size:,}; raise it with --max-size"
        )
    rules = Signalled(np.zeros(shape), np.full((steps, *shape[2:4], hidden.players), np.nan))
    np.add.at(rules.chances, (step, state, joint, signal, table.next_state[live]), table.probability[live])
    rules.paid[step, joint, signal] = rewards
    return rules


def _check_size(tree: Tree, hidden: Game) -> None:
    per_history = tree.joint_actions * tree.signals * max(tree.observations + 1, hidden.state_count)
    if tree.size * per_history > hidden.max_size:
        signals = f" × {tree.signals} distinct rewards" if tree.signals > 1 else ""
        raise InputError(
            f"the tree of histories is past the limit of {hidden.max_size:,} entries: it branches "
            f"{tree.branches:,} ways at each of {tree.horizon:,} steps ({tree.observations} observations × "
            f"{tree.joint_actions} joint actions{signals}); shorten the horizon, or raise the limit with --max-size"
        )


def _observation_rewards(arrays: Arrays, steps: tuple[int, ...], is_cell: Bools) -> Floats | None:
    """[T, O, J, m], if they are given."""
    if "observation_rewards" not in arrays:
        return None
    players, grid = is_cell.ndim - 1, (*steps, *is_cell.shape)
    rewards = shaped(arrays, "observation_rewards", (*grid, players), *([grid] if players <= 2 else []))
    if rewards.shape == grid:
        rewards = rewards[..., None] * np.array([1.0, -1.0][:players])
    for place in np.argwhere(~(np.abs(rewards) <= MAX_REWARD) & is_cell[..., None]):
        raise InputError(
            f"observation_rewards{place[:-1].tolist()} is {rewards[tuple(place)]}; "
            f"it must be a number within ±{MAX_REWARD:g}"
        )
    return rewards.reshape(-1, len(is_cell), is_cell[0].size, players)


def _outcomes(
    tree: Tree,
    step: int,
    belief: Floats,
    children: Floats | None,
    rules: Signalled,
    is_cell: Bools,
    observed: Floats | None,
) -> tuple[Ints, Ints, Floats, Floats]:
    """One step's part of `Outcomes`. `children` has the chances of the next step's histories, if there is one."""
    grid = (len(belief), tree.joint_actions, tree.signals)
    chances, paid = at_step(rules.chances, step), at_step(rules.paid, step)
    probability = np.tensordot(belief, chances.sum(axis=-1) if children is None else chances[..., END], 1)[..., None]
    if children is not None:
        probability = np.concatenate([probability, children.reshape(*grid, -1)], axis=-1)
    probability[~probability.any(axis=(2, 3)), 0, 0] = 1  # a history that cannot occur just ends
    is_cell = np.tile(is_cell, (len(belief) // tree.observations, 1))
    probability[~is_cell] = 0
    history, joint, signal, column = np.nonzero(probability)
    child = tree.step_start[step + 1] + np.ravel_multi_index((history, joint, signal), grid) * tree.observations
    if observed is None:
        reward = np.nan_to_num(paid[joint, signal])
    else:
        reward = at_step(observed, step)[history % tree.observations, joint]
    sizes = np.count_nonzero(probability, axis=(2, 3))[is_cell]
    return sizes, np.where(column, child + column - 1, END), probability[history, joint, signal, column], reward


def _observation_names(arrays: Arrays, count: int) -> list[str]:
    if "observation_names" not in arrays:
        return [f"o{observation}" for observation in range(count)]
    names: list[str] = shaped(arrays, "observation_names", (count,)).astype(str).tolist()
    return names


def _facts(emissions: Floats) -> dict[str, float]:
    """α is the least S-th singular value of a step's emissions. The game is weakly revealing if that is above 0."""
    _, states, observations = emissions.shape
    alpha = np.linalg.svd(emissions, compute_uv=False).min() if observations >= states else 0.0
    return {
        "hidden_states": states,
        "observations": observations,
        "alpha": float(alpha) if alpha > 1e-12 else 0.0,
        "decodable": bool((np.count_nonzero(emissions, axis=1) <= 1).all()),
    }
