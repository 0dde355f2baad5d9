"""`play`."""

from contextlib import nullcontext
from typing import Annotated

from typer import Option

import counterplay
from counterplay.cli import options
from counterplay.cli.joining import print_visit
from counterplay.cli.output import working


def play(
    game: options.Game,
    against: Annotated[
        str | None, Option(metavar="SPEC", help="A policy file, a run folder, a learner or a bot. The default is nash.")
    ] = None,
    seat: Annotated[int, Option(help="Your seat.")] = 0,
    episodes: Annotated[str | None, Option(metavar="N", help="Stop after this many episodes.")] = None,
    seed: options.Seed = None,
    horizon: options.Horizon = None,
    discount: options.Discount = None,
    max_size: options.MaxSize = None,
    json: options.Json = False,
) -> None:
    """Play a game yourself, against a solved, saved or learning opponent."""
    from counterplay.coordinator.exhibition import play_against

    with working() if json else nullcontext():
        loaded = counterplay.load(game, horizon=horizon, discount=discount, max_size=max_size)
        visit = play_against(loaded, against, seat, episodes, seed)
    print_visit(visit, json)
