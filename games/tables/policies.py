"""Policies as tables, by the names of states and actions.

A *wide* table has a column of probabilities for each action. A *long* one has a row for each action played,
and an action column for each player if the policy is joint.
"""

import itertools
import math
from pathlib import Path

import numpy as np

from counterplay.games.build import EntryError, check_size
from counterplay.games.errors import InputError
from counterplay.games.model import Game
from counterplay.games.policy import Policy
from counterplay.games.strategy import Owned, check_author, checked_probabilities, find_rows
from counterplay.games.tables.files import read_sheet
from counterplay.games.tables.layout import ANY, ANY_WORDS, Column, Header, Settings, read_step
from counterplay.games.tables.names import Names, fold, state_names
from counterplay.games.tables.players import find_player, player_labels
from counterplay.games.tables.sheets import Sheet
from counterplay.games.types import Floats, Ints

PLACES = ("step", "state")
NOT_A_NUMBER = "id "
"""Stands before a fingerprint, since a spreadsheet would round one that looks like 12e345."""


def read_policy_table(path: Path, game: Game, player: int | None) -> Owned:
    """The policy of `player`, unless the table is joint. Given no player, the table's own names tell whose it is."""
    header = _find_header(read_sheet(path, "policy", game.max_size), game)
    columns = [column for column in header.columns if fold(column.title) not in PLACES]
    long = _action_columns(header, game, columns)
    settings = Settings(header.sheet, header.row, ("player", "fingerprint"))
    settings.one("fingerprint", lambda fingerprint: _check_fingerprint(fingerprint, game))
    header.check_body()
    body = header.body
    author = settings.one("player", lambda name: find_player(game, name))
    if len(long) > 1:
        player, players = None, list(range(game.players))
    else:
        author = next(iter(long), None) if author is None else author
        if player is None:
            used = set(body.cells[:, long[None].at].tolist()) if None in long else {each.title for each in columns}
            player = _likeliest_player(game, used) if author is None else author
        check_author(game, author, player, str(path))
        players = [player]

    step, state = _places(header, game)
    keys = (step - ANY) * (game.state_count + 1) + state - ANY
    _, first_rows, group = np.unique(keys, return_index=True, return_inverse=True)
    shape = (len(first_rows), *(game.action_counts[each] for each in players))
    check_size(math.prod(shape), "probabilities in this policy", game.max_size)
    if long:
        ordered = [long[each] for each in players] if player is None else list(long.values())
        played = [
            body.indices(column.at, _actions(game, each).find) for column, each in zip(ordered, players, strict=True)
        ]
        probabilities = _long(header, group, played, shape)
    else:
        _refuse_repeats(body, group)
        probabilities = _wide(header, columns, _actions(game, players[0], PLACES))[first_rows]

    policy, source = _spread(game, step[first_rows], state[first_rows], probabilities)
    try:
        checked_probabilities(game, policy, player)
    except EntryError as error:
        raise body.error_in_rows(error, np.flatnonzero(group == source[error.index])) from error
    return Owned(policy, player)


def _find_header(sheet: Sheet, game: Game) -> Header:
    actions = {fold(name) for player in range(game.players) for name in game.named_actions(player)}

    def is_header(header: Header) -> bool:
        titles = {fold(column.title) for column in header.columns}
        return (
            bool(titles.intersection(PLACES))
            or "action" in titles
            or len(titles & actions) > 1
            or len(header.having("action")) > 1
        )

    header = Header.find(sheet, is_header)
    if header is None:
        raise InputError(f"a policy needs a header such as: state, {', '.join(game.named_actions(0)[:3])}")
    return header


def _check_fingerprint(fingerprint: str, game: Game) -> None:
    if fold(fingerprint).removeprefix(NOT_A_NUMBER) != game.fingerprint:
        raise InputError(
            f"this is a policy for another game: its rules, horizon or discount differ from those of {game.name} "
            f"({game.fingerprint}); to use it all the same, delete this row"
        )


def _action_columns(header: Header, game: Game, columns: list[Column]) -> dict[int | None, Column]:
    """The columns of a long table by their player, or None for `action` alone. A wide table has none."""
    known = [_actions(game, player, PLACES) for player in range(game.players)]
    if any(all(column.title in names or column.role == "note" for column in columns) for names in known):
        return {}
    if header.having("reward") and header.having("action"):
        raise header.error("this is the table of a game, not of a policy")
    players = Names("player", player_labels(game))
    found: dict[int | None, Column] = {}
    for column in columns:
        if column.role == "action" or column.title in players:
            name = column.owner if column.role == "action" else column.title
            try:
                owner = find_player(game, name) if name else None
            except InputError as error:
                if any(each.title in names for each in columns for names in known):
                    return {}  # a misspelt action, such as `move lfet`
                raise header.error(error, column) from error
            if found.setdefault(owner, column) is not column:
                raise header.error("there is a second action column for one player", column)
    if found:
        others = [each for each in columns if each not in found.values() and each.role not in ("probability", "note")]
        header.skip(others, (*PLACES, "action", "probability", "note"))
    if len(found) > 1 and set(found) != set(range(game.players)):
        raise header.error(f"a joint policy needs an action column for each of {', '.join(players.names)}")
    return found


