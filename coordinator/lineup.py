"""Decides who fills each seat, and refuses a line-up that cannot play, before anything is started."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from counterplay.agent.fixed import Fixed, Uniform
from counterplay.agent.interface import Agent
from counterplay.agent.player import Player
from counterplay.agent.recipes import AgentSource, Recipe, recipe_of
from counterplay.games.errors import InputError
from counterplay.games.model import Game
from counterplay.games.policy import Policy
from counterplay.games.policy_files import POLICY_SUFFIXES, read_policy
from counterplay.games.strategy import fit, to_policy
from counterplay.protocol.messages import Seating
from counterplay.server.sight import seating_of
from counterplay.solvers.nash import nash_value_iteration

SeatSource: TypeAlias = AgentSource | Recipe | Policy | os.PathLike[str]


@dataclass(frozen=True)
class Entry:
    """One agent of a run, with all that it is given."""

    recipe: Recipe
    seating: Seating
    seed: int

    @property
    def seats(self) -> tuple[int, ...]:
        return self.seating.seats

    @property
    def role(self) -> str:
        return f"agent-{self.seating.seat}"

    @property
    def exploits(self) -> bool:
        """Whether the coordinator must hand it a best response before each batch."""
        return self.recipe.name == "best-response"

    def build(self) -> Player:
        return self.recipe.build(self.seating, self.seed)


def derive_seed(seed: int, role: str) -> int:
    """A role's own seed, from which neither the run's nor another role's can be worked out."""
    return int.from_bytes(hashlib.sha256(f"{seed} {role}".encode()).digest()[:16])


def require_horizon(game: Game) -> None:
    if game.horizon is None:
        raise InputError(
            "episodes must end, so give this game a horizon: "
            f"--horizon {game.effective_horizon()} leaves out about 1% of the discounted weight"
        )


def make_lineup(game: Game, sources: Sequence[SeatSource], seed: int) -> list[Entry]:
    """The agents for `sources`, which hold one for each seat or one for all. A `remote` seat has none."""
    require_horizon(game)
    if len(sources) not in (1, game.players):
        raise InputError(f"the game has {game.players} seats, so give one agent or {game.players}, not {len(sources)}")
    entries = []
    for seat in range(game.players):
        if (recipe := seat_recipe(game, sources[seat % len(sources)], seat)) is None:
            continue
        if recipe.kind.centralized and len(set(map(_identity, sources))) > 1:
            raise InputError(f"{recipe.name} is centralized: it plays every seat, so it must be the only agent")
        seats = tuple(range(game.players)) if recipe.kind.centralized else (seat,)
        entries.append(Entry(recipe, seating_of(game, seats), derive_seed(seed, f"agent-{seat}")))
        if recipe.kind.centralized:
            break
    return entries


def resolve(game: Game, source: SeatSource) -> list[SeatSource]:
    """`source` for every seat, with its files read, so that another machine can seat it."""
    return [seat_recipe(game, source, seat) or "remote" for seat in range(game.players)]


def check_exploiters(game: Game, entries: Sequence[Entry], agents: Sequence[Agent]) -> None:
    """`best-response` needs to know what every other seat is about to play."""
    if not any(entry.exploits for entry in entries):
        return
    known = {
        seat
        for entry, agent in zip(entries, agents, strict=True)
        for seat in entry.seats
        if not entry.exploits and agent.current_policy(seat) is not None
    }
    if len(known) < game.players - 1:
        raise InputError("best-response needs every other seat to hold an agent that offers its current_policy")


def _identity(source: SeatSource) -> object:
    return source.name if isinstance(source, Recipe) else source


def seat_recipe(game: Game, source: SeatSource, seat: int) -> Recipe | None:
    """None for a remote seat."""
    if isinstance(source, Recipe):
        return source
    word = source.strip().lower().replace("_", "-") if isinstance(source, str) else None
    if word == "remote":
        return None
    if word == "best-response":
        return Recipe(word, Uniform)
    if word == "nash":
        if not game.zero_sum:
            raise InputError("nash needs a two-player zero-sum game; for this one try uniform, or a policy file")
        return Recipe(word, Fixed, {"policy": to_policy(game, nash_value_iteration(game).strategies[seat])})
    is_file = word is not None and word.endswith(POLICY_SUFFIXES) and "=" not in word
    if isinstance(source, Policy | os.PathLike) or (isinstance(source, str) and is_file):
        name = "a policy" if isinstance(source, Policy) else str(source)
        policy = read_policy(source, game, seat)
        try:
            fit(game, policy, seat)
        except InputError as error:
            raise InputError(f"{name}: {error}") from error
        return Recipe(name, Fixed, {"policy": policy})
    return recipe_of(source)
