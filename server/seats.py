"""Who sits where. A guest takes a seat from its resident, who gets it back when the guest leaves."""

import threading

from counterplay.server.links import Ending, Link


class SeatTaken(Exception):
    """Another guest holds the seat."""


class Seats:
    """Safe to use from any thread."""

    def __init__(self, players: int) -> None:
        self._residents: list[Link | None] = [None] * players
        self._guests: list[Link | None] = [None] * players
        self._changed = threading.Condition()

    def sit(self, link: Link) -> None:
        with self._changed:
            row = self._residents if link.resident else self._guests
            for seat in link.seats:
                if row[seat] is not None and not link.resident:
                    raise SeatTaken(f"another client holds seat {seat}")
                row[seat] = link
            self._changed.notify_all()

    def vacate(self, link: Link) -> None:
        with self._changed:
            for row in (self._residents, self._guests):
                row[:] = [None if each is link else each for each in row]

    def dismiss(self, link: Link, ending: Ending, reason: str = "") -> None:
        self.vacate(link)
        link.close(ending, reason)

    def holders(self, patience: float) -> list[Link] | None:
        """Who plays each seat now, or None if one is still empty after `patience` seconds."""
        with self._changed:
            return self._changed.wait_for(self._holders, min(patience, threading.TIMEOUT_MAX))

    def everyone(self) -> list[Link]:
        with self._changed:
            return list(dict.fromkeys(link for link in self._residents + self._guests if link))

    def _holders(self) -> list[Link] | None:
        holders = [guest or resident for guest, resident in zip(self._guests, self._residents, strict=True)]
        return None if None in holders else [link for link in holders if link]
