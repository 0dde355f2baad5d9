"""Which charts a run's metrics make, and what each one claims."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from counterplay.coordinator.report.chart import Chart, Series, line_chart
from counterplay.coordinator.report.measures import GAP_LABELS, gap_measures, rounding_error
from counterplay.coordinator.results import Metrics
from counterplay.games.model import Game

MAX_FIGURE_CHARTS = 12

_BOUND = re.compile(r"(?:upper|lower)_value(?:_(\d+))?")
_GAP_CAPTIONS = {
    "nash_conv": "What the players would gain, added up, if each in turn switched to a best response. Exact.",
    "cce_gap": "The most that a player gains by ignoring the joint policy's advice (CCE), "
    "or by changing it after hearing it (CE). Exact.",
}


def charts_of(game: Game, record: Mapping[str, Any], lines: Sequence[Metrics]) -> list[Chart]:
    values = _true_values(game, record, lines)
    charts = [
        _gap(game, record, lines),
        _values(game, lines, values),
        _scores(game, record, lines, values),
        _regret(game, record, lines),
    ]
    charts += list(_figures(game, lines, values))[:MAX_FIGURE_CHARTS]
    return [chart for chart in charts if chart]


def _true_values(game: Game, record: Mapping[str, Any], lines: Sequence[Metrics]) -> list[float] | None:
    """The game's own values. A lone player's is the return of its best response."""
    if game.players == 1 and lines and lines[-1].values and lines[-1].gains:
        return [lines[-1].values[0] + lines[-1].gains[0]]
    values: list[float] | None = record["game_values"]
    return values


def _level(values: list[float] | None, player: int) -> tuple[str, float] | None:
    return ("the game's value", values[player]) if values and player < len(values) else None


def _column(name: str, lines: Sequence[Metrics], key: str) -> Series:
    return Series(name, [(line.episodes, getattr(line, key)) for line in lines])


def _by_player(game: Game, lines: Sequence[Metrics], key: str) -> list[Series]:
    known = [(line.episodes, figures) for line in lines if (figures := getattr(line, key))]
    return [
        Series(game.player_name(player), [(episodes, figures[player]) for episodes, figures in known])
        for player in range(game.players)
    ]


def _gap(game: Game, record: Mapping[str, Any], lines: Sequence[Metrics]) -> Chart | None:
    measures = gap_measures(record["gap"])
    series = [_column(GAP_LABELS[measure], lines, measure) for measure in measures]
    return line_chart("Gap", _GAP_CAPTIONS[measures[0]], series, zero_up_to=rounding_error(game))


def _values(game: Game, lines: Sequence[Metrics], values: list[float] | None) -> Chart | None:
    if not game.zero_sum:
        caption = "Each player's expected return under the policies. Exact."
        return line_chart("Values", caption, _by_player(game, lines, "values"), _level(values, 0))
    first, second = game.player_name(0), game.player_name(1)
    known = [(line.episodes, line.values[0], line.gains) for line in lines if line.values and line.gains]
    series = [
        Series("as played", [(at, value) for at, value, _ in known]),
        Series(f"{first} best-responds", [(at, value + gains[0]) for at, value, gains in known]),
        Series(f"{second} best-responds", [(at, value - gains[1]) for at, value, gains in known]),
    ]
    caption = "The game's value always lies between the two best responses, and the gap is their distance. Exact."
    return line_chart(f"Expected return of {first}", caption, series, _level(values, 0))


def _scores(
    game: Game, record: Mapping[str, Any], lines: Sequence[Metrics], values: list[float] | None
) -> Chart | None:
    """Only where exact values are missing, or miss what an outside player did."""
    if all(line.values for line in lines) and not any(each["outside"] for each in record["sittings"]):
        return None
    caption = "The mean return of all episodes so far, whoever sat. A sample, not an exact value."
    if record["settings"]["forfeit"]:
        caption += " Voided episodes count as forfeits."
    level = (f"the game's value to {game.player_name(0)}", values[0]) if values else None
    return line_chart("Scores", caption, _by_player(game, lines, "scores"), level)


def _regret(game: Game, record: Mapping[str, Any], lines: Sequence[Metrics]) -> Chart | None:
    if not record["regret"]:
        return None
    exact, realized = _column("regret", lines, "regret"), _column("realized regret", lines, "realized_regret")
    player = game.player_name(record["regret"]["seat"])
    if record["regret"]["kind"] == "self-play":
        meanings = ["Self-play regret: the duality gaps of the policies played, added up over the episodes. Exact."]
    else:
        meanings = [
            f"Regret: the game's value less the expected return of {player}, added up over the episodes. Exact.",
            f"Realized regret: the game's value less the returns that {player} really earned. A sample.",
        ]
    is_exact = any(value is not None for _, value in exact.points)
    title, caption = ("Regret", " ".join(meanings)) if is_exact else ("Realized regret", meanings[-1])
    grows = all(value > 0 for _, value in [*exact.points, *realized.points] if value is not None)
    return line_chart(title, caption, [exact, realized], zero_up_to=0.0 if grows else None)


def _figures(game: Game, lines: Sequence[Metrics], values: list[float] | None) -> Iterator[Chart | None]:
    """A chart for each player's upper and lower values, and then one for each other figure."""
    points: dict[tuple[str, str], list[tuple[int, float | None]]] = {}
    for line in lines:
        for role, figures in line.figures.items():
            for name, value in figures.items():
                points.setdefault((role, name), []).append((line.episodes, value))
    bounds: dict[int, list[Series]] = {}
    others: dict[str, list[Series]] = {}
    for (role, name), own in points.items():
        found, words = _BOUND.fullmatch(name), name.replace("_", " ")
        if found and (player := int(found[1] or role.removeprefix("agent-"))) < game.players:
            bounds.setdefault(player, []).append(Series(f"{name.partition('_')[0]} value ({role})", own))
        else:
            others.setdefault(words[:1].upper() + words[1:], []).append(Series(role, own))
    for player, series in bounds.items():
        caption = "The learner's own optimistic and pessimistic estimates at the start. They need not hold as bounds."
        yield line_chart(
            f"Upper and lower values of {game.player_name(player)}", caption, series, _level(values, player)
        )
    for title, series in others.items():
        yield line_chart(title, "As reported by the agent.", series)
