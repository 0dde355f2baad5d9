"""The gRPC service: turns each call into a link, and seats it."""

import asyncio
import contextlib
import hmac
import queue
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

import grpc

from counterplay.games.types import Ints
from counterplay.protocol.channels import JOIN_SECONDS, MAX_WAITING_CALLS
from counterplay.protocol.encoding import Malformed
from counterplay.protocol.messages import Request, Seating, Tick, View
from counterplay.server.dialects import Dialect, Packed, Readable
from counterplay.server.links import Ending, Link
from counterplay.server.seats import Seats, SeatTaken
from counterplay.v1.game_pb2_grpc import GameServiceServicer

Context: TypeAlias = "grpc.aio.ServicerContext[Any, Any]"

_STATUS = {
    Ending.DONE: grpc.StatusCode.OK,
    Ending.ILLEGAL: grpc.StatusCode.INVALID_ARGUMENT,
    Ending.LATE: grpc.StatusCode.DEADLINE_EXCEEDED,
    Ending.STOPPED: grpc.StatusCode.UNAVAILABLE,
}


class Ticket(NamedTuple):
    """What a token opens."""

    seating: Seating
    resident: bool


class _Refusal(Exception):
    def __init__(self, code: grpc.StatusCode, reason: str) -> None:
        super().__init__(reason)
        self.code = code


class StreamLink(Link):
    """A player at the far end of a call. The match's thread sends and receives; the event loop runs `relay`."""

    def __init__(self, ticket: Ticket, request: Request, dialect: Dialect) -> None:
        super().__init__(ticket.seating.seats, request, ticket.resident)
        self._seating = ticket.seating
        self._dialect = dialect
        self._loop = asyncio.get_running_loop()
        self._task = asyncio.current_task()
        self._outbox: asyncio.Queue[tuple[Any, View | None] | None] = asyncio.Queue()
        self._inbox: queue.SimpleQueue[Ints | None] = queue.SimpleQueue()
        self._status = (grpc.StatusCode.OK, "")

    def send(self, tick: Tick) -> None:
        self._post(self._outbox.put_nowait, (self._dialect.say(tick, self._seating), tick.view))

    def receive(self, timeout: float | None) -> Ints | None:
        try:
            return self._inbox.get(timeout=timeout)
        except queue.Empty:
            raise TimeoutError from None

    def close(self, ending: Ending, reason: str = "") -> None:
        self._status = (_STATUS[ending], reason)
        if ending is Ending.DONE:
            self._post(self._outbox.put_nowait, None)
        elif self._task:
            self._post(self._task.cancel, _CLOSED)
        self._inbox.put(None)

    async def relay(self, context: Context) -> None:
        """Write each tick, and read one answer to each view, until either side ends the sitting."""
        try:
            await context.write(self._dialect.welcome(self._seating))
            while item := await self._outbox.get():
                message, view = item
                await context.write(message)
                if view:
                    if (answer := await context.read()) is grpc.aio.EOF:
                        return
                    self._inbox.put(self._dialect.hear(answer, view, self._seating))
        except asyncio.CancelledError as cancelled:
            if _CLOSED not in cancelled.args:
                raise
            raise _Refusal(*self._status) from None
        finally:
            self._task = None

    def hang_up(self) -> None:
        """Tell the match that no answer is coming."""
        self._inbox.put(None)

    def _post(self, callback: Any, argument: Any) -> None:
        with contextlib.suppress(RuntimeError):  # the loop has closed, and the call with it
            self._loop.call_soon_threadsafe(callback, argument)


_CLOSED = "closed by the match"


class GameService(GameServiceServicer):
    def __init__(self, seats: Seats, tickets: Mapping[str, Ticket]) -> None:
        self._seats = seats
        self._tickets = tickets
        self._waiting: dict[asyncio.Timeout, None] = {}

    async def Play(self, request_iterator: Any, context: Context) -> None:  # type: ignore[override]
        await self._sit(context, Readable())

    async def PlayPacked(self, request_iterator: Any, context: Context) -> None:  # type: ignore[override]
        await self._sit(context, Packed())

    async def _sit(self, context: Context, dialect: Dialect) -> None:
        link = None
        try:
            token, request = dialect.join(await self._first_message(context))
            link = StreamLink(self._ticket(token), request, dialect)
            self._seats.sit(link)
            await link.relay(context)
            return
        except _Refusal as refusal:
            code, reason = refusal.code, str(refusal)
        except Malformed as error:
            code, reason = grpc.StatusCode.INVALID_ARGUMENT, str(error)
        except SeatTaken as error:
            code, reason = grpc.StatusCode.ALREADY_EXISTS, str(error)
        finally:
            if link:
                self._seats.vacate(link)
                link.hang_up()
        context.set_code(code)
        context.set_details(reason)

    async def _first_message(self, context: Context) -> Any:
        """Wait for the Join. When too many calls wait, the oldest is refused, so silent ones cannot lock others out."""
        if len(self._waiting) >= MAX_WAITING_CALLS:
            oldest = next(iter(self._waiting))
            del self._waiting[oldest]
            if not oldest.expired():
                oldest.reschedule(0)
        try:
            async with asyncio.timeout(JOIN_SECONDS) as patience:
                self._waiting[patience] = None
                first = await context.read()
        except TimeoutError:
            if patience in self._waiting:
                raise _Refusal(grpc.StatusCode.DEADLINE_EXCEEDED, f"join: none came in {JOIN_SECONDS:g} s") from None
            raise _Refusal(grpc.StatusCode.RESOURCE_EXHAUSTED, "too many calls are waiting to join") from None
        finally:
            self._waiting.pop(patience, None)
        if first is grpc.aio.EOF or not first.HasField("join"):
            raise Malformed("join: the first request of a call must be a join")
        return first

    def _ticket(self, token: str) -> Ticket:
        # Every token is compared, in constant time, so that the time taken tells nothing.
        opened = [
            ticket for known, ticket in self._tickets.items() if hmac.compare_digest(known.encode(), token.encode())
        ]
        if not opened:
            raise _Refusal(grpc.StatusCode.UNAUTHENTICATED, "join.token opens no seat")
        return opened[0]
