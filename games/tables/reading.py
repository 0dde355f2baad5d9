"""A game from a CSV, TSV or xlsx file."""

from pathlib import Path

from counterplay.games.model import Game
from counterplay.games.overrides import Overrides
from counterplay.games.storage import reading
from counterplay.games.tables.files import read_sheet
from counterplay.games.tables.layout import Header
from counterplay.games.tables.matrices import read_matrix
from counterplay.games.tables.outcomes import is_outcome_header, read_outcomes


def read_table_game(path: Path, overrides: Overrides) -> Game:
    """A table of outcomes, known by its header, or else a payoff matrix."""
    with reading(path):
        sheet = read_sheet(path, "game", overrides.max_size)
        header = Header.find(sheet, is_outcome_header)
        return read_matrix(sheet, overrides) if header is None else read_outcomes(header, overrides)
