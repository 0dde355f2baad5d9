"""`policy`: a strategy by the names of its states and actions."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import counterplay
from counterplay.cli import options
from counterplay.cli.output import print_json, print_rows, working

if TYPE_CHECKING:
    from counterplay.games.model import Game
    from counterplay.games.strategy import Owned

ROWS_SHOWN = 40
ROWS_IN_JSON = 10_000
ACTIONS_SHOWN = 12


def policy(
    game: options.Game,
    policy: Annotated[
        str, typer.Argument(metavar="POLICY", help="A policy file or table, a folder of them, or uniform.")
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the whole policy as .csv, .tsv, .xlsx or .npz.")
    ] = None,
    player: Annotated[
        str | None,
        typer.Option(metavar="I", help="Whose policy it is, by name or from 0. Of a joint one, take its marginal."),
    ] = None,
    rows: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, help=f"Rows to print: {ROWS_SHOWN}, or {ROWS_IN_JSON:,} with --json."),
    ] = None,
    horizon: options.Horizon = None,
    discount: options.Discount = None,
    max_size: options.MaxSize = None,
    json: options.Json = False,
) -> None:
    """Show a policy by name, or export it as a table that can be edited and read back."""
    from counterplay.games.console import printable
    from counterplay.games.exporting import check_target, complete_policy

    if out is not None:
        out = check_target(out, game, policy)
    with working():
        loaded = counterplay.load(game, horizon=horizon, discount=discount, max_size=max_size)
        owned = complete_policy(loaded, policy, player)
        if out is not None:
            counterplay.export(loaded, out, policy=owned.policy, player=owned.player)
    total, stationary = len(owned.policy.state), owned.policy.step is None
    if rows is None:
        rows = ROWS_IN_JSON if json else ROWS_SHOWN if out is None else 0
    listed = [_row(loaded, owned, row) for row in range(min(rows, total))]
    if json:
        about = {"game": loaded.name, "player": owned.player, "joint": owned.player is None, "stationary": stationary}
        print_json(about | {"total_rows": total, "rows": listed, "out": out})
        return
    whose = "Joint policy" if owned.player is None else f"Policy of {loaded.player_name(owned.player)}"
    print(printable(f"{whose} in {loaded.name}{', the same at every step' * stationary}"))
    if listed:
        table = [("Step", "State", "Plays"), *((row["step"], row["state_name"], _mix(row["plays"])) for row in listed)]
        print_rows(line[stationary:] for line in table)
    if out is not None:
        print(printable(f"Wrote {total:,} {'states' if stationary else '(step, state) pairs'} to {out}"))
    elif len(listed) < total:
        print(f"… and {total - len(listed):,} more rows. Show more with --rows N, or write all with --out policy.csv")


def _row(game: "Game", owned: "Owned", row: int) -> dict[str, Any]:
    import numpy as np

    steps, state, probabilities = owned.policy.step, owned.policy.state.item(row), owned.policy.probabilities[row]
    players = range(game.players) if owned.player is None else [owned.player]
    plays = [
        {"actions": list(map(game.action_name, players, joint)), "probability": probabilities.item(*joint)}
        for joint in np.argwhere(probabilities).tolist()
    ]
    step = None if steps is None else steps.item(row)
    return {"step": step, "state": state, "state_name": game.state_name(state), "plays": plays}


def _mix(plays: list[dict[str, Any]]) -> str:
    """The likeliest actions first."""
    shown = []
    for play in sorted(plays, key=lambda play: -round(play["probability"], 9))[:ACTIONS_SHOWN]:
        names = ", ".join(play["actions"])
        share = f"{play['probability']:.1%}" if play["probability"] >= 0.001 else "<0.1%"
        shown.append(f"({names}) {share}" if len(play["actions"]) > 1 else f"{names} {share}")
    return ", ".join(shown) + (f", and {len(plays) - len(shown):,} more" if len(plays) > len(shown) else "")
