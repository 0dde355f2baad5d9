"""The link to a player at the far end of a gRPC stream."""

import asyncio
import contextlib
import queue
from collections.abc import Callable
from typing import Any, TypeAlias

import grpc

from counterplay.games.types import Ints
from counterplay.protocol.messages import Request, Seating, Tick
from counterplay.server.dialects import Dialect
from counterplay.server.links import Ending, Link

Context: TypeAlias = "grpc.aio.ServicerContext[Any, Any]"

FAREWELL_SECONDS = 1.0
"""How long the last ticks of a finished sitting may take to go out."""

_STATUS = {
    Ending.DONE: grpc.StatusCode.OK,
    Ending.ILLEGAL: grpc.StatusCode.INVALID_ARGUMENT,
    Ending.LATE: grpc.StatusCode.DEADLINE_EXCEEDED,
    Ending.STOPPED: grpc.StatusCode.UNAVAILABLE,
}


class StreamLink(Link):
    """The match's thread sends and receives, while the event loop runs `relay`."""

    def __init__(self, seating: Seating, resident: bool, request: Request, dialect: Dialect) -> None:
        super().__init__(seating.seats, request, resident)
        self._seating = seating
        self._dialect = dialect
        self._loop = asyncio.get_running_loop()
        self._outbox: asyncio.Queue[Tick | None] = asyncio.Queue()
        self._inbox: queue.SimpleQueue[Ints | None] = queue.SimpleQueue()
        self._status = (grpc.StatusCode.OK, "")
        self._cutoff: asyncio.Timeout | None = None

    def send(self, tick: Tick) -> None:
        self._post(self._outbox.put_nowait, tick)

    def receive(self, timeout: float | None) -> Ints | None:
        try:
            return self._inbox.get(timeout=timeout)
        except queue.Empty:
            raise TimeoutError from None

    def close(self, ending: Ending, reason: str = "") -> None:
        if self.ending is None:
            self.ending, self._status = ending, (_STATUS[ending], reason)
            self._post(self._end, FAREWELL_SECONDS if ending is Ending.DONE else 0.0)
        self._inbox.put(None)

    async def relay(self, context: Context) -> tuple[grpc.StatusCode, str]:
        """Write each tick, and read one answer to each view, until either side ends the sitting."""
        try:
            async with asyncio.timeout(None) as self._cutoff:
                await context.write(self._dialect.welcome(self._seating))
                while tick := await self._outbox.get():
                    await context.write(self._dialect.say(tick, self._seating))
                    if tick.view:
                        if (answer := await context.read()) is grpc.aio.EOF:
                            break
                        self._inbox.put(self._dialect.hear(answer, tick.view, self._seating))
        except TimeoutError:
            pass
        finally:
            self._cutoff = None
            self._inbox.put(None)
        return self._status

    def _end(self, seconds: float) -> None:
        self._outbox.put_nowait(None)
        if self._cutoff and not self._cutoff.expired():
            self._cutoff.reschedule(self._loop.time() + seconds)

    def _post(self, callback: Callable[[Any], None], argument: object) -> None:
        with contextlib.suppress(RuntimeError):  # the loop has closed, and the call with it
            self._loop.call_soon_threadsafe(callback, argument)
