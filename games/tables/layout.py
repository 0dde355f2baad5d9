"""What stands above a table's body: titles, settings such as `horizon, 10`, and the header."""

import logging
import math
import re
from collections.abc import Callable, Collection, Sequence
from difflib import get_close_matches
from itertools import islice, pairwise
from typing import NamedTuple, TypeVar

from counterplay.games.errors import InputError, unknown
from counterplay.games.model import MAX_HORIZON
from counterplay.games.specs import parse_count
from counterplay.games.storage import FORMAT_VERSION
from counterplay.games.tables.names import END_WORD, fold
from counterplay.games.tables.numbers import is_number, read_numbers
from counterplay.games.tables.sheets import Sheet

Value = TypeVar("Value")

ANY = -1
"""The step, or the state, of a row that holds wherever no other row does."""
ANY_WORDS = ("any", "all", "*")
MAX_TITLE_ROWS = 100

_COLUMNS = {
    "step": ("step", "time", "time step", "round", "period"),
    "state": ("state", "current state", "from", "from state"),
    "next state": ("next state", "next", "nextstate", "to", "to state", "successor"),
    "probability": ("probability", "prob", "p", "chance"),
    "note": ("note", "notes", "comment", "comments", "description", "remark", "remarks"),
}
_ROLES = {word: role for role, words in _COLUMNS.items() for word in words}
_PLAYER_ROLES = {"action": "action", "move": "action", "reward": "reward", "payoff": "reward"}
_ROLE_FIRST = re.compile(r"(action|move|reward|payoff)s?(?:[\s_:-]+(?:(?:of|to|for)\s+)?(.*)|(\d+))?", re.I | re.S)
_ROLE_LAST = re.compile(r"(.*?)[\s_-]+(action|move|reward|payoff)", re.I | re.S)
_SETTINGS = {
    **{key: key for key in ("players", "actions", "start", "terminal", "horizon", "max horizon", "discount")},
    **{key: key for key in ("game", "player", "fingerprint", "format version")},
    **dict.fromkeys(
        ("start state", "start states", "first state", "initial", "initial state", "initial states"), "start"
    ),
    **dict.fromkeys(("terminal state", "terminal states"), "terminal"),
    **dict.fromkeys(("discount factor", "gamma"), "discount"),
}
_OTHER_NAMES = {
    **dict.fromkeys(("steps", "rounds", "periods", "number of steps", "number of rounds", "time steps"), "horizon"),
    **dict.fromkeys(("γ", "delta", "δ"), "discount"),
    **dict.fromkeys(("begin", "begins", "begin in"), "start"),
}
"""Words that are no setting, though whoever types them probably means one."""
_ENDINGS = (END_WORD, "ends", "done", "terminal", "terminated", "game over")
_NUMBER_SETTING = re.compile(r"(#? *(?:horizon|discount)) +([\d.,]+)", re.I)


class Column(NamedTuple):
    at: int
    title: str
    role: str | None
    """A key of `_COLUMNS`, `action` or `reward`; None if the title is none of those."""
    owner: str = ""
    """The player that an action or reward column names."""


def keyword(text: str) -> str | None:
    """The column's role or the setting that `text` names, if any."""
    return _ROLES.get(word := _words(text)) or _PLAYER_ROLES.get(word) or _SETTINGS.get(word)


def read_column(at: int, title: str) -> Column:
    if (role := _ROLES.get(_words(title))) or title.startswith("#"):
        return Column(at, title, role or "note")
    if found := _ROLE_LAST.fullmatch(title):
        return Column(at, title, _PLAYER_ROLES[found[2].casefold()], found[1])
    if found := _ROLE_FIRST.fullmatch(title):
        owner = re.sub(r"^\((.*)\)$", r"\1", found[2] or found[3] or "")
        return Column(at, title, _PLAYER_ROLES[found[1].casefold()], owner)
    return Column(at, title, None)


class Header:
    """The titled columns of a table, and the rows below them."""

    def __init__(self, sheet: Sheet, row: int) -> None:
        self.sheet, self.row, self.body = sheet, row, sheet.below(row)
        places = [at for at, text in enumerate(sheet.cells[row].tolist()) if text]
        self.columns = list(map(read_column, places, sheet.filled(row)))

    @classmethod
    def find(cls, sheet: Sheet, accepts: Callable[["Header"], bool]) -> "Header | None":
        """Of the rows near the top that `accepts` takes, the one with the most kinds of title."""
        rows = (row for row in range(len(sheet)) if not _is_setting(sheet.filled(row)))
        headers = filter(accepts, (cls(sheet, row) for row in islice(rows, MAX_TITLE_ROWS)))
        return max(headers, key=lambda header: len({each.role for each in header.columns} - {None}), default=None)

    def having(self, role: str | None) -> list[Column]:
        return [column for column in self.columns if column.role == role]

    def place(self, role: str) -> int | None:
        """Where the one column with this role is, if anywhere."""
        places = [column.at for column in self.having(role)]
        if len(places) > 1:
            raise self.sheet.error(f"there is a second {role} column", self.row, places[1])
        return places[0] if places else None

    def error(self, problem: object, column: Column | None = None) -> InputError:
        return self.sheet.error(problem, self.row, None if column is None else column.at)

    def skip(self, columns: Sequence[Column], known: Collection[str]) -> None:
        """Pass over columns of remarks. One with data, or a title like a known one, was probably meant to count."""
        for column in columns:
            texts = set(self.body.cells[:, column.at].tolist())
            has_data = fold(column.title) in _ENDINGS or any(
                is_number(text) or fold(text) == END_WORD for text in texts
            )
            if has_data or column.role or is_misspelt(column, known) or not self.having("state"):
                problem = unknown("column", column.title, known)
                raise self.error(f"{problem} (to have a column skipped, start its title with #)", column)
            logging.getLogger(__name__).info("The column %r is not read.", column.title)

    def check_body(self) -> None:
        if not len(self.body):
            raise self.error("there are no rows below the header")
        for at in sorted(set(range(self.body.cells.shape[1])) - {column.at for column in self.columns}):
            if (filled := self.body.cells[:, at] != "").any():
                row = int(filled.argmax())
                raise self.body.error(f"{self.body.cells[row, at]!r} stands in a column with no title", row, at)


