"""`games`: the catalog, or one game checked, described and converted."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import counterplay
from counterplay.cli import options
from counterplay.cli.output import number, print_json, print_rows, working
from counterplay.games.errors import InputError

if TYPE_CHECKING:
    from counterplay.games.model import Game

MAX_NAMES_SHOWN = 12


def games(
    game: Annotated[
        str | None, typer.Argument(metavar="[GAME]", help="The game to check and describe. None lists the catalog.")
    ] = None,
    export: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the game as .csv, .tsv, .xlsx or .npz.")
    ] = None,
    horizon: options.Horizon = None,
    discount: options.Discount = None,
    max_size: options.MaxSize = None,
    json: options.Json = False,
) -> None:
    """List the catalog, or check, describe and convert one game."""
    if game is None:
        if (export, horizon, discount, max_size) != (None,) * 4:
            raise InputError("name the game, as in: counterplay games soccer --export soccer.csv")
        _list_catalog(json)
        return
    from counterplay.games import catalog
    from counterplay.games.exporting import check_target

    if export is not None:
        export = check_target(export, game)
    with working():
        loaded = counterplay.load(game, horizon=horizon, discount=discount, max_size=max_size)
        name = game.partition(":")[0]
        summary = (catalog.describe(name)._asdict() if catalog.has(name) else {}) | _summary(loaded)
        if export is not None:
            counterplay.export(loaded, export)
    if json:
        print_json(summary | {"export": export})
    else:
        print_rows(_rows(loaded, summary) + ([] if export is None else [("Written to", export)]))


def _list_catalog(json: bool) -> None:
    from counterplay.games import catalog

    entries = [catalog.describe(name) for name in catalog.names()]
    if json:
        print_json({"games": [entry._asdict() for entry in entries]})
        return
    print_rows(
        row
        for entry in entries
        for row in [(entry.name, entry.description), ("", _parameters(entry.parameters))]
        if row[1]
    )
    print("\nSet parameters as in soccer:horizon=20,rows=5. `counterplay games NAME` gives a game's sizes and source.")


def _summary(game: "Game") -> dict[str, Any]:
    return {
        "name": game.name,
        "players": game.players,
        "player_names": [game.player_name(player) for player in range(game.players)],
        "states": game.state_count,
        "actions": game.action_counts,
        "action_names": [game.named_actions(player) for player in range(game.players)],
        "outcomes": len(game.table.probability),
        "reachable_pairs": game.pairs.size,
        "horizon": game.horizon,
        "discount": game.discount,
        "by_step": game.by_step,
        "zero_sum": game.zero_sum,
        "constant_sum": game.constant_sum,
        "observations": game.observation_count,
        "facts": game.facts,
        "fingerprint": game.fingerprint,
    }


def _rows(game: "Game", summary: dict[str, Any]) -> list[tuple[str, object]]:
    import numpy as np

    starts = np.flatnonzero(game.initial)
    start_names = [f"{game.state_name(state)} ({number(game.initial[state])})" for state in starts[:MAX_NAMES_SHOWN]]
    unreached = game.state_count - np.count_nonzero(np.bincount(game.pairs.state))
    states = f"{game.state_count:,}"
    if game.observation_count is not None:
        states += f" public histories of {game.observation_count:,} observations"
    rows = [
        ("Game", game.name),
        ("About", summary.get("description")),
        ("Source", summary.get("source")),
        ("Defaults", _parameters(summary.get("parameters", {}))),
        ("Kind", _kind(game)),
        *(
            (f"Actions of {name}", _some(actions, len(actions)))
            for name, actions in zip(summary["player_names"], summary["action_names"], strict=True)
        ),
        ("States", states + (f", of which {unreached:,} are never reached" if unreached else "")),
        ("Start", _some(start_names, len(starts))),
        ("Horizon", f"{game.horizon or 'none'}{', with rules that vary by step' * game.by_step}"),
        ("Discount", number(game.discount)),
        ("Outcomes", f"{summary['outcomes']:,}"),
        ("Reachable (step, state) pairs", game.horizon and f"{game.pairs.size:,}"),
        *((fact.replace("_", " ").capitalize(), number(value)) for fact, value in game.facts.items()),
        ("Fingerprint", game.fingerprint),
    ]
    return [(label, value) for label, value in rows if value]


def _kind(game: "Game") -> str:
    if game.players == 1:
        return "one player"
    if game.constant_sum is None:
        return f"{game.players} players, general-sum"
    if game.constant_sum == 0:
        return f"{game.players} players, zero-sum"
    return f"{game.players} players, constant-sum: the returns add up to {number(game.constant_sum)}"


def _some(names: Sequence[str], count: int) -> str:
    return ", ".join(names[:MAX_NAMES_SHOWN]) + (f", … ({count:,} in all)" if count > MAX_NAMES_SHOWN else "")


def _parameters(defaults: dict[str, Any]) -> str:
    return ", ".join(f"{key}={str(value).lower()}" for key, value in defaults.items())
