"""The gRPC service: checks each caller's token, and seats it."""

import asyncio
import hmac
import logging
from collections.abc import Mapping
from typing import Any, NamedTuple

import grpc

from counterplay.protocol.channels import JOIN_SECONDS, MAX_WAITING_CALLS
from counterplay.protocol.encoding import Malformed, encode_seating
from counterplay.protocol.messages import Seating
from counterplay.server.dialects import Dialect, Packed, Readable
from counterplay.server.seats import Seats, SeatTaken
from counterplay.server.stream_link import Context, StreamLink
from counterplay.v1 import game_pb2 as pb

SERVICE_NAME = pb.DESCRIPTOR.services_by_name["GameService"].full_name
MAX_REASON_LENGTH = 800
"""A status travels in a header of at most 8 KiB, where one character may take nine bytes."""


class Ticket(NamedTuple):
    """What a token opens."""

    seating: Seating
    resident: bool


class _Refusal(Exception):
    def __init__(self, code: grpc.StatusCode, reason: str) -> None:
        super().__init__(reason)
        self.code = code


class GameService:
    def __init__(self, seats: Seats, tickets: Mapping[str, Ticket]) -> None:
        self._seats = seats
        self._tickets = tickets
        self._waiting: dict[asyncio.Timeout, None] = {}

    def handler(self) -> grpc.GenericRpcHandler:
        """Requests stay bytes until the methods here parse them, so that a garbled one gets a proper status."""
        stream, unary = grpc.stream_stream_rpc_method_handler, grpc.unary_unary_rpc_method_handler
        methods: dict[str, grpc.RpcMethodHandler[Any, Any]] = {
            "Describe": unary(self._describe, pb.DescribeRequest.FromString, pb.DescribeResponse.SerializeToString),
            "Play": stream(self._play, None, pb.PlayResponse.SerializeToString),
            "PlayPacked": stream(self._play_packed, None, pb.PlayPackedResponse.SerializeToString),
        }
        return grpc.method_handlers_generic_handler(SERVICE_NAME, methods)

    async def _describe(self, request: pb.DescribeRequest, context: Context) -> pb.DescribeResponse:
        try:
            return pb.DescribeResponse(seating=encode_seating(self._ticket(request.token).seating))
        except _Refusal as refusal:
            await context.abort(refusal.code, str(refusal))

    async def _play(self, requests: object, context: Context) -> None:
        await self._sit(context, Readable())

    async def _play_packed(self, requests: object, context: Context) -> None:
        await self._sit(context, Packed())

    async def _sit(self, context: Context, dialect: Dialect) -> None:
        try:
            token, request = dialect.join(await self._first_message(context))
            link = StreamLink(*self._ticket(token), request, dialect)
            self._seats.sit(link)
            _announce(link, "takes")
            try:
                code, reason = await link.relay(context)
            finally:
                self._seats.vacate(link)
                _announce(link, "leaves")
        except _Refusal as refusal:
            code, reason = refusal.code, str(refusal)
        except Malformed as error:
            code, reason = grpc.StatusCode.INVALID_ARGUMENT, str(error)
        except SeatTaken as error:
            code, reason = grpc.StatusCode.ALREADY_EXISTS, str(error)
        context.set_code(code)
        context.set_details(reason[:MAX_REASON_LENGTH])

    async def _first_message(self, context: Context) -> bytes:
        """Wait for the Join. When too many calls wait the oldest is refused, so silent ones cannot lock others out."""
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
        return first if isinstance(first, bytes) else b""

    def _ticket(self, token: str) -> Ticket:
        # Every token is compared, in constant time, so that the time taken tells nothing.
        opened = [
            ticket for known, ticket in self._tickets.items() if hmac.compare_digest(known.encode(), token.encode())
        ]
        if not opened:
            raise _Refusal(grpc.StatusCode.UNAUTHENTICATED, "the token opens no seat")
        return opened[0]


def _announce(link: StreamLink, verb: str) -> None:
    if not link.resident:
        logging.getLogger(__name__).info("%s %s seat %d.", link.request.name, verb, link.seats[0])
