"""Runs the gRPC server, with health checking and reflection, on a thread of its own."""

import asyncio
import ipaddress
import socket
import threading
from collections.abc import Mapping
from typing import NamedTuple

import grpc
import uvloop
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from counterplay.games.errors import InputError
from counterplay.protocol.channels import SERVER_OPTIONS
from counterplay.server.seats import Seats
from counterplay.server.service import SERVICE_NAME, GameService, Ticket
from counterplay.server.tls import Credentials, make_credentials

_EVERYWHERE = ("0.0.0.0", "::")


class Endpoint(NamedTuple):
    """Where a server listens."""

    host: str = "127.0.0.1"
    port: int = 0
    """0 takes any free port."""
    public_host: str | None = None
    """The name that clients dial, if it is not `host`."""
    credentials: Credentials | None = None
    node_address: str = "127.0.0.1"
    """Where the run's own agents find this machine."""

    @property
    def dialled_host(self) -> str:
        return self.public_host or (socket.gethostname() if self.host in _EVERYWHERE else self.host)

    @property
    def address(self) -> str:
        return _join(self.dialled_host, self.port)

    @property
    def inner_address(self) -> str:
        """For the run's own agents, who may have no route to the public one."""
        return _join(self.node_address if self.host in _EVERYWHERE else self.host, self.port)

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"


class Gateway:
    """Listens from the moment it is made. Off loopback it always uses TLS."""

    def __init__(self, seats: Seats, tickets: Mapping[str, Ticket], endpoint: Endpoint) -> None:
        if endpoint.credentials is None and not endpoint.is_loopback:
            endpoint = endpoint._replace(credentials=make_credentials(endpoint.dialled_host))
        self.endpoint = endpoint
        self._loop = uvloop.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="gateway", daemon=True)
        self._thread.start()
        try:
            self._server = asyncio.run_coroutine_threadsafe(
                self._start(GameService(seats, tickets)), self._loop
            ).result()
        except BaseException:
            self._stop_loop()
            raise

    def close(self, grace: float = 2.0) -> None:
        """Give open calls `grace` seconds to send what they still hold, and stop."""
        asyncio.run_coroutine_threadsafe(self._server.stop(grace), self._loop).result()
        self._stop_loop()

    def _stop_loop(self) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _start(self, service: GameService) -> grpc.aio.Server:
        server = grpc.aio.server(options=SERVER_OPTIONS)
        server.add_generic_rpc_handlers([service.handler()])
        checker = health.aio.HealthServicer()
        await checker.set(SERVICE_NAME, health_pb2.HealthCheckResponse.SERVING)
        health_pb2_grpc.add_HealthServicer_to_server(checker, server)
        reflection.enable_server_reflection([SERVICE_NAME, health.SERVICE_NAME, reflection.SERVICE_NAME], server)
        address, credentials = _join(self.endpoint.host, self.endpoint.port), self.endpoint.credentials
        try:
            if credentials is None:
                port = server.add_insecure_port(address)
            else:
                pair = (credentials.key.encode(), credentials.certificate.encode())
                port = server.add_secure_port(address, grpc.ssl_server_credentials([pair]))
        except RuntimeError as error:
            raise InputError(f"cannot listen on {address}: it is in use, or not an address of this machine") from error
        self.endpoint = self.endpoint._replace(port=port)
        await server.start()
        return server


def _join(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
