"""A comparison's figure: the gap against episodes and against seconds, with bands over the seeds."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from counterplay.coordinator.compare.results import Match
from counterplay.coordinator.report.figures import add_legend, line_style, paper_figure
from counterplay.coordinator.report.measures import GAP_LABELS
from counterplay.games.types import Floats

AXES = {"episodes": "Episodes", "play_seconds": "Seconds of play"}
GRID_POINTS = 121
MARKER_SPACING = 0.16
"""As a share of a panel's diagonal."""


class Band(NamedTuple):
    x: Floats
    low: Floats
    median: Floats
    high: Floats


def band(matches: Sequence[Match], along: str, measure: str, floor: float) -> Band | None:
    """From where every seed has been evaluated to where half have stopped. One that has stopped keeps its last gap.

    Between evaluations a curve is straight on log-log axes. Gaps below `floor` are raised to it.
    """
    curves = [
        np.array([(x, max(gap, floor)) for x, gap in _points(match, along, measure) if x > 0]).T for match in matches
    ]
    if not curves or not all(curve.size for curve in curves):
        return None
    first, last = max(x[0] for x, _ in curves), np.median([x[-1] for x, _ in curves])
    grid = np.geomspace(first, last, GRID_POINTS) if first < last else np.array([last])
    gaps = np.exp([np.interp(np.log(grid), np.log(x), np.log(gap)) for x, gap in curves])
    return Band(grid, *np.quantile(gaps, [0, 0.5, 1], axis=0))


def draw_gaps(axes: Axes, matches: Mapping[str, Sequence[Match]], along: str, measure: str, rounding: float) -> None:
    """One panel, with the agents in the order of `line_style`. A gap up to `rounding` lies on a line marked 0."""
    gaps = [gap for own in matches.values() for match in own for _, gap in _points(match, along, measure)]
    floor = min((gap for gap in gaps if gap > rounding), default=1.0) / 3
    axes.set(xscale="log", yscale="log", xlabel=AXES[along], ylabel=GAP_LABELS[measure])
    drawn = [
        (index, own[0].fixed, curve)
        for index, own in enumerate(matches.values())
        if (curve := band(own, along, measure, floor))
    ]
    ends = [x for _, fixed, curve in drawn if not fixed for x in curve.x[[0, -1]]]
    for index, fixed, curve in drawn:
        if fixed and len(set(ends)) > 1:
            across = np.geomspace(min(ends), max(ends), GRID_POINTS)
            curve = Band(across, *(np.full(GRID_POINTS, part[-1]) for part in curve[1:]))
        style = line_style(index)
        # Markers are staggered, so that agents whose curves coincide can all be seen.
        marked = (3 * index % 10 / 10 * MARKER_SPACING, MARKER_SPACING) if len(curve.x) > 1 else None
        axes.fill_between(curve.x, curve.low, curve.high, color=style["color"], alpha=0.16, linewidth=0)
        axes.plot(curve.x, curve.median, markevery=marked, **style)
    if gaps and min(gaps) <= rounding:
        axes.axhline(floor, color="0.6", linewidth=0.5, zorder=1)
        axes.text(1.01, floor, "0", transform=axes.get_yaxis_transform(), va="center")
    if not gaps or max(gaps) <= rounding:
        axes.tick_params(which="both", left=False, labelleft=False)


def plot_gaps(stem: Path, matches: Mapping[str, Sequence[Match]], measures: Sequence[str], rounding: float) -> None:
    """Write `stem` as a PDF and a PNG, with a row of panels for each measure."""
    with paper_figure(stem.with_suffix(".pdf"), stem.with_suffix(".png"), rows=len(measures)) as figure:
        panels = figure.subplots(len(measures), len(AXES), sharex="col", sharey="row", squeeze=False)
        for row, measure in zip(panels, measures, strict=True):
            for axes, along in zip(row, AXES, strict=True):
                draw_gaps(axes, matches, along, measure, rounding)
                axes.label_outer()
        add_legend(figure, {agent: line_style(index) for index, agent in enumerate(matches)})


def _points(match: Match, along: str, measure: str) -> list[tuple[float, float]]:
    return [(getattr(line, along), gap) for line in match.lines if (gap := getattr(line, measure)) is not None]
