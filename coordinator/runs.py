"""Starts a run or resumes one, and leaves its folder whole however it ends."""

import contextlib
import logging
import os
import shlex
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
from counterplay.coordinator.terminal import person_at_terminal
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
        "game_options": {
            name: float(value) if name == "discount" else str(value)
            for name, value in game_options.items()
            if value is not None
        },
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
        checkpoint = read_latest(folder.path / "checkpoints")
        # Without one the run is played again from its start, which gives the same results unless a guest took part.
        if not checkpoint and any(each["outside"] and each["episodes"] for each in record["sittings"]):
            raise InputError(f"{path} has no whole checkpoint, and starting again would erase what its guests played")
        return _conduct(plan, folder, origin, checkpoint, progress)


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
    """`checkpoint` is None for a new run."""
    ledger, loop = Ledger(plan, folder, origin), None
    try:
        with (
            plan.stage() as stage,
            progress_bar(plan.settings.episodes, progress and plan.human_seat is None) as show,
            stop_requests(stage.send_guests_home) as stop,
            contextlib.ExitStack() as people,
        ):

            def on_start() -> None:
                if checkpoint is not None:
                    log.info("Resuming from episode %s.", f"{ledger.tally.episodes:,}")
                for seat in plan.open_seats:
                    if seat == plan.human_seat:
                        people.enter_context(person_at_terminal(folder.invite_path(seat), stop.set))
                    else:
                        invite = shlex.quote(str(folder.invite_path(seat)))
                        log.warning("Seat %d is open. Take it with: counterplay join %s --agent human", seat, invite)

            loop = Loop(plan, stage, folder, ledger, checkpoint or {})
            loop.run(stop, show, on_start)
            stage.failed = False
            stage.send_guests_home()
    except (Exception, KeyboardInterrupt) as error:
        if loop is None or not loop.has_started:
            raise
        if isinstance(error, KeyboardInterrupt):
            _salvage(ledger)
            raise Interrupted(_conclude(plan, ledger, "interrupted")) from None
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
