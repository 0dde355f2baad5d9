"""From the policies that a user names to strategies that the evaluator can read."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from counterplay.games.errors import InputError
from counterplay.games.model import Game
from counterplay.games.policy import Policy
from counterplay.games.policy_files import PolicySource, read_policy
from counterplay.games.specs import bind_options, parse_spec
from counterplay.games.strategy import Fitted, fit, uniform_strategy
from counterplay.games.user_code import load_object
from counterplay.solvers.function_policy import PolicyFunction, tabulate

Given: TypeAlias = PolicySource | PolicyFunction


def fit_all(game: Game, sources: Sequence[Given]) -> list[Fitted]:
    """A strategy for each player, or a single joint one."""
    if len(sources) == game.players:
        return [fit_one(game, source, player) for player, source in enumerate(sources)]
    if len(sources) != 1:
        raise InputError(
            f"{game.name} has {game.players} player{'s' * (game.players > 1)}: give one policy for each, "
            f"one joint policy or the word uniform, not {len(sources)} policies"
        )
    source = sources[0]
    if _is_folder(source) and (joint := Path(str(source), "joint-policy.npz")).exists():
        source = joint
    if _is_uniform(source) or _is_function(source) or _is_folder(source):
        return fit_all(game, [source] * game.players)
    policy = _policy(game, source, None)
    if not policy.joint:
        raise InputError(
            f"{_name(source, None)} is for one player, and {game.name} has {game.players}: give a policy for each "
            "(uniform is one), or ask for its worst case with --player"
        )
    game.check_joint_size()
    with _blaming(source, None):
        return [fit(game, policy, None)]


def fit_one(game: Game, source: Given, player: int) -> Fitted:
    game.check_policy_size()
    if _is_uniform(source):
        return Fitted(uniform_strategy(game, player), 0)
    if _is_folder(source):
        source = Path(str(source), f"policy-{player}.npz")
    with _blaming(source, player):
        policy = _policy(game, source, player)
        if policy.joint:
            raise InputError("this is a joint policy, so evaluate it alone and without --player")
        return fit(game, policy, player)


def _policy(game: Game, source: Any, player: int | None) -> Policy:
    return tabulate(game, _function(source), player or 0) if _is_function(source) else read_policy(source, game, player)


def _function(source: Given) -> PolicyFunction:
    if callable(source):
        return source
    spec = parse_spec(str(source))
    assert spec.file is not None
    function: Any = load_object(spec.file, spec.name)
    if not callable(function):
        raise InputError(f"{spec.name} is not a function")
    return partial(function, **bind_options(function, spec.options, spec.name, skip=1)) if spec.options else function


def _is_uniform(source: Given) -> bool:
    return isinstance(source, str) and source.strip().lower() == "uniform"


def _is_function(source: Given) -> bool:
    return callable(source) or (isinstance(source, str) and source.partition(":")[0].endswith(".py"))


def _is_folder(source: Given) -> bool:
    return isinstance(source, str | os.PathLike) and not _is_uniform(source) and os.path.isdir(source)  # noqa: PTH112


def _name(source: Given, player: int | None) -> str:
    if isinstance(source, str | os.PathLike):
        return str(source)
    return str(getattr(source, "__name__", "the policy" if player is None else f"the policy of player {player}"))


@contextmanager
def _blaming(source: Given, player: int | None) -> Iterator[None]:
    """Make sure that a message says which policy it is about."""
    try:
        yield
    except InputError as error:
        if str(error).startswith(name := _name(source, player)):
            raise
        raise InputError(f"{name}: {error}") from error
