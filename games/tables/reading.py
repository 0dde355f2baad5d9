"""A game from a CSV, TSV or xlsx file."""

from pathlib import Path

from counterplay.games.build import FileOverrides
from counterplay.games.model import Game
from counterplay.games.storage import reading
from counterplay.games.tables.files import read_sheet
from counterplay.games.tables.layout import Header
from counterplay.games.tables.matrices import read_matrix
from counterplay.games.tables.outcomes import is_outcome_header, read_outcomes


def read_table_game(
    path: Path, *, horizon: float | None = None, discount: float | None = None, max_size: int | None = None
) -> Game:
    """A table of outcomes, known by its header, or else a payoff matrix. An infinite `horizon` means none."""
    path = Path(path)
    overrides = FileOverrides(path.name, horizon, discount, max_size)
    with reading(path):
        sheet = read_sheet(path, "game", max_size)
        header = Header.find(sheet, is_outcome_header)
        return read_matrix(sheet, overrides) if header is None else read_outcomes(header, overrides)
