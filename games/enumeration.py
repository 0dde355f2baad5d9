"""Turns rules into a game: checks their settings, enumerates them, and names what was found."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from difflib import get_close_matches
from numbers import Integral, Real
from typing import Any

import numpy as np

from counterplay.games.answers import fault, show
from counterplay.games.budget import Budget, TooLarge
from counterplay.games.build import MAX_PLAYERS, Outcomes, build_game
from counterplay.games.errors import InputError
from counterplay.games.explorer import Explorer
from counterplay.games.kernels import kernel
from counterplay.games.model import MAX_HORIZON, MAX_SIZE, Game
from counterplay.games.rules import Rules, defines
from counterplay.games.table import END
from counterplay.games.types import Bools, Ints
from counterplay.games.user_code import describe_failure, names_used

NO_OP = "no-op"
REQUIRED = {"start": "self", "actions": "self, state, player", "outcomes": "self, state, actions"}
OPTIONAL = {
    "players": ("num_players", "n_players"),
    "horizon": ("max_steps",),
    "discount": ("gamma", "discount_factor"),
    "terminal": ("is_terminal", "is_done", "is_over", "done", "game_over"),
}
"""The members that change a game, with the names that other libraries give them."""


def from_rules(
    rules: Rules, name: str, horizon: float | None = None, discount: float | None = None, max_size: int | None = None
) -> Game:
    """The game that `rules` describe. `horizon`, which may be infinite, and `discount` override theirs."""
    try:
        return _build(rules, name, horizon, discount, max_size)
    except TooLarge as error:
        raise TooLarge(
            f"{name} is too large to enumerate, or never ends: {error}. "
            "Make it smaller, give it a short --horizon, or raise the limit with --max-size"
        ) from None
    except InputError as error:
        raise InputError(f"{name}: {error}") from error.__cause__


@dataclass(frozen=True)
class Renderer:
    """Draws a state from its index. It travels with the game, so it holds nothing more of the enumeration."""

    draw: Callable[[Any], str]
    states: Sequence[Any]

    def __call__(self, state: int) -> str:
        try:
            return str(self.draw(self.states[state]))
        except Exception as error:
            place = f"state {show(self.states[state])}"
            raise InputError(f"render() failed at {place}: {describe_failure(error)}") from error


def _build(rules: Rules, name: str, horizon: float | None, discount: float | None, max_size: int | None) -> Game:
    try:
        _check_settings(rules)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"its players, horizon or discount cannot be read: {describe_failure(error)}") from error
    _check_spelling(rules)
    player_names = None if isinstance(rules.players, Integral | int) else _distinct(map(str, rules.players))
    players = len(player_names) if player_names else int(rules.players)  # type: ignore[arg-type]
    discount = float(rules.discount if discount is None else discount)
    is_stationary = horizon == math.inf and discount < 1
    horizon = rules.horizon if horizon is None else horizon
    steps = None if horizon is None or horizon == math.inf else int(horizon)

    with closing(Budget(max_size)) as budget:
        depth = steps or (MAX_HORIZON if discount == 1 else budget.limit)
        explorer = Explorer(rules, players, budget)
        explorer.explore(depth)
    if steps is None and explorer.cut_short:
        raise TooLarge(f"play can last more than {depth:,} steps")

    size_limit = max(MAX_SIZE, budget.limit)
    actions = [menus.actions() for menus in explorer.menus]
    if len(explorer.states) * players * (widest := max(map(len, actions))) > size_limit:
        raise TooLarge(f"it has {len(explorer.states):,} states and {widest:,} different actions for one player")
    legal, outcomes = [menus.legal() for menus in explorer.menus], explorer.outcomes()
    state_names = _distinct(_state_name(rules, state) for state in explorer.states)
    if steps is None and not is_stationary:
        steps = _natural_horizon(legal, outcomes, discount, state_names)
    game = build_game(
        legal,
        outcomes,
        explorer.initial(),
        horizon=steps,
        discount=discount,
        known_steps=steps if explorer.cut_short else None,
        name=name,
        max_size=size_limit,
        state_names=state_names,
        action_names=[
            _distinct(_action_name(rules, player, each) for each in own) for player, own in enumerate(actions)
        ],
        player_names=player_names,
        renderer=Renderer(rules.render, explorer.states) if defines(rules, "render") else None,
    )
    game.render(0)  # a broken renderer shows now, not when a person sits down to play
    return game


def _check_settings(rules: Rules) -> None:
    for method, parameters in REQUIRED.items():
        if not defines(rules, method) or not callable(getattr(rules, method)):
            raise InputError(f"the rules need a method {method}({parameters})")
    players: Any = rules.players
    count = len(players) if isinstance(players, list | tuple) else players
    if not (isinstance(count, Integral) and 1 <= int(count) <= MAX_PLAYERS):
        raise InputError(f"players is {show(players)}; it must be a count from 1 to {MAX_PLAYERS}, or a list of names")
    horizon: Any = rules.horizon
    if horizon not in (None, math.inf) and horizon not in range(1, MAX_HORIZON + 1):
        raise InputError(f"the horizon is {show(horizon)}; it must be a whole number from 1 to {MAX_HORIZON:,}")
    discount: Any = rules.discount
    if not (isinstance(discount, Real) and 0 <= float(discount) <= 1):
        raise InputError(f"the discount is {show(discount)}; it must lie between 0 and 1")


def _check_spelling(rules: Rules) -> None:
    """Refuse a member such as `is_terminal` that nothing uses, since ignoring it would give another game."""
    classes = [each for each in type(rules).__mro__ if each not in Rules.__mro__]
    members = {name: member for each in classes for name, member in vars(each).items()}
    unset = [name for name in OPTIONAL if name not in members and name not in vars(rules)]
    used = {name for member in members.values() for name in names_used(member)}
    for name in sorted(members.keys() - used - vars(Rules).keys()):
        for meant in unset:
            if name in OPTIONAL[meant] or get_close_matches(name.lower(), [meant], cutoff=0.85):
                raise InputError(f"nothing uses its member {name!r}; did you mean {meant!r}?")


def _state_name(rules: Rules, state: Any) -> str:
    try:
        return str(rules.state_name(state))
    except Exception as error:
        raise fault(rules, "state_name", error, f"state {show(state)}") from error


def _action_name(rules: Rules, player: int, action: Any) -> str:
    try:
        return NO_OP if action is None else str(rules.action_name(player, action))
    except Exception as error:
        raise fault(rules, "action_name", error, f"player {player}, action {show(action)}") from error


def _distinct(names: Iterable[str]) -> list[str]:
    """Names that can label a table: on one line, not blank, and numbered from #2 where they repeat."""
    uses: dict[str, int] = {}
    for given in names:
        name = stem = " ".join(given.split()) or "(blank)"
        while name in uses:
            uses[stem] += 1
            name = f"{stem} #{uses[stem]}"
        uses[name] = 1
    return list(uses)


