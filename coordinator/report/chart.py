"""Lays out a line chart for the report's template, in percent of its frame, so that it fits any width.

Importing a plotting library would cost more than a short run does.
"""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

MAX_POINTS = 150
MAX_SERIES = 8
MOST_TICKS = 7
ZERO_PLACE = 100.0
"""On a logarithmic axis, zero is drawn on the frame's lower edge, and the rest stays above `ZERO_MARGIN`."""
ZERO_MARGIN = 86.0

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


class Series(NamedTuple):
    name: str
    points: Sequence[tuple[int, float | None]]
    """The episodes played and the figure then, if it could be had."""


class Mark(NamedTuple):
    place: float
    label: str


class Point(NamedTuple):
    x: float
    y: float
    episodes: int
    value: float


class Line(NamedTuple):
    name: str
    points: list[Point]


class Chart(NamedTuple):
    title: str
    caption: str
    lines: list[Line]
    x_ticks: list[Mark]
    y_ticks: list[Mark]
    level: Mark | None


class Axis:
    """Maps values to percent, from `start` for the least to `end` for the most, and chooses round ticks."""

    def __init__(self, values: Sequence[float], logarithmic: bool, start: float, end: float) -> None:
        self._logarithmic, self._start, self._end = logarithmic, start, end
        low, high = self._scaled(min(values)), self._scaled(max(values))
        if logarithmic:
            margin = max(0.0, (1 - (high - low)) / 2)  # at least a factor of ten, which holds three ticks
        else:
            size = max(abs(low), abs(high))
            margin = 0.0 if high - low > 1e-9 * size + 1e-12 else size / 2 + 0.5
        self._low, self._high = low - margin, high + margin

    def place(self, value: float) -> float:
        share = (self._scaled(value) - self._low) / (self._high - self._low)
        return round(self._start + share * (self._end - self._start), 2)

    def ticks(self) -> list[Mark]:
        if not self._logarithmic:
            least = (self._high - self._low) / (MOST_TICKS - 1)
            step = next(step for step in _round_numbers(math.floor(math.log10(least)), 2) if step >= least)
            counts = range(math.ceil(self._low / step), math.floor(self._high / step) + 1)
            return [Mark(self.place(count * step), _plain(count * step)) for count in counts]
        if (span := self._high - self._low) < 2:
            values = _round_numbers(math.floor(self._low), 3)
            inside = [value for value in values if self._low <= math.log10(value) <= self._high]
            return [Mark(self.place(value), _plain(value)) for value in inside]
        powers = range(math.floor(self._high), math.ceil(self._low) - 1, -math.ceil((span + 1) / MOST_TICKS))
        return [Mark(self.place(10.0**power), _power(power)) for power in powers]

    def _scaled(self, value: float) -> float:
        return math.log10(value) if self._logarithmic else value


def line_chart(
    title: str,
    caption: str,
    series: Sequence[Series],
    level: tuple[str, float] | None = None,
    zero_up_to: float | None = None,
) -> Chart | None:
    """Figures against episodes, or None if there are none. `level` is a value to compare them with.

    With `zero_up_to` the vertical axis is logarithmic too, and figures up to it lie on a line marked 0.
    """
    kept = [(each.name, points) for each in series if (points := _drawable(each))]
    if not kept:
        return None
    if len(kept) > MAX_SERIES:
        kept, caption = kept[:MAX_SERIES], f"{caption} The first {MAX_SERIES} of {len(kept)} are drawn."
    episodes, values = zip(*(point for _, points in kept for point in points), strict=True)
    floor = -math.inf if zero_up_to is None else zero_up_to
    above = [value for value in values if value > floor]
    has_zero = len(above) < len(values)
    x = Axis(episodes if max(episodes) > 10 else (1, 10), True, 1.0, 99.0)
    shown = above + ([level[1]] if level else [])
    y = Axis(shown or [1.0], zero_up_to is not None, ZERO_MARGIN if has_zero else 95.0, 5.0)
    lines = [
        Line(
            name, [Point(x.place(at), y.place(value) if value > floor else ZERO_PLACE, at, value) for at, value in own]
        )
        for name, own in kept
    ]
    y_ticks = (y.ticks() if above else []) + ([Mark(ZERO_PLACE, "0")] if has_zero else [])
    return Chart(title, caption, lines, x.ticks(), y_ticks, Mark(y.place(level[1]), level[0]) if level else None)


def _drawable(series: Series) -> list[tuple[int, float]]:
    """A long series is thinned evenly along the logarithmic axis, keeping both ends."""
    points = [(at, value) for at, value in series.points if at > 0 and value is not None and abs(value) < 1e300]
    if len(points) <= MAX_POINTS:
        return points
    episodes = [at for at, _ in points]
    places = np.searchsorted(episodes, np.geomspace(episodes[0], episodes[-1], MAX_POINTS)[:-1])
    return [points[place] for place in sorted({*places.tolist(), len(points) - 1})]


def _round_numbers(first_power: int, powers: int) -> list[float]:
    return [
        digit * 10.0**power for power, digit in itertools.product(range(first_power, first_power + powers), (1, 2, 5))
    ]


def _plain(value: float) -> str:
    is_short = value == 0 or 1e-4 <= abs(value) < 1e4
    text = f"{value:.10g}" if is_short else np.format_float_scientific(value, 9, trim="0", exp_digits=1)
    return text.replace(".0e", "e").replace("+", "").replace("-", "−")


def _power(power: int) -> str:
    return f"{10.0**power:g}" if -3 <= power <= 2 else "10" + str(power).translate(_SUPERSCRIPTS)
