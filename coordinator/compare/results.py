"""What a comparison returns: each match's curve, and their medians over the seeds."""

import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from counterplay.coordinator.results import Metrics

FITTED_SPAN = 10
"""A slope is fitted from this fraction of a match's episodes to its end, since early play is no power law."""


@dataclass(frozen=True)
class Match:
    """One agent against itself, with one seed."""

    agent: str
    seed: int
    lines: list[Metrics]
    """Every evaluation."""
    fixed: bool
    """Whether the agent plays a given policy, so that its gap holds from the first episode on."""


@dataclass(frozen=True)
class Failure:
    agent: str
    seed: int
    error: str


@dataclass(frozen=True)
class Spread:
    """The median, the least and the most over the seeds."""

    median: float
    low: float
    high: float


@dataclass(frozen=True)
class Summary:
    """One agent by one measure. A figure that some seed lacks is None."""

    agent: str
    measure: str
    """`nash_conv`, `cce_gap` or `ce_gap`."""
    seeds: list[int]
    """Those that finished."""
    gap: Spread | None
    episodes: Spread | None
    seconds: Spread | None
    slope: Spread | None
    """Of log gap against log episodes."""
    reached: int | None
    """With `until`, how many seeds ended with this measure at or below it."""


@dataclass(frozen=True, kw_only=True)
class Comparison:
    status: str
    """`finished`, `interrupted`, or `failed` if any match did."""
    game: str
    summaries: list[Summary]
    failures: list[Failure]
    skipped: int
    """The matches that an earlier command had finished."""
    out: Path
    matches: list[Match] = field(repr=False)


def spread(values: Iterable[float | None]) -> Spread | None:
    given = list(values)
    known = [value for value in given if value is not None]
    return Spread(statistics.median(known), min(known), max(known)) if known and known == given else None


def fitted_slope(lines: Sequence[Metrics], measure: str, rounding: float) -> float | None:
    """The least-squares slope at the end of a curve. It needs three gaps, all above `rounding`."""
    late = [line for line in lines if line.episodes * FITTED_SPAN >= lines[-1].episodes]
    gaps = [getattr(line, measure) or 0.0 for line in late]
    if len(late) < 3 or min(gaps) <= rounding:
        return None
    return float(np.polyfit(np.log([line.episodes for line in late]), np.log(gaps), 1)[0])


def summarize(agent: str, matches: Sequence[Match], measure: str, until: float | None, rounding: float) -> Summary:
    """`matches` are the agent's own."""
    finals = [match.lines[-1] for match in matches]
    gaps = [getattr(line, measure) for line in finals]
    return Summary(
        agent,
        measure,
        seeds=[match.seed for match in matches],
        gap=spread(gaps),
        episodes=spread(line.episodes for line in finals),
        seconds=spread(line.play_seconds for line in finals),
        slope=spread(fitted_slope(match.lines, measure, rounding) for match in matches),
        reached=None if until is None else sum(gap is not None and gap <= until for gap in gaps),
    )
