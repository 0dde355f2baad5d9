"""The coordinator's loop: play a stretch, evaluate when due, checkpoint when due, and recover from faults."""

import logging
import time
from collections.abc import Callable
from threading import Event

from counterplay.coordinator.checkpoints import Checkpoint, write_checkpoint
from counterplay.coordinator.folder import RunFolder
from counterplay.coordinator.ledger import Ledger
from counterplay.coordinator.plan import Plan
from counterplay.coordinator.progress import Show
from counterplay.coordinator.roles import AgentRole, Answer, ServerRole, this_process
from counterplay.coordinator.stage import Fault, Stage
from counterplay.coordinator.strikes import Strikes
from counterplay.games.kernels import Stopwatch
from counterplay.games.policy import Policy
from counterplay.games.storage import write_arrays
from counterplay.server.tally import Tally

STRETCH_SECONDS = 0.5
"""How often play pauses, for the progress bar, checkpoints and Ctrl-C."""
CHECKPOINT_SHARE = 0.04
"""Checkpoints come less often than asked if they would take more than this share of the time."""

log = logging.getLogger(__name__)


class Loop:
    def __init__(self, plan: Plan, stage: Stage, folder: RunFolder, ledger: Ledger, checkpoint: Checkpoint) -> None:
        self._plan, self._stage, self._folder, self._ledger = plan, stage, folder, ledger
        self._checkpoint = checkpoint
        self._checkpoint_due = 0.0
        self.has_started = False
        self._exploiter = next((entry for entry in plan.entries if entry.exploits), None)

    def run(self, stop: Event, show: Show, on_start: Callable[[], None]) -> None:
        """Play to the end, or until `stop` is set. After a fault, go back to the last checkpoint and on again."""
        strikes = Strikes()
        while True:
            try:
                self._set_up(on_start)
                while not (self.is_done or stop.is_set()):
                    first = self._ledger.tally.episodes
                    self._play_stretch()
                    strikes.note_stretch(first, self._ledger.tally.episodes)
                    show(self._ledger.tally.episodes, self._status())
                self._wind_up()
                return
            except Fault as fault:
                strikes.count(fault)
                if self.has_started:
                    self._ledger.restore(self._checkpoint)
                log.warning("%s. Going back to episode %s.", fault, f"{self._ledger.tally.episodes:,}")

    @property
    def is_done(self) -> bool:
        settings, gap = self._plan.settings, self._ledger.gap
        reached = settings.until is not None and gap is not None and gap <= settings.until
        return reached or self._ledger.latest.episodes >= settings.episodes

    def _set_up(self, on_start: Callable[[], None]) -> None:
        """The folder is left alone until the first set-up has worked, so a run that cannot start spoils nothing."""
        ledger, is_first = self._ledger, not self.has_started
        ledger.processes = [this_process("coordinator"), *self._stage.set_up(self._checkpoint)]
        if is_first:
            ledger.restore(self._checkpoint)
            self.has_started = True
        self._folder.write_invites(self._stage.invites())
        ledger.write_record("running")
        self._checkpoint_due = time.monotonic() + self._plan.settings.checkpoint_seconds
        if not self._plan.settings.in_process:
            places = (f"{each['role']} on {each['host']} (pid {each['pid']})" for each in ledger.processes[1:])
            log.info("Running %s.", ", ".join(places))
        if is_first:
            on_start()

    def _play_stretch(self) -> None:
        plan, ledger = self._plan, self._ledger
        stopwatch, before = Stopwatch(), ledger.tally
        due = min(plan.referee.next_evaluation(ledger.latest.episodes), plan.settings.episodes)
        # Regret and best responses need each batch's own policies, so then a stretch is one batch.
        policies = self._prepare_batch() if ledger.regret or self._exploiter else None
        stretch, loading = self._stage.play(due if policies is None else before.episodes + 1, STRETCH_SECONDS)
        ledger.tally = tally = stretch.tally
        ledger.episodes.add(stretch.rows, tally.episodes)
        if ledger.regret and policies and tally.episodes > before.episodes:
            known = policies if _outside_episodes(tally) == _outside_episodes(before) else [None]
            plan.referee.add_regret(ledger.regret, known, tally.episodes - before.episodes)
        seats_changed = ledger.seated != (ledger.latest.seated or plan.agent_names)
        line = ledger.measure(self._take_answers()) if tally.episodes >= due or seats_changed else None
        ledger.play_seconds += max(0.0, stopwatch.working - loading - stretch.waited)
        if line:
            ledger.add_line(line)
        if seats_changed:
            ledger.write_record("running")
        if time.monotonic() >= self._checkpoint_due and not self.is_done:
            self._save()

    def _prepare_batch(self) -> list[Policy | None]:
        """Hand the exploiter its best response, and return what every seat is about to play."""
        policies = self._plan.by_seat(self._stage.ask_agents(AgentRole.current_policies))
        if self._exploiter:
            seat = self._exploiter.seats[0]
            policies[seat] = self._plan.referee.best_response(policies, seat)
            self._stage.ask_agents(AgentRole.follow, policies[seat], only=self._exploiter)
        return policies

    def _take_answers(self) -> list[Answer]:
        answers = self._stage.ask_agents(AgentRole.answer)
        joint_play = self._stage.ask_server(ServerRole.joint_policy) if self._plan.terms.counts_joint_play else None
        self._ledger.take_answers(answers, joint_play)
        return answers

    def _save(self) -> None:
        """Write the policies last taken, the episodes and, if every agent offers a snapshot, a checkpoint."""
        started, ledger = time.monotonic(), self._ledger
        checkpoint = ledger.snapshot()
        if not self._plan.without_snapshot:
            checkpoint["server"] = self._stage.ask_server(ServerRole.snapshot)
            snapshots = zip(self._plan.entries, self._stage.ask_agents(AgentRole.snapshot), strict=True)
            checkpoint |= {entry.role: snapshot or {} for entry, snapshot in snapshots}
            write_checkpoint(self._folder.path / "checkpoints", ledger.tally.episodes, checkpoint)
            self._checkpoint = checkpoint
        ledger.write_policies()
        ledger.write_record("running")
        cost = time.monotonic() - started
        self._checkpoint_due = time.monotonic() + max(self._plan.settings.checkpoint_seconds, cost / CHECKPOINT_SHARE)

    def _wind_up(self) -> None:
        ledger = self._ledger
        answers = self._take_answers()
        self._save()
        # After the checkpoint, so that a resumed run drops this line, which a calm one would not have.
        if ledger.tally.episodes > ledger.latest.episodes:
            ledger.add_line(ledger.measure(answers))
        for entry, record in zip(self._plan.entries, self._stage.ask_agents(AgentRole.record), strict=True):
            if record is not None:
                arrays = record | {"fingerprint": self._plan.game.fingerprint}
                write_arrays(self._folder.path / f"record-{entry.seats[0]}.npz", arrays)

    def _status(self) -> str:
        ledger = self._ledger
        if not ledger.tally.episodes:
            return "no episode has ended yet"
        parts = [] if ledger.gap is None else [f"gap {ledger.gap:.4g}"]
        if _outside_episodes(ledger.tally) or (ledger.lines and ledger.gap is None):
            for name, score, voided in zip(ledger.seated, ledger.scores, ledger.voided, strict=True):
                parts.append(f"{name} {score or 0:+.3f}" + (f" ({voided:,} voided)" if voided else ""))
        return ", ".join(parts) or "playing"


def _outside_episodes(tally: Tally) -> int:
    return sum(each.episodes for each in tally.sittings if each.outside)
