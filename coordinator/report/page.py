"""`report.html`: one self-contained page about a run."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from counterplay.coordinator.report import sittings
from counterplay.coordinator.report.curves import charts_of
from counterplay.coordinator.report.measures import GAP_LABELS, gap_measures, rounding_error
from counterplay.coordinator.report.situations import situations_of
from counterplay.coordinator.results import Metrics, RunResult
from counterplay.games.console import printable
from counterplay.games.model import Game
from counterplay.games.storage import write_text


def write_report(game: Game, record: Mapping[str, Any], lines: Sequence[Metrics], result: RunResult) -> None:
    situations, sampled = situations_of(game, result)
    page = _template().render(
        game=game,
        record=record,
        result=result,
        gaps={GAP_LABELS[measure]: getattr(result, measure) for measure in gap_measures(record["gap"])},
        rounding=rounding_error(game),
        charts=charts_of(game, record, lines),
        situations=situations,
        sampled=sampled,
        timelines=[sittings.timeline(result.sittings, seat, record["episodes"]) for seat in range(game.players)],
        totals=sittings.totals_by_player(result.sittings),
        most_rows=sittings.MAX_ROWS,
    )
    write_text(result.report, page)


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"text": _text, "number": _number, "count": "{:,}".format, "percent": _percent}
    return environment.get_template("page.html")


def _text(text: object, most: int = 120) -> str:
    """A user's text, with its middle left out if it is long."""
    whole = str(text)
    short = whole if len(whole) <= most else f"{whole[: most * 2 // 3]}…{whole[-most // 3 :]}"
    return printable(short).encode(errors="backslashreplace").decode()


def _number(value: float | None, rounding: float = 0.0) -> str:
    if value is None:
        return "unknown"
    text = f"{value:,.0f}" if 1e3 <= abs(value) < 1e12 else f"{value if abs(value) > rounding else 0:.4g}"
    return text.replace("-", "−")


def _percent(chance: float) -> str:
    """Never 0% or 100% for what is only nearly so."""
    if 1e-12 < chance < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= chance < 1 - 1e-12 else f"{chance:.0%}"