def _natural_horizon(legal: list[Bools], outcomes: Outcomes, discount: float, state_names: list[str]) -> int | None:
    """The length of the longest episode, or None for a discounted game that has no longest."""
    cells = np.prod([mask.sum(axis=1) for mask in legal], axis=0)
    first_outcome = np.concatenate([[0], np.cumsum(outcomes.sizes, dtype=np.int64)[np.cumsum(cells) - 1]])
    longest, repeated = _longest_path(first_outcome, outcomes.next_state)
    if repeated == END and longest <= MAX_HORIZON:
        return longest
    if discount < 1:
        return None
    cause = f"last {longest:,} steps" if repeated == END else f"come back to state {state_names[repeated]}"
    raise InputError(f"play can {cause}, so the game needs a horizon (--horizon), or a discount below 1 (--discount)")


@kernel
def _longest_path(first_outcome: Ints, next_state: Ints) -> tuple[int, int]:
    """Depth-first search. Return the most steps from any state and END, or else 0 and a state on a cycle."""
    states = len(first_outcome) - 1
    length = np.zeros(states + 1, np.int64)  # END indexes the last entry
    on_path = np.zeros(states + 1, np.bool_)
    cursor, path = first_outcome[:-1].copy(), np.empty(states, np.int64)
    for root in range(states):
        depth, path[0] = 0, root
        while depth >= 0:
            state = path[depth]
            on_path[state] = cursor[state] < first_outcome[state + 1]
            if not on_path[state]:
                depth -= 1
                continue
            successor = next_state[cursor[state]]
            if on_path[successor]:
                return 0, successor
            if successor != END and not length[successor]:
                depth += 1
                path[depth] = successor
            else:
                length[state] = max(length[state], length[successor] + 1)
                cursor[state] += 1
    return length.max(), END
