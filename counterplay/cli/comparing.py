"""`compare`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import counterplay
from counterplay.cli import options
from counterplay.cli.output import print_json, print_rows, working

if TYPE_CHECKING:
    from counterplay.coordinator.compare.results import Comparison, Spread


def compare(
    game: options.Game,
    agents: Annotated[
        list[str],
        typer.Argument(metavar="SPEC...", help="NAME[:key=value,…] or mine.py:NAME. Each plays itself."),
    ],
    seeds: Annotated[str, typer.Option(metavar="N", help="The matches for each SPEC.")] = "3",
    episodes: options.Episodes = None,
    until: options.Until = None,
    seed: Annotated[str, typer.Option(metavar="N", help="The first seed.")] = "0",
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The folder to write. Matches that it holds are skipped.")
    ] = None,
    in_process: Annotated[
        bool, typer.Option("--in-process", help="Play one match after another, with no Ray.")
    ] = False,
    address: options.Address = None,
    horizon: options.Horizon = None,
    discount: options.Discount = None,
    max_size: options.MaxSize = None,
    json: options.Json = False,
) -> None:
    """Compare learners over several seeds, in a table and a figure."""
    _conduct(**locals())


def _conduct(json: bool, **given: Any) -> None:
    from counterplay.coordinator.compare.comparison import ComparisonInterrupted, MatchesFailed

    show = print_json if json else _print_table
    try:
        with working():
            result = counterplay.compare(**given)
    except ComparisonInterrupted as interrupted:
        show(interrupted.result)
        raise typer.Exit(130) from None
    except MatchesFailed as failed:
        show(failed.result)
        raise
    show(result)


def _print_table(result: "Comparison") -> None:
    from counterplay.coordinator.report.measures import GAP_LABELS

    for measure in dict.fromkeys(each.measure for each in result.summaries):
        rows = [("Agent", "Seeds", GAP_LABELS[measure], "Episodes", "Seconds", "Slope")]
        rows += [
            (
                each.agent,
                str(len(each.seeds)) + ("" if each.reached is None else f" ({each.reached} reached)"),
                _cell(each.gap, "{:.3g}".format),
                _cell(each.episodes, "{:,.0f}".format),
                _cell(each.seconds, lambda seconds: f"{seconds:.2g}" if seconds < 10 else f"{seconds:,.0f}"),
                _cell(each.slope, "{:z.2f}".format),
            )
            for each in result.summaries
            if each.measure == measure
        ]
        print_rows(rows)
        print()
    print("Medians over the seeds, with the least and the most in brackets.")
    print_rows([("Figure", result.out / "gap.pdf"), ("Table", result.out / "summary.csv")])
    if result.status == "interrupted":
        print("Interrupted: the same command plays the rest.")


def _cell(spread: "Spread | None", written: Callable[[float], str]) -> str:
    if spread is None:
        return "unknown"
    median, low, high = map(written, (spread.median, spread.low, spread.high))
    return median if low == high else f"{median} [{low}, {high}]"
