"""`run`, `serve` and `resume`."""

import shlex
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import counterplay
from counterplay.cli import options
from counterplay.cli.output import gap_rows, number, numbers, print_json, print_rows, working

if TYPE_CHECKING:
    from counterplay.coordinator.results import RunResult

Agents = Annotated[
    list[str] | None,
    typer.Option(
        "--agent",
        metavar="SPEC",
        help="NAME[:key=value,…], a policy file or mine.py:NAME. One fills every seat; several fill the seats "
        "in order. The default is v-learning; remote leaves a seat open.",
    ),
]
MAX_SITTINGS_SHOWN = 20


def run(
    game: options.Game,
    agents: Agents = None,
    episodes: options.Episodes = None,
    until: options.Until = None,
    seed: options.Seed = None,
    out: options.Out = None,
    in_process: options.InProcess = False,
    address: options.Address = None,
    nodes: options.Nodes = None,
    place: options.Place = None,
    horizon: options.Horizon = None,
    discount: options.Discount = None,
    max_size: options.MaxSize = None,
    keep_episodes: options.KeepEpisodes = None,
    checkpoint_seconds: options.CheckpointSeconds = None,
    listen: options.Listen = None,
    public_host: options.PublicHost = None,
    tls_certificate: options.TlsCertificate = None,
    tls_key: options.TlsKey = None,
    move_deadline: options.MoveDeadline = None,
    forfeit: options.Forfeit = False,
    json: options.Json = False,
) -> None:
    """Let agents learn a game, and measure how exploitable they are."""
    agents = agents or ["v-learning"]
    _conduct(counterplay.run, **locals())


def serve(
    game: options.Game,
    episodes: options.Episodes = None,
    seed: options.Seed = None,
    out: options.Out = None,
    horizon: options.Horizon = None,
    discount: options.Discount = None,
    max_size: options.MaxSize = None,
    keep_episodes: options.KeepEpisodes = None,
    listen: options.Listen = None,
    public_host: options.PublicHost = None,
    tls_certificate: options.TlsCertificate = None,
    tls_key: options.TlsKey = None,
    move_deadline: options.MoveDeadline = None,
    forfeit: options.Forfeit = False,
    json: options.Json = False,
) -> None:
    """Host a game with every seat open, and no Ray."""
    _conduct(counterplay.serve, **locals())


def resume(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A run folder.")],
    episodes: Annotated[str | None, typer.Option(metavar="N", help="A new total for the whole run.")] = None,
    until: options.Until = None,
    in_process: options.InProcess = False,
    address: options.Address = None,
    nodes: options.Nodes = None,
    place: options.Place = None,
    listen: options.Listen = None,
    json: options.Json = False,
) -> None:
    """Go on from a run's last checkpoint, or extend a finished run."""
    _conduct(counterplay.resume, **locals())


def _conduct(function: Callable[..., "RunResult"], json: bool, place: list[str] | None = None, **given: Any) -> None:
    from counterplay.coordinator.runs import Interrupted

    pins = {role: label for role, _, label in (pin.partition(":") for pin in place or ())}
    try:
        with working():
            result = function(place=pins or None, **given)
    except Interrupted as interrupted:
        result = interrupted.result
    if json:
        print_json(result)
    else:
        _print_result(result)
    if result.status == "interrupted":
        raise typer.Exit(130)


def _print_result(result: "RunResult") -> None:
    speed = f", {result.steps / result.play_seconds:,.0f} a second" if result.play_seconds else ""
    rows = [("Episodes", f"{result.episodes:,} ({result.steps:,} steps in {result.play_seconds:.1f} s{speed})")]
    if result.game_values:
        rows.append(("The game's values", numbers(result.game_values)))
    rows += gap_rows(result)
    if result.regret is not None:
        rows.append(("Regret", number(result.regret)))
    elif result.realized_regret is not None:
        rows.append(("Realized regret", number(result.realized_regret)))
    if result.values is None or any(each.outside for each in result.sittings):
        rows += [
            ("Mean returns", numbers(result.scores)),
            ("Voided episodes", ", ".join(map(str, result.voided))),
        ]
        for each in sorted(result.sittings[-MAX_SITTINGS_SHOWN:], key=lambda each: each.seat):
            mean = f", mean return {each.total_return / each.episodes:.4g}" if each.episodes else ""
            played = f"{each.episodes:,} episodes from {each.first_episode:,}{mean}, {each.voided:,} voided"
            rows.append((f"Seat {each.seat}", f"{each.name}: {played}"))
    rows += [("Seed", str(result.seed)), ("Report", str(result.report))]
    if result.status == "interrupted":
        rows.append(("Interrupted", f"go on with: counterplay resume {shlex.quote(str(result.out))}"))
    print_rows(rows)
