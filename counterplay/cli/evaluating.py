"""`evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import counterplay
from counterplay.cli import options
from counterplay.cli.output import gap_rows, number, print_json, print_rows, working

if TYPE_CHECKING:
    from counterplay.solvers.verdicts import Evaluation, WorstCase


def evaluate(
    game: options.Game,
    policies: Annotated[
        list[str],
        typer.Argument(
            metavar="POLICY...",
            help="A file, mine.py:function or uniform for each player; or one joint file; or a folder of policies.",
        ),
    ],
    player: Annotated[
        str | None, typer.Option(metavar="I", help="Find the worst case of this player's policy, and where it loses.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="With --player, save the best response that exploits it.")
    ] = None,
    horizon: options.Horizon = None,
    discount: options.Discount = None,
    max_size: options.MaxSize = None,
    json: options.Json = False,
) -> None:
    """Measure exactly how exploitable policies are."""
    from counterplay.solvers.evaluation import without_noise

    with working():
        loaded = counterplay.load(game, horizon=horizon, discount=discount, max_size=max_size)
        result: Any = counterplay.evaluate(loaded, policies, player=player, out=out)  # type: ignore[arg-type]
    if json:
        print_json(result)
    elif player is None:
        print_rows([*gap_rows(without_noise(result, loaded)), *_caveat_rows(result)])
    else:
        _print_worst_case(result, loaded.rounding + (result.tolerance or 0.0))


def _caveat_rows(result: "Evaluation | WorstCase") -> list[tuple[str, str]]:
    rows = [] if result.tolerance is None else [("Tolerance", f"{result.tolerance:.2g}")]
    if any(result.unlisted):
        counts = " and ".join(f"{count:,}" for count in result.unlisted)
        rows.append(("Unlisted pairs", f"{counts}, played uniformly"))
    return rows


def _print_worst_case(result: "WorstCase", rounding: float) -> None:
    figures = {"Worst case": result.worst_case, "The game's value": result.game_value, "Shortfall": result.shortfall}
    rows = [(label, number(figure if abs(figure) > rounding else 0.0)) for label, figure in figures.items()]
    rows += _caveat_rows(result)
    if result.out:
        rows.append(("Best response", str(result.out / f"policy-{1 - result.player}.npz")))
    print_rows(rows)
    if not result.weak_states:
        return
    table = [("Loss", "Visits", "Worst step", "Reply", "State")]
    for weak in result.weak_states:
        step, reply = ("-" if part is None else str(part) for part in (weak.step, weak.reply))
        table.append((f"{weak.loss:.4g}", f"{weak.visits:.4g}", step, reply, weak.name))
    rest = result.shortfall - sum(weak.loss for weak in result.weak_states)
    if abs(rest) > 1e-6 * result.shortfall:
        table.append((f"{rest:.4g}", "", "", "", "all other states"))
    print("\nWhere it loses most")
    print_rows(table)
