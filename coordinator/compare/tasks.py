"""Plays a comparison's matches as Ray tasks. A worker imports this module first, so it stays light."""

import time
from collections.abc import Generator, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import ray
from ray.exceptions import RayError

from counterplay.coordinator.actor import Actor
from counterplay.coordinator.placement import live_nodes, place
from counterplay.games.errors import RunError

if TYPE_CHECKING:
    from counterplay.coordinator.compare.match import Job, Outcome
    from counterplay.games.model import Game

POLL_SECONDS = 1.0
START_SECONDS = 120.0
"""How long the cluster may go with matches waiting and none being played."""


def play_on_ray(game: "Game", jobs: Sequence["Job"]) -> Generator[tuple["Job", "Outcome"], None, None]:
    """Each job with its outcome, as they end. Closing the generator stops the rest."""
    # A match is a function of its seed, so one whose machine is lost can simply be played again.
    task = ray.remote(num_cpus=1, max_retries=1)(_play)
    shared = ray.put(game)
    pending = {task.remote([shared, ray.put(job)]): job for job in jobs}
    playing: set[Any] = set()
    last_busy = time.monotonic()
    try:
        while pending:
            place(["a match"], live_nodes(), {}, {})
            ready, _ = ray.wait(list(pending), timeout=POLL_SECONDS)
            if ready or playing:
                last_busy = time.monotonic()
            elif time.monotonic() - last_busy > START_SECONDS:
                raise RunError(
                    f"the cluster started no match in {START_SECONDS:g} seconds; each needs one CPU, and "
                    f"{ray.available_resources().get('CPU', 0):g} of its {ray.cluster_resources()['CPU']:g} are free"
                )
            for stream in ready:
                if (outcome := _next_word(stream)) is None:
                    playing.add(stream)
                else:
                    playing.discard(stream)
                    yield pending.pop(stream), outcome
    finally:
        for stream in reversed(pending):
            ray.cancel(stream, force=True)


def _next_word(stream: Any) -> "Outcome | None":
    try:
        word: Outcome | None = ray.get(next(stream))
    except RayError as error:
        return f"Ray could not finish it: {type(error).__name__}: {str(error).strip().splitlines()[-1]}"
    return word


def _play(references: list[Any]) -> Iterator["Outcome | None"]:
    """Yields None on starting, and then the outcome."""
    yield None
    Actor()  # goes back to the user's home folder, before the game brings in Numba and the user's code
    game, job = ray.get(references)
    yield job.play(game)
