"""The gaps that the report and the comparison show."""

import numpy as np

from counterplay.games.model import Game

GAP_LABELS = {"nash_conv": "NashConv", "cce_gap": "CCE gap", "ce_gap": "CE gap"}


def gap_measures(gap_name: str) -> list[str]:
    """The gaps of a run that watches this one."""
    return ["nash_conv"] if gap_name == "nash_conv" else ["cce_gap", "ce_gap"]


def rounding_error(game: Game) -> float:
    """A gap up to this is zero but for rounding, and has no place on a logarithmic axis."""
    return 1e-13 * float(np.abs(game.return_bounds).max())
