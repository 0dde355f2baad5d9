"""The style of figures for a paper: told apart by colour, dash and marker at once, with text that can be edited."""

import textwrap
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from counterplay.games.console import printable
from counterplay.games.storage import atomic_write

PAGE_INCHES = 6.75
"""The width of a figure that spans a page's text."""
PANEL_INCHES = 2.5

# Okabe and Ito's colours for colour-blind readers, without the yellow that is faint on paper, and then three more.
_COLOURS = "#0072B2 #D55E00 #009E73 #CC79A7 #000000 #E69F00 #56B4E9 #882255 #999933 #332288".split()  # noqa: SIM905
_MARKERS = "os^Dv<P>Xh*"
_DASHES = ("-", (0, (5, 1.5)), (0, (1, 1.2)), (0, (5, 1.2, 1, 1.2)))
_LEGEND_CHARACTERS = 105
"""About how many fit across the page."""
_STYLE: Any = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "0.9",
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.2,
    "lines.markersize": 3.8,
    "legend.frameon": False,
    "legend.handlelength": 3.2,
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "text.usetex": False,
    "savefig.dpi": 300,
}


def line_style(index: int) -> dict[str, Any]:
    """Arguments of `Axes.plot` for the series at this place in the legend."""
    return {
        "color": _COLOURS[index % len(_COLOURS)],
        "linestyle": _DASHES[index % len(_DASHES)],
        "marker": _MARKERS[index % len(_MARKERS)],
        "markerfacecolor": "white" if index % 2 else _COLOURS[index % len(_COLOURS)],
    }


@contextmanager
def paper_figure(*paths: Path, rows: int = 1) -> Iterator[Figure]:
    """A page-wide figure with room for `rows` of panels, saved afterwards in the format that each path ends in."""
    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(PAGE_INCHES, rows * PANEL_INCHES), layout="constrained")
        yield figure
        for axes in figure.axes:
            _label_short_range(axes.xaxis)
            _label_short_range(axes.yaxis)
        for path in paths:
            with atomic_write(path) as file:
                figure.savefig(file, format=path.suffix[1:])


def add_legend(figure: Figure, styles: Mapping[str, Mapping[str, Any]]) -> None:
    """One legend under all the panels, which keep their size. Names are shown as typed, never as mathematics."""
    names = map(printable, styles)
    labels = [textwrap.fill(name, _LEGEND_CHARACTERS - 20, break_on_hyphens=False) for name in names]
    columns = max(1, min(len(labels), _LEGEND_CHARACTERS // (max(map(len, labels)) + 9)))
    handles = [Line2D([], [], **style) for style in styles.values()]
    legend = figure.legend(handles, labels, loc="outside lower center", ncols=columns)
    for text in legend.get_texts():
        text.set_parse_math(False)
    figure.set_figheight(figure.get_figheight() + legend.get_window_extent().height / figure.dpi)


def _label_short_range(axis: Axis) -> None:
    """A logarithmic axis too short for powers of ten gets 1, 2 and 5, since the default labels would collide."""
    low, high = sorted(axis.get_view_interval())
    if axis.get_scale() == "log" and high < 50 * low:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)) if high > 5 * low else MaxNLocator(4))
        axis.set_major_formatter("{x:,.10g}")
        axis.set_minor_formatter(NullFormatter())
