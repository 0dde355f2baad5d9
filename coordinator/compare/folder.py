"""A comparison's folder: the settings that all its matches share, a file for each match, and the tables."""

import hashlib
import json
import logging
import re
from dataclasses import astuple
from importlib.metadata import version
from pathlib import Path
from typing import Any

from counterplay.agent.fixed import Fixed, Uniform
from counterplay.agent.recipes import Recipe
from counterplay.coordinator.compare.match import Job
from counterplay.coordinator.compare.results import Comparison, Match, Spread
from counterplay.coordinator.folder import RunFolder, refuse_if_used
from counterplay.coordinator.results import Metrics
from counterplay.coordinator.settings import RunSettings
from counterplay.games.errors import InputError
from counterplay.games.model import Game
from counterplay.games.storage import FORMAT_VERSION, NewerFormat, check_version, write_text
from counterplay.games.tables.files import write_sheet

_OUR_FILES = ("matches", "summary.csv", "matches.csv", "curves.csv", "gap.pdf", "gap.png")
_SPREADS = ("gap", "episodes", "seconds", "slope")
_COLUMNS = ("episodes", "steps", "play_seconds", "nash_conv", "exploitability", "cce_gap", "ce_gap", "regret")

log = logging.getLogger(__name__)


class CompareFolder:
    """Holds the folder's lock until it is closed."""

    def __init__(self, path: Path | None, game: Game, settings: RunSettings) -> None:
        terms = {
            "fingerprint": game.fingerprint,
            "episodes": settings.episodes,
            "until": settings.until,
            "version": version("counterplay"),
        }
        path = path or Path("runs", f"compare-{_file_name(game.name, json.dumps(terms))}")
        record = path / "comparison.json"
        refuse_if_used(path)
        self._lock = RunFolder(path)
        self.path = self._lock.path
        try:
            if record.exists():
                _check_terms(_read(record), terms, path)
            elif found := [name for name in _OUR_FILES if (path / name).exists()]:
                raise InputError(f"{path} already holds {found[0]}; choose another folder")
            _write(record, {"game": game.name, **terms})
            (path / "matches").mkdir(exist_ok=True)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._lock.close()

    def find(self, job: Job) -> Match | None:
        """The job's match, if this very agent has finished it."""
        path = self._match_path(job)
        if not path.exists():
            return None
        try:
            stored = _read(path)
            if stored["digest"] == job.digest:
                return _match(job, stored["lines"])
            reason = "the agent's code or data may have changed"
        except NewerFormat:
            raise
        except (InputError, KeyError, TypeError):
            reason = "its file is damaged"
        log.warning("Playing %s with seed %d again: %s.", job.agent, job.settings.seed, reason)
        return None

    def add(self, job: Job, lines: list[dict[str, Any]]) -> Match:
        lines = [{key: value for key, value in line.items() if key != "format_version"} for line in lines]
        contents = {"agent": job.agent, "seed": job.settings.seed, "digest": job.digest, "lines": lines}
        _write(self._match_path(job), contents)
        return _match(job, lines)

    def write_tables(self, comparison: Comparison) -> None:
        spreads = [f"{name}_{part}" for name in _SPREADS for part in ("median", "low", "high")]
        summaries = [
            [each.agent, each.measure, len(each.seeds), each.reached]
            + [part for name in _SPREADS for part in _parts(getattr(each, name))]
            for each in comparison.summaries
        ]
        self._write_table("summary.csv", ["agent", "measure", "seeds", "reached", *spreads], summaries)
        for name, wanted in (("matches.csv", slice(-1, None)), ("curves.csv", slice(None))):
            rows = [
                [match.agent, match.seed, *(getattr(line, column) for column in _COLUMNS)]
                for match in comparison.matches
                for line in match.lines[wanted]
            ]
            self._write_table(name, ["agent", "seed", *_COLUMNS], rows)

    def _write_table(self, name: str, header: list[str], rows: list[list[Any]]) -> None:
        write_sheet(self.path / name, "comparison", [header, *rows], len(rows) + 1)

    def _match_path(self, job: Job) -> Path:
        return self.path / "matches" / f"{_file_name(job.agent, job.agent)}-seed-{job.settings.seed}.json"


def _parts(spread: Spread | None) -> tuple[float | None, ...]:
    return astuple(spread) if spread else (None, None, None)


def _match(job: Job, lines: list[dict[str, Any]]) -> Match:
    fixed = all(isinstance(source, Recipe) and source.kind in (Fixed, Uniform) for source in job.sources)
    return Match(job.agent, job.settings.seed, [Metrics(**line) for line in lines], fixed)


def _file_name(words: str, identity: str) -> str:
    readable = re.sub(r"[^A-Za-z0-9]+", "-", words)[-40:].strip("-")
    return f"{readable}-{hashlib.sha256(identity.encode()).hexdigest()[:8]}".lstrip("-")


def _check_terms(stored: dict[str, Any], terms: dict[str, Any], path: Path) -> None:
    for name, value in terms.items():
        if stored.get(name) != value:
            difference = f"with {name} {stored.get(name)}, not {value}"
            if name == "fingerprint":
                difference = f"on another game, or on {stored.get('game')} with other rules, horizon or discount"
            raise InputError(f"{path} holds a comparison {difference}; choose another folder")


def _read(path: Path) -> dict[str, Any]:
    try:
        contents = dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise InputError(f"{path} is damaged: {error}") from error
    check_version(contents.get("format_version"), path)
    return contents


def _write(path: Path, contents: dict[str, Any]) -> None:
    write_text(path, json.dumps({"format_version": FORMAT_VERSION, **contents}) + "\n")
