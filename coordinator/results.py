"""What a run returns."""

from dataclasses import dataclass, field
from pathlib import Path

from counterplay.coordinator.roles import Process
from counterplay.games.policy import Policy
from counterplay.server.tally import Sitting
from counterplay.solvers.evaluation import Gaps


@dataclass(frozen=True, kw_only=True)
class Metrics(Gaps):
    """One evaluation: a line of `metrics.jsonl`."""

    episodes: int = 0
    steps: int = 0
    play_seconds: float = 0.0
    regret: float | None = None
    """A posterior learner's cumulative regret, computed exactly."""
    realized_regret: float | None = None
    """The game's value less the returns that it really earned: all that can be had against an unknown policy."""
    seated: list[str] = field(default_factory=list)
    """Who played each seat in the last batch."""
    scores: list[float | None] = field(default_factory=list)
    """Each seat's mean return so far. It is a sample, not an exact value."""
    voided: list[int] = field(default_factory=list)
    """The episodes that each seat voided by leaving."""
    figures: dict[str, dict[str, float]] = field(default_factory=dict)
    """What each agent reports about itself, by role."""


@dataclass(frozen=True, kw_only=True)
class RunResult(Metrics):
    """The last evaluation, and where everything is."""

    status: str
    """`finished`, `interrupted` or `failed`; `running` in the `run.json` of a live or killed run."""
    seed: int
    game_values: list[float] | None
    """Each player's return in equilibrium, if the game is zero-sum."""
    out: Path
    report: Path
    processes: list[Process]
    sittings: list[Sitting]
    policies: list[Policy | None] = field(repr=False)
    joint_policy: Policy | None = field(repr=False)
