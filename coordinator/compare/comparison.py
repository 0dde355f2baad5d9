"""Compares agents: each plays itself once for every seed, and what is finished is never played twice."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from counterplay.coordinator.compare.digest import digest
from counterplay.coordinator.compare.folder import CompareFolder
from counterplay.coordinator.compare.match import Job, Outcome
from counterplay.coordinator.compare.results import Comparison, Failure, Match, summarize
from counterplay.coordinator.lineup import SeatSource, resolve
from counterplay.coordinator.plan import Plan
from counterplay.coordinator.ray_session import ray_session
from counterplay.coordinator.report.measures import gap_measures, rounding_error
from counterplay.coordinator.settings import RunSettings
from counterplay.games.errors import InputError, RunError
from counterplay.games.model import Game

MAX_SEEDS = 1000

# Only a match's metrics are kept, so it spends nothing on the rest of a run folder.
_BARE = {
    "in_process": True,
    "address": None,
    "invites": False,
    "report": False,
    "keep_episodes": 1,
    "checkpoint_seconds": 1e9,
}

log = logging.getLogger(__name__)


class ComparisonInterrupted(KeyboardInterrupt):
    """Ctrl-C ended a comparison. `result` has the matches that were finished."""

    def __init__(self, result: Comparison) -> None:
        super().__init__(f"the comparison in {result.out} was interrupted")
        self.result = result


class MatchesFailed(RunError):
    """Some matches failed. `result` has the others."""

    def __init__(self, result: Comparison) -> None:
        first, total = result.failures[0], len(result.failures) + len(result.matches)
        super().__init__(
            f"{len(result.failures)} of {total} matches failed, and the rest are kept in {result.out}. "
            f"The first was {first.agent} with seed {first.seed}: {first.error}"
        )
        self.result = result


def compare_agents(
    game: Game, agents: Mapping[str, SeatSource], seeds: int, settings: RunSettings, out: Path | None
) -> Comparison:
    """`agents` are by the names to show. The seeds count up from that of `settings`."""
    jobs, measures = _checked_jobs(game, agents, seeds, settings)
    with closing(CompareFolder(out, game, settings)) as folder:
        done = {(match.agent, match.seed): match for job in jobs if (match := folder.find(job))}
        skipped, failures = len(done), []
        waiting = [job for job in jobs if (job.agent, job.settings.seed) not in done]
        log.info("Playing %d of %d matches, in %s.", len(waiting), len(jobs), folder.path)
        try:
            with _outcomes(game, waiting, settings) as outcomes:
                for job, outcome in outcomes:
                    key = job.agent, job.settings.seed
                    if isinstance(outcome, str):
                        failures.append(Failure(*key, outcome))
                    else:
                        done[key] = folder.add(job, outcome)
                    news = f"failed: {outcome}" if isinstance(outcome, str) else _news(done[key], measures)
                    log.info("[%d/%d] %s, seed %d: %s", len(done) + len(failures), len(jobs), *key, news)
            status = "failed" if failures else "finished"
        except KeyboardInterrupt:
            status = "interrupted"
        except RunError as error:
            error.add_note(f"The {len(done)} finished matches are kept in {folder.path}")
            raise
        own = {agent: [done[key] for key in sorted(done) if key[0] == agent] for agent in agents}
        rounding = rounding_error(game)
        result = Comparison(
            status=status,
            game=game.name,
            summaries=[
                summarize(agent, own[agent], measure, settings.until, rounding) for measure in measures for agent in own
            ],
            failures=failures,
            skipped=skipped,
            out=folder.path,
            matches=[match for matches in own.values() for match in matches],
        )
        folder.write_tables(result)
        from counterplay.coordinator.compare.plot import plot_gaps

        plot_gaps(folder.path / "gap", own, measures, rounding)
    if status != "finished":
        raise ComparisonInterrupted(result) if status == "interrupted" else MatchesFailed(result)
    return result


def _checked_jobs(
    game: Game, agents: Mapping[str, SeatSource], seeds: int, settings: RunSettings
) -> tuple[list[Job], list[str]]:
    """The jobs, seed by seed so that an early stop favours no agent, and the gaps that judge them."""
    if not agents:
        raise InputError("name at least one agent to compare")
    if not 1 <= seeds <= MAX_SEEDS:
        raise InputError(f"--seeds is {seeds:,}; it must lie between 1 and {MAX_SEEDS:,}")
    seeded = [
        RunSettings.checked(**settings.model_dump() | _BARE | {"seed": settings.seed + at}) for at in range(seeds)
    ]
    entrants = []
    for agent, source in agents.items():
        if isinstance(source, str) and source.strip().lower().partition(":")[0] in ("human", "remote"):
            raise InputError(f"{source} cannot be compared: the matches are played with nobody outside")
        sources = resolve(game, source)
        entrants.append((agent, digest(sources), sources))
        plan = Plan(game, sources, seeded[0])
    return [Job(*entrant, each) for each in seeded for entrant in entrants], gap_measures(plan.gap_name)


@contextmanager
def _outcomes(game: Game, jobs: Sequence[Job], settings: RunSettings) -> Iterator[Iterator[tuple[Job, Outcome]]]:
    if settings.in_process or not jobs:
        yield ((job, job.play(game)) for job in jobs)
        return
    with ray_session(settings.address):
        from counterplay.coordinator.compare.tasks import play_on_ray

        with closing(play_on_ray(game, jobs)) as outcomes:
            yield outcomes


def _news(match: Match, measures: Sequence[str]) -> str:
    last = match.lines[-1]
    gaps = [f"{measure} {gap:.4g}" for measure in measures if (gap := getattr(last, measure)) is not None]
    return f"{', '.join(gaps) or 'no gap'} after {last.episodes:,} episodes"
