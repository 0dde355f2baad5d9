"""A two-player game from its payoff matrix, with or without labels."""

import re
from dataclasses import replace

import numpy as np

from counterplay.games.arrays import repeated_game
from counterplay.games.build import EntryError
from counterplay.games.errors import InputError
from counterplay.games.model import Game
from counterplay.games.overrides import Overrides
from counterplay.games.tables.layout import MAX_TITLE_ROWS, Settings, split_setting
from counterplay.games.tables.names import fold, unescape
from counterplay.games.tables.numbers import is_number, read_numbers
from counterplay.games.tables.sheets import Sheet
from counterplay.games.types import Floats

_BOTH_PLAYERS = re.compile(r"(\w.+?) *(?:\\|/| vs\.? | versus ) *(\w.+)", re.I)
"""A corner such as `patrol \\ intruder`."""
_CORNER_WORDS = ("strategy", "strategies", "action", "actions", "payoff", "payoffs")
_SUMMARIES = ("total", "totals", "sum", "average", "mean", "grand total", "row min", "column max", "col max")
_PLAIN_PAIR = re.compile(r"[-+−]?\d+,\d+")


def read_matrix(sheet: Sheet, overrides: Overrides) -> Game:
    """Rows are the first player's actions. A cell has that player's payoff in a zero-sum game, or a pair."""
    top = _first_row(sheet)
    settings = Settings(sheet, top, ("players", "horizon", "discount"))
    block = sheet.below(top - 1)
    columns = np.flatnonzero((block.cells != "").any(axis=0)).tolist()
    has_header, has_labels = _labelling(block, columns)
    body, places = block.below(has_header - 1), columns[has_labels:]
    if not len(body) or not places:
        raise block.error("there are labels, but no payoffs", 0)
    row_labels = [(row, columns[0]) for row in range(has_header, len(block))] if has_labels else []
    names = [
        _action_names(block, row_labels) or list(map(str, range(len(body)))),
        _action_names(block, [(0, at) for at in places] if has_header else []) or list(map(str, range(len(places)))),
    ]
    payoffs = _payoffs(body, places)
    corner = _BOTH_PLAYERS.fullmatch(block.cells[0, columns[0]]) if has_header and has_labels else None
    try:
        return repeated_game(
            payoffs,
            **overrides.over(settings.horizon(), settings.one("discount", settings.number), usual_horizon=1),
            action_names=names,
            player_names=settings.listed("players") or (list(corner.groups()) if corner else None),
        )
    except EntryError as error:
        raise body.error(error, error.index // len(places), places[error.index % len(places)]) from error


def _first_row(sheet: Sheet) -> int:
    """The header or the first row of payoffs. The titles and settings above it do not span the matrix."""
    rows = [row for row in range(min(len(sheet), MAX_TITLE_ROWS)) if not _is_setting(sheet.filled(row))]
    payoffs = {row: sum(map(_is_payoff, sheet.filled(row)[:3])) for row in rows}
    sure = [row for row in rows if payoffs[row] > 1] or [row for row in rows if payoffs[row]]
    if not sure:
        raise InputError(
            "this is neither a payoff matrix, since it has no numbers, nor a table of outcomes, "
            "since it has no header such as: state, a action, b action, probability, next state, reward"
        )
    columns = np.flatnonzero(sheet.cells[sure[0]] != "")
    spanned = columns[1:] if len(columns) > 1 else columns
    for row in rows[: rows.index(sure[0])]:
        if (len(columns) > 1 and (sheet.cells[row, spanned] != "").all()) or _is_payoff(sheet.filled(row)[0]):
            return row
        if len(sheet.filled(row)) > 1 and not sheet.cells[row, columns[0]] and sheet.cells[row, spanned].any():
            return row  # a header with a label missing
        if not _is_payoff(sheet.filled(sure[0])[0]) and row == sure[0] - 1 and payoffs[row]:
            return row  # a labelled row with payoffs missing
    return sure[0]


def _is_setting(cells: list[str]) -> bool:
    word, values = split_setting(cells)
    return word == "players" or (word in ("horizon", "discount", "discount factor", "gamma") and len(values) == 1)


def _labelling(block: Sheet, columns: list[int]) -> tuple[bool, bool]:
    """Whether the first row, and whether the first column, holds labels."""
    corner, *across = block.cells[0, columns].tolist()
    down = block.cells[1:, columns[0]].tolist()
    if _is_payoff(corner):
        return False, False
    words_across, words_down = (any(line) and not any(map(_is_payoff, line)) for line in (across, down))
    some_words = any(text and not _is_payoff(text) for text in across + down)
    if "\\" in corner or (_BOTH_PLAYERS.fullmatch(corner) and (words_across or _rises(across))):
        return True, True
    if fold(corner) in _CORNER_WORDS and (words_across or words_down):
        return True, True
    if not corner and (some_words or (_counts(across) and _counts(down)) or (across == down and _rises(down))):
        return True, True
    if words_across:
        if _counts(down):
            problem = "this column may hold labels or payoffs; for labels write rows \\ columns in this corner"
            raise block.error(f"{problem}, and for payoffs add a column of labels", 0, columns[0])
        return True, 2 * sum(map(_is_payoff, down)) < len(down)
    if corner and (words_down or not down) and not (_counts(across) and max(len(across), len(down) + 1) > 2):
        return False, True
    problem = f"{corner!r} is not a number" if corner else "a number is missing"
    raise block.error(
        f"{problem}; if this row and this column hold labels, write rows \\ columns in this corner; "
        "otherwise add a row of labels above",
        0,
        columns[0],
    )


def _rises(texts: list[str]) -> bool:
    return len(texts) > 1 and all(map(is_number, texts)) and bool((np.diff(read_numbers(texts)) > 0).all())


def _counts(texts: list[str]) -> bool:
    return len(texts) > 1 and any(texts == list(map(str, range(first, first + len(texts)))) for first in (0, 1))


def _action_names(block: Sheet, places: list[tuple[int, int]]) -> list[str]:
    names: dict[str, None] = {}
    for place in places:
        name = unescape(block.cells[place])
        if not name:
            raise block.error("a label is missing", *place)
        if _is_setting(block.filled(place[0])):
            raise block.error(f"the setting {name!r} must stand above the matrix", *place)
        if name in names:
            raise block.error(f"the label {name!r} is used twice", *place)
        if place == places[-1] and fold(name).rstrip(":") in _SUMMARIES and len(places) > 2:
            raise block.error(f"{name!r} looks like a summary, not an action; remove it or rename it", *place)
        names[name] = None
    return list(names)


def _payoffs(body: Sheet, places: list[int]) -> Floats:
    """[A, B, 2]"""
    texts = body.cells[:, places].ravel().tolist()
    if not any(_halves(text) and (text[0] == "(" or not is_number(text)) for text in texts):
        if body.decimal_mark == "." and all(map(_PLAIN_PAIR.fullmatch, texts)):
            first, second = texts[0].split(",")
            number = f"{first}{second}" if len(second) == 3 else f"{first}.{second}"
            problem = f"{texts[0]!r} may be a pair of payoffs or one number; write ({first}, {second}) or {number}"
            raise body.error(problem, 0, places[0])
        first_player = body.numbers(places)
        return np.stack([first_player, -first_player], axis=-1)
    halves = list(map(_halves, texts))
    if None in halves:
        row, at = divmod(halves.index(None), len(places))
        problem = f"{body.cells[row, places[at]]!r} is not a pair of payoffs such as (3, 1), as other cells are"
        raise body.error(problem, row, places[at])
    split = np.array(halves, body.cells.dtype).reshape(len(body), len(places), 2)
    sides = []
    for player in range(2):
        cells = body.cells.copy()
        cells[:, places] = split[..., player]
        sides.append(replace(body, cells=cells).numbers(places))
    return np.stack(sides, axis=-1)


def _halves(text: str) -> list[str] | None:
    """The two payoffs of a cell such as `(3, 1)`, `3; 1` or `3 | 1`."""
    for separator in (";", "|", ", ", ","):
        if separator in text:
            parts = [part.strip() for part in text.strip("()[]").split(separator)]
            return parts if len(parts) == 2 and all(map(is_number, parts)) else None
    return None


def _is_payoff(text: str) -> bool:
    return is_number(text) or _halves(text) is not None
