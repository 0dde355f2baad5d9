"""Plays one match of a comparison, wherever it has been sent."""

import tempfile
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from counterplay.coordinator.folder import read_metrics
from counterplay.coordinator.lineup import SeatSource
from counterplay.coordinator.runs import start_run
from counterplay.coordinator.settings import RunSettings
from counterplay.games.errors import InputError, RunError
from counterplay.games.model import Game
from counterplay.games.user_code import describe_failure

Outcome: TypeAlias = list[dict[str, Any]] | str
"""A match's lines of metrics, or why it failed."""


class Job(NamedTuple):
    agent: str
    digest: str
    sources: list[SeatSource]
    """For each seat, needing no file."""
    settings: RunSettings

    def play(self, game: Game) -> Outcome:
        """A failure comes back as text, since a user's own exception may not survive the trip."""
        try:
            with tempfile.TemporaryDirectory(prefix="counterplay-") as folder:
                start_run(game, {}, self.sources, self.settings, Path(folder), progress=False)
                return read_metrics(Path(folder))
        except (InputError, RunError) as error:
            return str(error)
        except (Exception, SystemExit) as error:
            return describe_failure(error)
