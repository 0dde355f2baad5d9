"""Who the players of a table are, and which columns are theirs."""

import re
from typing import NamedTuple

from counterplay.games.build import MAX_PLAYERS
from counterplay.games.errors import InputError
from counterplay.games.model import Game
from counterplay.games.tables.layout import Column, Header, is_misspelt
from counterplay.games.tables.names import Names, fold, labels

_KNOWN = ("step", "state", "action", "probability", "next state", "reward", "note")
_NUMBERED = re.compile(r"(?:player|p)?[ _]*(\d{1,9})")


class Players(NamedTuple):
    names: list[str]
    actions: list[Column]
    """One for each player."""
    rewards: dict[int, Column]
    """One for each player; or one alone, in a zero-sum game of two."""

    def find(self, name: str) -> int:
        return Names("player", self.names).find(player_name(name))


def player_name(owner: str) -> str:
    """The columns `action 1`, `p1 action` and `reward player 1` belong to one player."""
    owner = re.sub(r"(?<=\w)['’]s$", "", owner)
    numbered = _NUMBERED.fullmatch(fold(owner))
    return f"player {numbered[1]}" if numbered else owner


def player_labels(game: Game) -> list[str]:
    """The players' names as they can stand in a column's title."""
    names = [game.player_name(player).lstrip("# \t\n").rstrip("_- \t\n") for player in range(game.players)]
    return labels(player_name(name or str(player)) for player, name in enumerate(names))


def find_player(game: Game, name: str) -> int:
    """A player of a game by name, or else by index."""
    names = Names("player", player_labels(game))
    indices = Names("player", (f"player {player}" for player in range(game.players)))
    name = player_name(name)
    return (indices if name not in names and name in indices else names).find(name)


def read_players(header: Header, listed: list[str]) -> Players:
    """The players come in the order of the `players` row, or of their numbers, or of their action columns."""
    actions = _action_columns(header)
    owners = Names("player")
    for column in actions:
        if not column.owner and len(actions) > 1:
            raise header.error("say whose action this is, as in: patrol action", column)
        if player_name(column.owner or "0") in owners:
            raise header.error(f"there is a second action column for {column.owner}", column)
        owners.add(player_name(column.owner or "0"))
    order = list(range(len(actions)))
    if listed:
        if sorted(fold(player_name(name)) for name in listed) != sorted(map(fold, owners.names)):
            raise header.error(
                f"the players are {', '.join(listed)}, but the action columns are of {', '.join(owners.names)}"
            )
        order = [owners.find(player_name(name)) for name in listed]
    elif all(_NUMBERED.fullmatch(name) for name in owners.names):
        order.sort(key=lambda at: int(owners.names[at].split()[1]))
    players = Players([owners.names[at] for at in order], [actions[at] for at in order], {})
    for column in header.having("reward"):
        try:
            player = players.find(column.owner) if column.owner else 0
        except InputError as error:
            raise header.error(error, column) from error
        if players.rewards.setdefault(player, column) is not column:
            raise header.error(f"there is a second reward column for {players.names[player]}", column)
    if len(players.rewards) < len(order) and (len(order), len(players.rewards)) != (2, 1):
        unpaid = next(name for player, name in enumerate(players.names) if player not in players.rewards)
        raise header.error(f"the column '{unpaid} reward' is missing")
    return players


def _action_columns(header: Header) -> list[Column]:
    """Those titled `patrol action`; or, if there are none, those titled by a name alone."""
    actions, others = header.having("action"), header.having(None)
    header.skip([column for column in others if actions or is_misspelt(column, _KNOWN)], _KNOWN)
    actions = actions or [column._replace(owner=column.title) for column in others]
    if not 1 <= len(actions) <= MAX_PLAYERS:
        raise header.error(f"each player, of at most {MAX_PLAYERS}, needs a column such as: patrol action")
    return actions
