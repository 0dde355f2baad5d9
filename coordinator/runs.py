"""Starts a run or resumes one, and leaves its folder whole however it ends."""

import contextlib
import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from counterplay.coordinator.checkpoints import Checkpoint, read_latest
from counterplay.coordinator.folder import RunFolder, fresh_path, read_record, refuse_if_used
from counterplay.coordinator.interrupts import stop_requests
from counterplay.coordinator.ledger import Ledger
from counterplay.coordinator.lineup import SeatSource
from counterplay.coordinator.loop import Loop
from counterplay.coordinator.plan import Plan
from counterplay.coordinator.progress import progress_bar
from counterplay.coordinator.results import RunResult
from counterplay.coordinator.settings import RunSettings
from counterplay.games.errors import InputError
from counterplay.games.loading import GameSource, load

log = logging.getLogger(__name__)


class Interrupted(KeyboardInterrupt):
    """Ctrl-C ended a run. Its folder is whole, and `result` has the figures so far."""

    def __init__(self, result: RunResult) -> None:
        super().__init__(f"the run in {result.out} was interrupted")
        self.result = result


def start_run(
    game: GameSource,
    game_options: dict[str, Any],
    agents: Sequence[SeatSource],
    settings: RunSettings,
    out: Path | None,
    progress: bool,
) -> RunResult:
    if out:
        refuse_if_used(out)
    plan = Plan(load(game, **game_options), agents, settings)
    origin = {
        "directory": str(Path.cwd()),
        "game": _as_text(game),
        "game_options": {name: value if value != float("inf") else "inf" for name, value in game_options.items()},
        "agents": list(map(_as_text, agents)),
    }
    with contextlib.closing(RunFolder(out or fresh_path(plan.game.name))) as folder:
        refuse_if_used(folder.path)
        return _conduct(plan, folder, origin, None, progress)


def resume_run(
    path: Path,
    game: GameSource | None,
    agents: Sequence[SeatSource] | None,
    changes: dict[str, Any],
    progress: bool,
) -> RunResult:
    """`game` and `agents` stand in for those of the run, which they must equal. `changes` are to its settings."""
    read_record(path)
    with contextlib.closing(RunFolder(path)) as folder:
        record = read_record(folder.path)
        origin, settings = record["origin"], _changed_settings(record, changes)
        if (game is None and origin["game"] is None) or (agents is None and None in origin["agents"]):
            raise InputError("this run was given Python objects, so resume it from Python, with game= and agents=")
        with contextlib.chdir(origin["directory"] if Path(origin["directory"]).is_dir() else "."):
            loaded = load(origin["game"] if game is None else game, **origin["game_options"])
            if loaded.fingerprint != record["game"]["fingerprint"]:
                raise InputError(f"the game {loaded.name} has changed since the run in {path} began")
            plan = Plan(loaded, origin["agents"] if agents is None else agents, settings)
        if plan.agent_names != record["agents"]:
            raise InputError(f"the run's agents were {record['agents']}, not {plan.agent_names}")
        if plan.without_snapshot:
            raise InputError(f"{plan.without_snapshot[0]} offers no snapshot, so the run has no checkpoint to resume")
        return _conduct(plan, folder, origin, read_latest(folder.path / "checkpoints"), progress)


def _as_text(source: object) -> str | None:
    return str(source) if isinstance(source, str | os.PathLike) else None


def _changed_settings(record: dict[str, Any], changes: dict[str, Any]) -> RunSettings:
    stored = dict(record["settings"])
    changes = {name: value for name, value in changes.items() if value is not None and value is not False}
    if fixed := changes.keys() & {"seed", "keep_episodes"}:
        raise InputError(f"{min(fixed)} cannot change in the middle of a run")
    if "episodes" in changes and record["status"] == "finished":
        stored["until"] = None
    if changes.get("in_process"):
        stored |= {"address": None, "place": {}, "nodes": 1}
    elif "address" in changes:
        stored["in_process"] = False
    settings = RunSettings.checked(**stored | changes)
    if settings.episodes < record["episodes"]:
        raise InputError(f"the run has played {record['episodes']:,} episodes; --episodes counts the whole run")
    return settings


def _conduct(
    plan: Plan, folder: RunFolder, origin: dict[str, Any], checkpoint: Checkpoint | None, progress: bool
) -> RunResult:
    ledger = Ledger(plan, folder, origin)
    ledger.restore(checkpoint or {})
    ledger.write_record("running")
    if checkpoint is not None:
        log.info("Resuming from episode %s.", f"{ledger.tally.episodes:,}")
    try:
        with (
            plan.stage() as stage,
            progress_bar(plan.settings.episodes, progress and "human" not in plan.agent_names) as show,
            stop_requests(stage.send_guests_home) as stop,
        ):
            loop = Loop(plan, stage, folder, ledger, checkpoint or {})
            loop.run(stop, show)
            stage.failed = False
    except KeyboardInterrupt:
        _salvage(ledger)
        raise Interrupted(_conclude(plan, ledger, "interrupted")) from None
    except Exception as error:
        with contextlib.suppress(OSError):  # a full disk must not hide the first error
            _salvage(ledger)
            _conclude(plan, ledger, "failed", str(error))
        error.add_note(f"The results so far are in {folder.path}")
        raise
    if not loop.is_done:
        raise Interrupted(_conclude(plan, ledger, "interrupted"))
    return _conclude(plan, ledger, "finished")


def _salvage(ledger: Ledger) -> None:
    ledger.write_policies()
    ledger.episodes.flush()


def _conclude(plan: Plan, ledger: Ledger, status: str, error: str | None = None) -> RunResult:
    record = ledger.write_record(status, error)
    result = ledger.result(status)
    if plan.settings.report:
        from counterplay.coordinator.report.page import write_report

        write_report(plan.game, record, ledger.lines, result)
    return result
