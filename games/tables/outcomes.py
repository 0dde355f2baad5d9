"""A Markov game from a table with a row for each outcome."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from counterplay.games.build import EntryError, Outcomes, build_game, check_size
from counterplay.games.errors import InputError
from counterplay.games.model import Game
from counterplay.games.overrides import Overrides
from counterplay.games.table import END
from counterplay.games.tables.layout import ANY, Column, Header, Settings, read_step
from counterplay.games.tables.names import END_WORD, Names, fold
from counterplay.games.tables.players import Players, read_players
from counterplay.games.tables.sheets import Sheet
from counterplay.games.types import Bools, Floats, Ints

NO_OP = "none"
"""The action of a player whose cell is empty in all the rows of a state."""
_KEYS = ("players", "actions", "start", "terminal", "horizon", "max horizon", "discount")


class _Keys(NamedTuple):
    """Which cell each of R rows belongs to."""

    step: Ints
    """[R], or ANY."""
    state: Ints
    """[R]"""
    actions: list[Ints]
    """[R] for each player."""
    states: Names
    action_names: list[Names]


def is_outcome_header(header: Header) -> bool:
    roles = [column.role for column in header.columns if column.role not in (None, "note")]
    if set(roles) == {"reward"} and len(header.having(None)) > 1 and header.columns[0].role is None:
        # As in `defender, attacker, payoff`. The rows of a matrix would each have a label of their own.
        first = header.body.cells[:, header.columns[0].at].tolist()
        return len(set(first)) < len(first)
    # A matrix may have `payoff` in its corner, and columns called `action 1` and `action 2`.
    return len(set(roles)) > 1 and ("state" in roles or (roles[0] != "reward" and "reward" in roles))


def read_outcomes(header: Header, overrides: Overrides) -> Game:
    settings, body = Settings(header.sheet, header.row, _KEYS), header.body
    players = read_players(header, settings.listed("players"))
    header.check_body()
    keys = _read_keys(header, settings, players)
    next_state = _next_states(header, settings, keys)
    probability, reward = _numbers(header, players)

    listed_steps = int(keys.step.max()) + 1
    one_shot = header.place("next state") is None or (next_state == END).all()
    usual_horizon = listed_steps if (keys.step != ANY).all() else 1 if one_shot else None
    fields = overrides.over(settings.horizon(), settings.one("discount", settings.number), usual_horizon)
    if (reach := settings.horizon("max horizon")) not in (None, math.inf):
        fields["known_steps"] = reach
    steps = max(listed_steps, 1)
    if listed_steps and (keys.step == ANY).any():
        steps = max(steps, fields["horizon"] or 0)
    if listed_steps:
        fields["known_steps"] = steps

    legal = _legal(keys, overrides.limit)
    rows, sizes = _arrange(body, keys, legal, steps, overrides.limit)
    try:
        return build_game(
            legal,
            Outcomes(sizes, next_state[rows], probability[rows], reward[rows], by_outcome=True),
            _start(settings, keys.states),
            **fields,
            state_names=keys.states.names,
            action_names=[actions.names for actions in keys.action_names],
            player_names=players.names,
        )
    except EntryError as error:
        first = sizes[: error.index].sum()
        raise body.error_in_rows(error, rows[first : first + sizes[error.index]]) from error


def _read_keys(header: Header, settings: Settings, players: Players) -> _Keys:
    body, states = header.body, Names("state")
    step_at, state_at = header.place("step"), header.place("state")
    step = np.full(len(body), ANY) if step_at is None else body.indices(step_at, read_step)
    if step.min() > 0:
        raise body.error("steps count from 0, and no row has step 0", int(step.argmin()), step_at)
    if state_at is None:
        state = np.full(len(body), states.add("0"))
    else:
        state = body.indices(state_at, lambda name: states.add(name) if name else states.find(name))

    names = [Names(f"action of {player}") for player in players.names]
    settings.each("actions", lambda values: [names[players.find(values[0])].add(name) for name in values[1:]])
    actions = [_actions(body, column, state, each) for column, each in zip(players.actions, names, strict=True)]
    return _Keys(step, state, actions, states, names)


def _actions(body: Sheet, column: Column, state: Ints, names: Names) -> Ints:
    index_of = names.find if len(names) else names.add
    actions = body.indices(column.at, lambda name: index_of(name) if name else -1)
    if (blank := actions < 0).any():
        if (wrong := blank & np.isin(state, state[~blank])).any():
            problem = f"the {names.kind} is missing, though other rows of this state have one"
            raise body.error(problem, int(wrong.argmax()), column.at)
        actions[blank] = names.add(NO_OP)
    return actions


def _next_states(header: Header, settings: Settings, keys: _Keys) -> Ints:
    states, at = keys.states, header.place("next state")
    if at is None:
        if len(states) > 1:
            raise header.error("the table has several states, so it needs a next state column")
        return keys.state

    def ending(values: list[str]) -> list[str]:
        for name in filter(states.__contains__, values):
            raise InputError(f"{name!r} ends the game, so it cannot have rows of its own")
        return values

    endings = {END_WORD, *map(fold, itertools.chain(*settings.each("terminal", ending)))}

    def index_of(name: str) -> int:
        if not name:
            raise InputError("the next state is missing; to end the game, write end")
        try:
            return END if fold(name) in endings and name not in states else states.find(name)
        except InputError as error:
            raise InputError(f"{error} (a next state needs rows of its own; to end the game, write end)") from error

    return header.body.indices(at, index_of)


def _numbers(header: Header, players: Players) -> tuple[Floats, Floats]:
    """Each row's probability [R] and rewards [R, m]."""
    paid, chance = players.rewards, header.place("probability")
    columns = [column.at for column in paid.values()] + ([] if chance is None else [chance])
    numbers = header.body.numbers(columns, [""] * len(paid) + ["1"] * (chance is not None))
    reward = np.empty((len(numbers), len(players.names)))
    reward[:] = -numbers[:, :1]  # what the other player gets when there is one column for two
    reward[:, list(paid)] = numbers[:, : len(paid)]
    return np.ones(len(numbers)) if chance is None else numbers[:, -1], reward