def _actions(game: Game, player: int, reserved: tuple[str, ...] = ()) -> Names:
    return Names.of(f"action of {game.player_name(player)}", game.named_actions(player), reserved)


def _likeliest_player(game: Game, used: set[str]) -> int:
    """The first of the players who have the most of these actions."""
    counts = [sum(map(_actions(game, player).__contains__, used)) for player in range(game.players)]
    return counts.index(max(counts))


def _places(header: Header, game: Game) -> tuple[Ints, Ints]:
    """Each row's step and state. Either may be ANY."""
    body, states = header.body, state_names(game)
    at = {fold(column.title): column.at for column in header.columns}

    def read_state(name: str) -> int:
        return ANY if fold(name) in ANY_WORDS and name not in states else states.find(name)

    step = body.indices(at["step"], read_step) if "step" in at else np.full(len(body), ANY)
    if game.horizon is not None and step.max() >= game.horizon:
        problem = f"the step is {step.max()}, but the game's steps count from 0 to {game.horizon - 1}"
        raise body.error(problem, int(step.argmax()), at["step"])
    return step, body.indices(at["state"], read_state) if "state" in at else np.full(len(body), ANY)


def _refuse_repeats(body: Sheet, keys: Ints) -> None:
    distinct, counts = np.unique(keys, return_counts=True)
    if (counts > 1).any():
        raise body.error_in_rows(
            "these rows give the same choice twice", np.flatnonzero(keys == distinct[counts > 1][0])
        )


def _long(header: Header, group: Ints, played: list[Ints], shape: tuple[int, ...]) -> Floats:
    """[G, A] or [G, A₁, …, Aₘ], where the rows of one step and state are a group."""
    entry, at = np.ravel_multi_index((group, *played), shape), header.place("probability")
    _refuse_repeats(header.body, group if at is None else entry)
    probabilities = np.zeros(shape)
    probabilities.flat[entry] = 1.0 if at is None else header.body.numbers([at], ["1"])[:, 0]
    return probabilities


def _wide(header: Header, columns: list[Column], actions: Names) -> Floats:
    """[R, A]. An empty cell, and an action with no column, have probability 0."""
    places: dict[int, int] = {}
    header.skip([each for each in columns if each.title not in actions and each.role != "note"], actions.names)
    for column in (column for column in columns if column.title in actions):
        action = actions.find(column.title)
        if places.setdefault(action, column.at) != column.at:
            raise header.error(f"there is a second column for {actions.names[action]}", column)
    probabilities = np.zeros((len(header.body), len(actions)))
    probabilities[:, list(places)] = header.body.numbers(list(places.values()), ["0"] * len(places))
    return probabilities


def _spread(game: Game, step: Ints, state: Ints, probabilities: Floats) -> tuple[Policy, Ints]:
    """The policy with its rows for any step or state written out, and the row that each of its own came from.

    A row that names the step and the state goes first, then one that names the state, the step, or neither.
    """
    stationary = (step == ANY).all()
    if (state != ANY).all() and (stationary or (step != ANY).all()):
        return Policy(None if stationary else step, state, probabilities), np.arange(len(state))
    if game.horizon is None and not stationary:
        raise InputError("the policy varies by step, but the game has no horizon; give one with --horizon")
    states = np.unique(game.pairs.state) if stationary else game.pairs.state
    steps = np.zeros(len(states), np.int64) if stationary else game.pairs.step.astype(np.int64)
    source = np.full(len(states), -1)
    for by_state, by_step in itertools.product((False, True), repeat=2):
        rows = np.flatnonzero(((step != ANY) == by_step) & ((state != ANY) == by_state))
        listed = by_step * step[rows] * game.state_count + by_state * state[rows]
        found = find_rows(listed, by_step * steps * game.state_count + by_state * states)
        source[found >= 0] = rows[found[found >= 0]]
    kept = source >= 0
    return Policy(None if stationary else steps[kept], states[kept], probabilities[source[kept]]), source[kept]
