"""`certified`."""

from pathlib import Path
from typing import Annotated

import typer

import counterplay
from counterplay.cli import options
from counterplay.cli.output import number, numbers, print_json, print_rows, working


def certified(
    game: options.Game,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A run with --agent v-learning:certify=true.")],
    play: Annotated[str | None, typer.Option(metavar="N", help="Also play this many episodes with the policy.")] = None,
    seed: options.Seed = None,
    horizon: options.Horizon = None,
    discount: options.Discount = None,
    max_size: options.MaxSize = None,
    json: options.Json = False,
) -> None:
    """Bound the gap of V-learning's certified policy, and play it."""
    with working():
        result = counterplay.certified(
            game, folder, play=play, seed=seed, horizon=horizon, discount=discount, max_size=max_size
        )
    if json:
        print_json(result)
        return
    bounds = {"Gap (NashConv)": result.nash_conv_bound, "CCE gap": result.cce_gap_bound, "CE gap": result.ce_gap_bound}
    rows = [
        ("Episodes recorded", f"{result.episodes:,}"),
        ("Values", numbers(result.values)),
        *((label, f"at most {number(bound)} (an upper bound)") for label, bound in bounds.items() if bound is not None),
    ]
    if result.scores:
        rows.append(("Mean returns", f"{numbers(result.scores)} (a sample of {result.played:,} episodes)"))
    print_rows(rows)
