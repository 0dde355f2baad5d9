"""`report.html`: one self-contained page about a run."""

import html
from collections.abc import Mapping, Sequence
from typing import Any

from counterplay.coordinator.results import Metrics, RunResult
from counterplay.games.model import Game
from counterplay.games.storage import write_text


def write_report(game: Game, record: Mapping[str, Any], lines: Sequence[Metrics], result: RunResult) -> None:
    write_text(result.report, f"<!doctype html><pre>{html.escape(repr(result))}</pre>")
