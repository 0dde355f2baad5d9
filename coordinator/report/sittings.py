"""Who sat when, cut down to what a page can show."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from counterplay.server.tally import Sitting

MAX_ROWS = 40
TIMELINE_SLOTS = 200


class Span(NamedTuple):
    """A stretch in which an outside player held a seat, in percent of the run."""

    start: float
    width: float


def timeline(sittings: Sequence[Sitting], seat: int, episodes: int) -> list[Span]:
    """The shortest sitting fills a slot, so that it can be seen, and those that touch are joined."""
    spans: list[list[int]] = []
    for each in sittings:
        if each.seat == seat and each.outside and each.episodes:
            first = each.first_episode * TIMELINE_SLOTS // episodes
            last = -(-(each.first_episode + each.episodes) * TIMELINE_SLOTS // episodes)
            if spans and first <= spans[-1][1]:
                spans[-1][1] = last
            else:
                spans.append([first, last])
    return [Span(100 * first / TIMELINE_SLOTS, 100 * (last - first) / TIMELINE_SLOTS) for first, last in spans]


def totals_by_player(sittings: Sequence[Sitting]) -> list[Sitting]:
    """Each player's sittings in one seat, added up, with those who played or voided most first."""
    totals: dict[tuple[int, str, bool], Sitting] = {}
    for each in sittings:
        nothing = replace(each, episodes=0, total_return=0.0, voided=0)
        total = totals.setdefault((each.seat, each.name, each.outside), nothing)
        total.episodes += each.episodes
        total.total_return += each.total_return
        total.voided += each.voided
    return sorted(totals.values(), key=lambda total: -total.episodes - total.voided)