class Settings:
    """The rows above a table that start with one of `keys`. Other rows are titles, unless they look misspelt."""

    def __init__(self, sheet: Sheet, end: int, keys: Collection[str]) -> None:
        self.sheet = sheet
        self._found: dict[str, list[tuple[int, list[str]]]] = {key: [] for key in (*keys, "format version")}
        spellings = [word for word, key in _SETTINGS.items() if key in self._found]
        for row in range(end):
            word, values = split_setting(sheet.filled(row))
            if word in spellings:
                if not values:
                    raise sheet.error(f"{word} has no value beside it", row)
                self._found[_SETTINGS[word]].append((row, values))
            elif values and _resembles(word, spellings):
                raise sheet.error(unknown("setting", word, spellings), row)
            elif values and _OTHER_NAMES.get(word) in keys:
                raise sheet.error(f"unknown setting {word!r}; did you mean {_OTHER_NAMES[word]!r}?", row)
            else:
                for beside, value in pairwise(sheet.filled(row)[1:]):
                    if split_setting([beside])[0] in spellings and is_number(value):
                        raise sheet.error(f"the setting {beside!r} must start a row of its own", row)
        if self.one("format version", self.number) not in (None, FORMAT_VERSION):
            raise InputError(f"this release reads only format version {FORMAT_VERSION}; upgrade Counterplay")

    def each(self, key: str, read: Callable[[list[str]], Value]) -> list[Value]:
        """What `read` makes of the values in each row of a setting."""
        results = []
        for row, values in self._found[key]:
            try:
                results.append(read(values))
            except InputError as error:
                raise self.sheet.error(f"{key}: {error}", row) from error
        return results

    def listed(self, key: str) -> list[str]:
        return [value for _, values in self._found[key] for value in values]

    def one(self, key: str, read: Callable[[str], Value]) -> Value | None:
        """The value of a setting that has one. Words after it are a remark."""
        for index, (row, values) in enumerate(self._found[key]):
            if index or any(map(is_number, values[1:])):
                raise self.sheet.error(f"{key} takes one value, and has {self.listed(key)}", row)
        return next(iter(self.each(key, lambda values: read(values[0]))), None)

    def number(self, text: str) -> float:
        return float(read_numbers([text], self.sheet.decimal_mark)[0])

    def horizon(self, key: str = "horizon") -> float | None:
        """A whole number, infinity for none, or None if the table does not say."""

        def read(text: str) -> float:
            endless = fold(text) in ("inf", "infinite", "infinity", "none", "∞")
            return math.inf if endless else parse_count(self.number(text))

        return self.one(key, read)


def is_misspelt(column: Column, known: Collection[str]) -> bool:
    return bool(get_close_matches(fold(column.title), known, cutoff=0.8))


def split_setting(cells: list[str]) -> tuple[str, list[str]]:
    """A row's first word, and its values. `Horizon: 10` may stand in one cell."""
    found = re.fullmatch(r"([^:=]*)[:=](.*)", cells[0], re.S) or _NUMBER_SETTING.fullmatch(cells[0])
    word, value = found.groups() if found else (cells[0], "")
    return _words(word.lstrip("#")), [*filter(None, [value.strip()]), *cells[1:]]


def read_step(text: str) -> int:
    if fold(text) in ANY_WORDS:
        return ANY
    if not fold(text).isdecimal() or len(text) > 20 or int(fold(text)) >= MAX_HORIZON:
        raise InputError(f"the step is {text!r}; write a whole number from 0 to {MAX_HORIZON - 1:,}, or the word any")
    return int(fold(text))


def _resembles(word: str, settings: list[str]) -> bool:
    """Such as `horizn`, or `discount rate`. Taking it for a title would silently change the game."""
    shares_a_word = {"horizon", "discount", "start", "initial"}.intersection(word.split(), settings)
    return bool(shares_a_word or (word not in _ROLES and get_close_matches(word, settings, cutoff=0.8)))


def _is_setting(cells: list[str]) -> bool:
    return _words(cells[0].partition(":")[0]) in _SETTINGS


def _words(text: str) -> str:
    return fold(text.replace("_", " ").replace("-", " "))
