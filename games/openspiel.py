"""OpenSpiel's games, as rules. A step is one decision, with the chance moves that follow it."""

import importlib
import logging
import operator
import os
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from counterplay.games.enumeration import from_rules
from counterplay.games.errors import InputError, unknown
from counterplay.games.model import Game
from counterplay.games.rules import Rules


def _goofspiel_position(state: Any) -> str:
    """The cards and points, without the order of past prizes and wins, which no longer matters."""
    return re.sub(r"Win sequence:.*\n?", "", state.observation_string(0))


_SHOWN_IN_FULL = (
    *("breakthrough", "catch", "cliff_walking", "clobber", "connect_four", "dots_and_boxes", "gomoku", "havannah"),
    *("hex", "laser_tag", "markov_soccer", "mnk", "nim", "oshi_zumo", "pathfinding", "pig", "tic_tac_toe", "y"),
)
POSITIONS: dict[str, Callable[[Any], str]] = dict.fromkeys(_SHOWN_IN_FULL, str) | {"goofspiel": _goofspiel_position}
"""The games whose histories may be merged: in each, this text, the step, the mover and the returns fix the future.

OpenSpiel promises no such thing, and other games hide counters or earlier positions. Those keep a state per history.
"""


def from_openspiel(text: str, horizon: float | None, discount: float | None, max_size: int | None) -> Game:
    name = f"openspiel:{text}"
    try:
        rules = OpenSpielRules(_load(text))
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    return from_rules(rules, name, horizon, discount, max_size)


class Node(tuple[int, str, int, tuple[float, ...], str]):
    """The step, the position, the mover, the returns paid so far, and the history unless histories are merged."""

    live: Any
    """OpenSpiel's own state, kept only until the node's outcomes are listed. Equality ignores it."""

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, ((self[0], self[1]),)  # all that drawing needs


class OpenSpielRules(Rules):
    """Good for one enumeration, which must finish with a state before it starts on the next."""

    def __init__(self, game: Any) -> None:
        self.players = game.num_players()
        self._game = game
        self._position = POSITIONS.get(game.get_type().short_name)
        self._action_names: list[dict[int, str]] = [{} for _ in range(game.num_players())]
        self._current = Node()

    def start(self) -> Iterator[tuple[float, Node]]:
        nothing = (0.0,) * self._game.num_players()
        for probability, live, mover in after_chance(self._game.new_initial_state()):
            yield probability, self._node(live, 0, mover, nothing)

    def actions(self, state: Node, player: int) -> list[int]:
        if state[2] not in (player, _SIMULTANEOUS):
            return []
        actions: list[int] = state.live.legal_actions(player)
        names = self._action_names[player]
        for action in actions:
            if action not in names:
                names[action] = state.live.action_to_string(player, action)
        return actions

    def outcomes(self, state: Node, actions: tuple[int | None, ...]) -> Iterator[tuple[float, Node | None, Any]]:
        if state is not self._current:
            self._current.live, self._current = None, state
        mover = state[2]
        if mover >= 0:
            live = state.live.child(actions[mover])
        else:
            live = state.live.clone()
            if mover == _SIMULTANEOUS:
                live.apply_actions([_NO_ACTION if action is None else action for action in actions])
        return (self._outcome(state, *reached) for reached in after_chance(live))

    def state_name(self, state: Node) -> str:
        position = " / ".join(filter(str.strip, state[1].splitlines()))
        return f"step {state[0]}: {position if self._position else state[4] or 'start'}"

    def action_name(self, player: int, action: int) -> str:
        return self._action_names[player][action]

    @staticmethod
    def render(state: Node) -> str:
        """Static, so that the game can travel without OpenSpiel's objects."""
        return state[1].rstrip()

    def _outcome(self, before: Node, probability: float, live: Any, mover: int) -> tuple[float, Node | None, Any]:
        returns = tuple(live.returns())
        reward = 0 if returns == before[3] else tuple(map(operator.sub, returns, before[3]))
        return probability, None if mover == _TERMINAL else self._node(live, before[0] + 1, mover, returns), reward

    def _node(self, live: Any, step: int, mover: int, returns: tuple[float, ...]) -> Node:
        if self._position:
            node = Node((step, self._position(live), mover, returns, ""))
        else:
            node = Node((step, _COLOURS.sub("", str(live)), mover, returns, live.history_str()))
        node.live = live
        return node


# OpenSpiel's fixed numbers for who moves, and for the action of a player who has none.
_CHANCE, _SIMULTANEOUS, _TERMINAL, _NO_ACTION = -1, -2, -4, -1
_COLOURS = re.compile(r"\x1b\[[0-9;]*m")


def after_chance(live: Any) -> Iterator[tuple[float, Any, int]]:
    """The states in which a run of chance moves can end, each with its probability and its mover."""
    pending = [(1.0, live)]
    while pending:
        probability, live = pending.pop()
        mover = _TERMINAL if live.is_terminal() else live.current_player()  # some games name a mover even at the end
        if mover == _CHANCE:
            pending += [(probability * chance, live.child(move)) for move, chance in reversed(live.chance_outcomes())]
        else:
            yield probability, live, mover


def _load(text: str) -> Any:
    try:
        import pyspiel
    except ImportError as error:
        raise InputError("OpenSpiel is not installed; install counterplay[openspiel]") from error
    name = text.partition("(")[0].strip()
    if name.startswith("python_"):
        importlib.import_module("open_spiel.python.games")  # registers them
    if name not in pyspiel.registered_names():
        raise unknown("OpenSpiel game", name, pyspiel.registered_names())
    try:
        with _holding_stderr():
            game = pyspiel.load_game(text)
    except (pyspiel.SpielError, IndexError, ValueError) as error:
        raise InputError(f"OpenSpiel cannot load it: {error}") from error
    kind = game.get_type()
    if kind.information == pyspiel.GameType.Information.IMPERFECT_INFORMATION:
        raise InputError("its players hold private information, and a Markov game needs a state that all of them see")
    if kind.dynamics == pyspiel.GameType.Dynamics.MEAN_FIELD:
        raise InputError("it is a mean-field game, with a population in place of a list of players")
    if kind.chance_mode == pyspiel.GameType.ChanceMode.SAMPLED_STOCHASTIC:
        raise InputError("it draws its chance moves without giving their probabilities, so it cannot be enumerated")
    return game


@contextmanager
def _holding_stderr() -> Iterator[None]:
    """OpenSpiel's C++ prints each error as well as raising it. Pass on what it prints only if nothing is raised."""
    with tempfile.TemporaryFile("w+") as held:
        stderr = os.dup(2)
        os.dup2(held.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)
        held.seek(0)
        if printed := held.read().strip():
            logging.getLogger(__name__).warning(printed)
