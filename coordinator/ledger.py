"""What the coordinator knows about a run so far, and how that is written down and taken back."""

import json
import math
import platform
from dataclasses import asdict, replace
from importlib.metadata import version
from typing import Any

import numpy as np

from counterplay.coordinator.episodes import EpisodeStore
from counterplay.coordinator.folder import RunFolder, write_policies
from counterplay.coordinator.plan import Plan
from counterplay.coordinator.referee import Regret
from counterplay.coordinator.results import Metrics, RunResult
from counterplay.coordinator.roles import Answer, Process
from counterplay.coordinator.scores import scores_by_seat, voided_by_seat
from counterplay.games.policy import Policy
from counterplay.games.types import Arrays
from counterplay.server.tally import Tally


class Ledger:
    def __init__(self, plan: Plan, folder: RunFolder, origin: dict[str, Any]) -> None:
        """`origin` says how to load the game and the agents again."""
        self._plan, self._folder, self._origin = plan, folder, origin
        self._versions = {name: version(name) for name in ("counterplay", "ray", "grpcio", "numpy", "numba")}
        self.episodes = EpisodeStore(folder.path / "episodes", plan.game, plan.terms.sample_size)
        self.processes: list[Process] = []
        self.policies: list[Policy | None] = [None] * plan.game.players
        self.joint_policy: Policy | None = None
        self._start_over()

    def _start_over(self) -> None:
        self.tally = Tally()
        self.lines: list[Metrics] = []
        self.regret = self._plan.regret and replace(self._plan.regret)
        self.play_seconds = 0.0

    @property
    def latest(self) -> Metrics:
        return self.lines[-1] if self.lines else Metrics()

    @property
    def gap(self) -> float | None:
        gap: float | None = getattr(self.latest, self._plan.gap_name)
        return gap

    @property
    def seated(self) -> list[str]:
        names = {each.seat: each.name for each in self.tally.sittings if each.episodes}
        return [names.get(seat, name) for seat, name in enumerate(self._plan.agent_names)]

    @property
    def scores(self) -> list[float | None]:
        return scores_by_seat(self._plan.game, self.tally.sittings, self._plan.settings.forfeit)

    @property
    def voided(self) -> list[int]:
        return voided_by_seat(self._plan.game, self.tally.sittings)

    def take_answers(self, answers: list[Answer], joint_play: Policy | None) -> None:
        self.policies = self._plan.by_seat(answer.policies for answer in answers)
        self.joint_policy = joint_play and next(
            (each.joint_policy for each in answers if each.joint_policy), joint_play
        )

    def measure(self, answers: list[Answer]) -> Metrics:
        """Evaluate the policies last taken."""
        plan, regret, values = self._plan, self.regret, self._plan.referee.game_values
        realized = None
        if regret and regret.kind == "adversarial" and values:
            realized = self.tally.episodes * values[regret.seat] - self.tally.total_return(regret.seat)
        return Metrics(
            **asdict(plan.referee.gaps(self.policies, self.joint_policy)),
            episodes=self.tally.episodes,
            steps=self.tally.steps,
            regret=regret.total if regret else None,
            realized_regret=realized,
            seated=self.seated,
            scores=self.scores,
            voided=self.voided,
            figures={
                entry.role: {name: value for name, value in answer.figures.items() if math.isfinite(value)}
                for entry, answer in zip(plan.entries, answers, strict=True)
                if answer.figures
            },
        )

    def add_line(self, line: Metrics) -> None:
        self.lines.append(replace(line, play_seconds=self.play_seconds))
        self._write_metrics()

    def snapshot(self) -> dict[str, Arrays]:
        state = {
            "tally": asdict(self.tally),
            "lines": list(map(vars, self.lines)),
            "regret": self.regret and asdict(self.regret),
            "play_seconds": self.play_seconds,
        }
        as_bytes = np.frombuffer(json.dumps(state).encode(), np.uint8)
        return {"coordinator": {"state": as_bytes}, "episodes": self.episodes.snapshot()}

    def restore(self, checkpoint: dict[str, Arrays]) -> None:
        """Go back to a checkpoint, or to the start if it is empty, in memory and on disk."""
        if checkpoint:
            stored = json.loads(checkpoint["coordinator"]["state"].tobytes())
            self.tally = Tally.from_fields(stored["tally"])
            self.lines = [Metrics(**line) for line in stored["lines"]]
            self.regret = stored["regret"] and Regret(**stored["regret"])
            self.play_seconds = stored["play_seconds"]
        else:
            self._start_over()
        self.episodes.restore(checkpoint.get("episodes", {}), self.tally.episodes)
        self._write_metrics()

    def write_policies(self) -> None:
        write_policies(self._folder.path, self._plan.game, self.policies, self.joint_policy)

    def write_record(self, status: str, error: str | None = None) -> dict[str, Any]:
        plan = self._plan
        record = {
            "status": status,
            "error": error,
            "game": {"name": plan.game.name, "fingerprint": plan.game.fingerprint},
            "agents": plan.agent_names,
            "origin": self._origin,
            "settings": plan.settings.model_dump(mode="json"),
            "versions": {**self._versions, "python": platform.python_version()},
            "processes": self.processes,
            "episodes": self.tally.episodes,
            "gap": plan.gap_name,
            "game_values": plan.referee.game_values,
            "regret": self.regret and {"kind": self.regret.kind, "seat": self.regret.seat},
            "sittings": list(map(vars, self.tally.sittings)),
        }
        self._folder.write_record(record)
        return record

    def result(self, status: str) -> RunResult:
        return RunResult(
            **vars(replace(self.latest, scores=self.scores, voided=self.voided)),
            status=status,
            seed=self._plan.settings.seed,
            game_values=self._plan.referee.game_values,
            out=self._folder.path,
            report=self._folder.path / "report.html",
            processes=self.processes,
            sittings=self.tally.sittings,
            policies=self.policies,
            joint_policy=self.joint_policy,
        )

    def _write_metrics(self) -> None:
        self._folder.write_metrics(list(map(vars, self.lines)))