def _start(settings: Settings, states: Names) -> Floats:
    def read(values: list[str]) -> tuple[int, float]:
        if len(values) > 2:
            raise InputError("write one state and its probability in each start row")
        return states.find(values[0]), settings.number(values[1]) if values[1:] else math.nan

    starts = settings.each("start", read) or [(0, 1.0)]
    state, weight = map(np.array, zip(*starts, strict=True))
    if np.isnan(weight).all():
        weight[:] = 1 / len(weight)
    if (wrong := ~(weight >= 0)).any():
        raise InputError(f"the start state {states.names[state[wrong][0]]} needs a probability of 0 or more")
    return np.bincount(state, weight, minlength=len(states)).astype(np.float64)


def _legal(keys: _Keys, limit: int) -> list[Bools]:
    """An action is legal in the states where some row plays it."""
    check_size(len(keys.states) * max(map(len, keys.action_names)), "(state, action) pairs", limit)
    legal = [np.zeros((len(keys.states), len(names)), np.bool_) for names in keys.action_names]
    for mask, actions in zip(legal, keys.actions, strict=True):
        mask[keys.state, actions] = True
    return legal


def _arrange(body: Sheet, keys: _Keys, legal: list[Bools], steps: int, limit: int) -> tuple[Ints, Ints]:
    """The rows in the order of the game's table, and how many each cell has."""
    counts = np.stack([mask.sum(axis=1) for mask in legal])
    if (short := counts.prod(axis=0, dtype=np.float64) > np.bincount(keys.state)).any():
        raise _missing(body, keys, legal, int(short.argmax()), None)
    cell_start = np.cumsum([0, *counts.prod(axis=0).tolist()])
    cells = int(cell_start[-1])
    check_size(steps * cells, "cells", limit)
    cell = np.zeros(len(body), np.int64)
    for mask, count, actions in zip(legal, counts, keys.actions, strict=True):
        cell = cell * count[keys.state] + mask.cumsum(axis=1, dtype=np.int32)[keys.state, actions] - 1
    # The rows for any step are sorted first, as if they were those of step -1.
    cell += cell_start[keys.state] + (keys.step - ANY) * cells
    order = np.argsort(cell, kind="stable")
    sizes = np.bincount(cell, minlength=(steps + 1) * cells)
    source = np.arange(cells, len(sizes))
    source = np.where(sizes[source] > 0, source, source % cells)
    starts, sizes = (np.cumsum(sizes) - sizes)[source], sizes[source]
    if not sizes.all():
        step, at = divmod(int(sizes.argmin()), cells)
        state = int(np.searchsorted(cell_start, at, side="right")) - 1
        raise _missing(body, keys, legal, state, step if steps > 1 else None)
    check_size(int(sizes.sum()), "outcomes", limit)
    return order[np.repeat(starts - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())], sizes


def _missing(body: Sheet, keys: _Keys, legal: list[Bools], state: int, step: int | None) -> InputError:
    """The error for a state that lacks a row for some joint action."""
    of_state = keys.state == state
    rows = of_state if step is None else of_state & np.isin(keys.step, (step, ANY))
    present = set(zip(*(actions[rows].tolist() for actions in keys.actions), strict=True))
    offered = itertools.product(*(np.flatnonzero(mask[state]).tolist() for mask in legal))
    absent = next(joint for joint in offered if joint not in present)
    names = ", ".join(each.names[action] for each, action in zip(keys.action_names, absent, strict=True))
    # A misspelt action is the likeliest cause, and it has the fewest rows.
    uses = [
        np.flatnonzero(of_state & (actions == action)) for actions, action in zip(keys.actions, absent, strict=True)
    ]
    return body.error_in_rows(
        f"{'' if step is None else f'step {step}, '}state {keys.states.names[state]} has no row for the actions "
        f"({names}); it needs one for every combination of the actions that its rows name",
        min(uses, key=len),
    )
