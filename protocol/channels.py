"""The gRPC settings of both ends."""

import grpc

from counterplay.protocol.invite import Invite

MAX_REQUEST_BYTES = 4 * 2**20
MAX_RESPONSE_BYTES = 256 * 2**20
MAX_WAITING_CALLS = 32
MAX_CONNECTIONS = 256
JOIN_SECONDS = 5.0
"""How long a caller may take to shake hands, and then to send its Join."""

# Without these a cut link goes unnoticed. Pings are answered by gRPC's core, however long a player thinks.
_KEEPALIVE = (
    ("grpc.keepalive_time_ms", 2_000),
    ("grpc.keepalive_timeout_ms", 6_000),
    ("grpc.http2.ping_timeout_ms", 6_000),
    ("grpc.keepalive_permit_without_calls", 1),
    ("grpc.http2.max_pings_without_data", 0),
)

# A fixed, wide window spares the pings that would probe for one, each of which wakes several threads.
_QUICK = (
    ("grpc.http2.bdp_probe", 0),
    ("grpc.http2.lookahead_bytes", MAX_REQUEST_BYTES),
    ("grpc.enable_retries", 0),
    ("grpc.enable_channelz", 0),
)

SERVER_OPTIONS = (
    *_KEEPALIVE,
    *_QUICK,
    ("grpc.http2.min_ping_interval_without_data_ms", 1_000),
    ("grpc.so_reuseport", 0),  # or two servers would silently share a port
    ("grpc.max_receive_message_length", MAX_REQUEST_BYTES),
    ("grpc.max_allowed_incoming_connections", MAX_CONNECTIONS),
    ("grpc.server_handshake_timeout_ms", int(JOIN_SECONDS * 1000)),
    ("grpc.max_connection_idle_ms", 10_000),
)

_CLIENT_OPTIONS = (
    *_KEEPALIVE,
    *_QUICK,
    ("grpc.enable_http_proxy", 0),
    ("grpc.max_receive_message_length", MAX_RESPONSE_BYTES),
    ("grpc.use_local_subchannel_pool", 1),  # so that a new channel inherits no old one's back-off
)


def open_channel(invite: Invite) -> grpc.Channel:
    if invite.certificate is None:
        return grpc.insecure_channel(invite.address, _CLIENT_OPTIONS)
    credentials = grpc.ssl_channel_credentials(invite.certificate.encode())
    renamed = [("grpc.ssl_target_name_override", invite.server_name)] if invite.server_name else []
    return grpc.secure_channel(invite.address, credentials, [*_CLIENT_OPTIONS, *renamed])
