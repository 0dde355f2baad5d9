"""Gambit's `.nfg` files: a game in strategic form, as a list of payoffs or as a list of outcomes.

In both layouts the first player's strategy varies fastest.
"""

import math
import re
from pathlib import Path

import numpy as np

from counterplay.games.arrays import repeated_game
from counterplay.games.build import MAX_PLAYERS, check_size
from counterplay.games.errors import InputError
from counterplay.games.model import Game
from counterplay.games.overrides import Overrides
from counterplay.games.storage import check_file_size, reading
from counterplay.games.types import Floats

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[{},"]|[^\s{},"]+|\Z', re.S)


def read_nfg(path: Path, overrides: Overrides) -> Game:
    """The game is played once, unless a horizon repeats it."""
    with reading(path):
        check_file_size(path.stat().st_size, overrides.limit)
        tokens = _Tokens(path.read_text(encoding="utf-8-sig"))
        for allowed in (("NFG",), ("1",), ("R", "D")):
            tokens.expect(*allowed)
        tokens.text("the title")
        players = tokens.labels("a player's name")
        if not 1 <= len(players) <= MAX_PLAYERS:
            raise tokens.error(f"the game has {len(players)} players; it needs 1 to {MAX_PLAYERS}")
        counts, labels = _strategies(tokens, len(players))
        cells = math.prod(counts)
        check_size(cells, "cells, by its header", overrides.limit)
        if tokens.next.startswith('"'):
            tokens.text("a comment")
        layout = _outcome_layout if tokens.next == "{" else _payoff_layout
        payoffs = layout(tokens, cells, len(players))
        return repeated_game(
            payoffs.reshape((*counts, len(players)), order="F"),
            **overrides.over(None, None, usual_horizon=1),
            player_names=[name or f"player {player}" for player, name in enumerate(players)],
            action_names=[
                [name or str(number) for number, name in enumerate(names or [""] * count, start=1)]
                for names, count in zip(labels, counts, strict=True)
            ],
        )


class _Tokens:
    """Quoted texts, braces, commas and words. `next` is empty at the end of the file."""

    def __init__(self, source: str) -> None:
        self._source, self._matches = source, _TOKEN.finditer(source)
        self._match = next(self._matches)
        self.next = self._match[0]

    def take(self) -> str:
        taken, self._match = self.next, next(self._matches, self._match)
        self.next = self._match[0]
        return taken

    def error(self, problem: str) -> InputError:
        at = self._match.start() if self.next else len(self._source.rstrip())
        line, column = self._source.count("\n", 0, at) + 1, at - self._source.rfind("\n", 0, at)
        return InputError(f"line {line}, column {column}: {problem}")

    def unexpected(self, wanted: str) -> InputError:
        found = {"": "the end of the file", '"': "a quotation mark that is never closed"}.get(self.next)
        return self.error(f"expected {wanted}, and found {found or repr(self.next[:40])}")

    def expect(self, *allowed: str) -> None:
        if self.next.upper() not in allowed:
            raise self.unexpected(" or ".join(allowed))
        self.take()

    def text(self, wanted: str) -> str:
        if len(self.next) < 2 or not self.next.startswith('"'):
            raise self.unexpected(f"{wanted} in quotation marks")
        return re.sub(r'\\(["\\])', r"\1", self.take()[1:-1])

    def labels(self, wanted: str) -> list[str]:
        self.expect("{")
        labels = []
        while self.next != "}":
            labels.append(self.text(wanted))
        self.take()
        return labels

    def whole(self, wanted: str, least: int, most: float = math.inf) -> int:
        if not (self.next.isdecimal() and len(self.next) < 100 and least <= int(self.next) <= most):
            raise self.unexpected(wanted)
        return int(self.take())

    def payoff(self) -> float:
        above, slash, below = self.next.partition("/")
        try:
            value = int(above) / int(below) if slash else float(above)
        except (ValueError, ArithmeticError):
            value = math.nan
        if not math.isfinite(value):
            raise self.unexpected("a payoff")
        self.take()
        return value


def _strategies(tokens: _Tokens, players: int) -> tuple[list[int], list[list[str]]]:
    """Each player's number of strategies, and their labels if the file has any."""
    tokens.expect("{")
    counts, labels = [], []
    for player in range(1, players + 1):
        wanted = f"the strategies of player {player} of {players}"
        labels.append(tokens.labels("a strategy's label") if tokens.next == "{" else [])
        counts.append(len(labels[-1]) or tokens.whole(f"{wanted}, at least one", least=1))
    tokens.expect("}")
    return counts, labels


def _payoff_layout(tokens: _Tokens, cells: int, players: int) -> Floats:
    """[cells, players]"""
    payoffs: list[float] = []
    while tokens.next and len(payoffs) < cells * players:
        payoffs.append(tokens.payoff())
    _check_count(tokens, len(payoffs), cells * players, "payoffs")
    return np.array(payoffs).reshape(cells, players)


def _outcome_layout(tokens: _Tokens, cells: int, players: int) -> Floats:
    """[cells, players]. Outcomes count from 1, and outcome 0 pays nothing."""
    outcomes = [[0.0] * players]
    tokens.expect("{")
    while tokens.next == "{":
        tokens.take()
        tokens.text("an outcome's label")
        outcomes.append([])
        for _ in range(players):
            outcomes[-1].append(tokens.payoff())
            if tokens.next == ",":
                tokens.take()
        if tokens.next != "}":
            raise tokens.unexpected(f"}} after one payoff for each of {players} players")
        tokens.take()
    tokens.expect("}")
    chosen: list[int] = []
    wanted = f"an outcome's number from 0 to {len(outcomes) - 1}"
    while tokens.next and len(chosen) < cells:
        chosen.append(tokens.whole(wanted, least=0, most=len(outcomes) - 1))
    _check_count(tokens, len(chosen), cells, "outcome numbers")
    return np.array(outcomes)[chosen]


def _check_count(tokens: _Tokens, found: int, needed: int, what: str) -> None:
    if found < needed:
        raise tokens.error(f"the file ends after {found:,} {what}, and the game needs {needed:,}")
    if tokens.next:
        raise tokens.unexpected(f"the end of the file after the {needed:,} {what} that the game needs")
