"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Game = Annotated[
    str,
    Argument(
        metavar="GAME",
        help="A catalog game (soccer, soccer:horizon=20), a file, rules.py:MyGame or openspiel:NAME.",
    ),
]
Horizon = Annotated[str | None, Option(metavar="N", help="Set or override the game's horizon; inf removes it.")]
Discount = Annotated[float | None, Option(help="Set or override the game's discount.")]
MaxSize = Annotated[
    str | None, Option(metavar="N", help="Raise the limit on the game's outcomes and (step, state) pairs.")
]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Out = Annotated[Path | None, Option(metavar="DIR", help="The folder to write. It must not hold a run already.")]

Episodes = Annotated[str | None, Option(metavar="N", help="Episodes to play: 1e6 unless given, or 1e8 with --until.")]
Until = Annotated[float | None, Option(metavar="GAP", help="Stop once the gap is at most this.")]
Seed = Annotated[str | None, Option(metavar="N", help="Repeat a run exactly. Unless given, a new one is drawn.")]
InProcess = Annotated[bool, Option("--in-process", help="Use plain calls in this process, not Ray and gRPC.")]
Address = Annotated[
    str | None, Option(metavar="RAY_ADDRESS", help="Run on this Ray cluster; auto on one of its nodes.")
]
KeepEpisodes = Annotated[
    str | None, Option(metavar="N|all", help="Store all episodes, or an even sample of at most N (10,000).")
]
Nodes = Annotated[int | None, Option(metavar="N", help="Wait until the cluster has this many nodes.")]
Place = Annotated[
    list[str] | None,
    Option(metavar="ROLE:LABEL=VALUE", help="Pin server, agent-0, … to nodes with this Ray label."),
]
CheckpointSeconds = Annotated[float | None, Option(metavar="SECONDS", help="The time between checkpoints (20).")]

Listen = Annotated[
    str | None, Option(metavar="HOST[:PORT]", help="Where the game server listens. Off loopback it uses TLS.")
]
PublicHost = Annotated[
    str | None, Option(metavar="HOST", help="The name or address that invites tell clients to dial.")
]
TlsCertificate = Annotated[
    Path | None, Option(metavar="FILE", resolve_path=True, help="Your own certificate chain, in PEM.")
]
TlsKey = Annotated[Path | None, Option(metavar="FILE", resolve_path=True, help="Its private key, in PEM.")]
MoveDeadline = Annotated[
    float | None, Option(metavar="SECONDS", help="Unseat an outside client that takes longer to move.")
]
Forfeit = Annotated[bool, Option("--forfeit", help="Score the episodes that a client voids as its worst return.")]
