"""`join`."""

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import counterplay
from counterplay.cli import options
from counterplay.cli.output import number, print_json, print_rows, working

if TYPE_CHECKING:
    from counterplay.agent.guest import Visit


def join(
    invite: Annotated[Path, Argument(metavar="INVITE", help="An invite file from a live run's folder.")],
    agent: Annotated[
        str, Option(metavar="SPEC", help="Who plays: human, a learner, a policy file or mine.py:NAME.")
    ] = "human",
    episodes: Annotated[str | None, Option(metavar="N", help="Leave after this many episodes.")] = None,
    name: Annotated[str | None, Option(help="What the score and the report call you.")] = None,
    seed: options.Seed = None,
    game: Annotated[
        str | None, Option("--game", metavar="GAME", help="Your copy of the game, for nash or a policy table.")
    ] = None,
    json: options.Json = False,
) -> None:
    """Take a seat in a live run, from any machine."""
    with working() if json else nullcontext():
        visit = counterplay.join(invite, agent, episodes=episodes, name=name, seed=seed, game=game)
    print_visit(visit, json)


def print_visit(visit: "Visit", json: bool) -> None:
    if json:
        print_json(visit)
    else:
        print()
        print_rows([("Episodes", f"{visit.episodes:,}"), ("Mean return", number(visit.mean_return))])
