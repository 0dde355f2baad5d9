"""The score: what has been played, and who sat where."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from counterplay.server.links import Link


@dataclass
class Sitting:
    """An unbroken stretch of episodes with one player in one seat."""

    seat: int
    name: str
    outside: bool
    first_episode: int
    episodes: int = 0
    total_return: float = 0.0
    voided: int = 0
    """Episodes thrown away because this player left, ran out of time or broke the rules."""


@dataclass
class Tally:
    episodes: int = 0
    steps: int = 0
    sittings: list[Sitting] = field(default_factory=list)

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> "Tally":
        """The reverse of `dataclasses.asdict`."""
        return cls(fields["episodes"], fields["steps"], [Sitting(**each) for each in fields["sittings"]])

    def total_return(self, seat: int) -> float:
        return sum(each.total_return for each in self.sittings if each.seat == seat)

    def sitting(self, seat: int, link: Link) -> Sitting:
        """The seat's current sitting, which is a new one if its player has changed."""
        last = next((each for each in reversed(self.sittings) if each.seat == seat), None)
        if last is None or (last.name, last.outside) != (link.request.name, not link.resident):
            last = Sitting(seat, link.request.name, not link.resident, self.episodes)
            self.sittings.append(last)
        return last

    def count(self, sittings: Sequence[Sitting], episodes: int, steps: int, returns: Sequence[float]) -> None:
        for sitting, total in zip(sittings, returns, strict=True):
            sitting.episodes += episodes
            sitting.total_return += total
        self.episodes += episodes
        self.steps += steps
