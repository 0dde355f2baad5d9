"""Everything about a run that can be settled, or refused, before any process starts."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

from counterplay.coordinator.episodes import sample_size
from counterplay.coordinator.lineup import SeatSource, check_exploiters, derive_seed, make_lineup
from counterplay.coordinator.placement import check_pins, wait_for_nodes
from counterplay.coordinator.ray_session import ray_session
from counterplay.coordinator.referee import Referee, Regret
from counterplay.coordinator.settings import RunSettings
from counterplay.coordinator.stage import InProcessStage, Stage
from counterplay.games.errors import InputError
from counterplay.games.model import Game
from counterplay.server.gateway import Endpoint
from counterplay.server.match import Terms
from counterplay.server.tls import read_credentials


class Plan:
    def __init__(self, game: Game, sources: Sequence[SeatSource], settings: RunSettings) -> None:
        self.game = game
        self.settings = settings
        self.entries = make_lineup(game, sources, settings.seed)
        self.referee = Referee(game)
        self.open_seats = sorted(set(range(game.players)).difference(*(entry.seats for entry in self.entries)))
        # These agents never play. Making them lets each refuse the game, and tells what it offers.
        agents = [entry.build().agent for entry in self.entries]
        check_exploiters(game, self.entries, agents)
        check_pins(settings.place, ["server", *(entry.role for entry in self.entries)])
        self.without_snapshot = [
            entry.recipe.name for entry, agent in zip(self.entries, agents, strict=True) if agent.snapshot() is None
        ]
        regrets = [Regret(kind, entry.seats[0]) for entry in self.entries if (kind := entry.recipe.kind.regret)]
        self.regret = regrets[0] if regrets else None
        self.gap_name = "nash_conv"
        if self.referee.judges_joint_play:
            self.gap_name = "ce_gap" if {agent.equilibrium for agent in agents} == {"ce"} else "cce_gap"
        elif settings.until is not None and (self.open_seats or any(a.policy(a.seating.seat) is None for a in agents)):
            raise InputError("--until needs a gap, and there is none unless every seat's agent offers a policy")
        if self.open_seats and not settings.invites:
            raise InputError("a remote seat cannot be filled in a run without invites")
        if not settings.in_process and any(entry.recipe.name == "human" for entry in self.entries):
            raise InputError("a Ray actor has no terminal: use --agent remote and join as human, or counterplay play")
        assert game.horizon is not None
        self.terms = Terms(
            derive_seed(settings.seed, "server"),
            settings.episodes,
            sample_size(settings.keep_episodes, game.horizon),
            settings.move_deadline,
            self.referee.judges_joint_play,
        )
        self._endpoint = _endpoint(settings)

    @property
    def agent_names(self) -> list[str]:
        """For each seat."""
        names = {seat: entry.recipe.name for entry in self.entries for seat in entry.seats}
        return [names.get(seat, "remote") for seat in range(self.game.players)]

    @contextmanager
    def stage(self) -> Iterator[Stage]:
        settings, parts = self.settings, (self.game, self.terms, self.entries)
        if settings.in_process:
            with closing(InProcessStage(*parts, self._endpoint if settings.invites else None)) as stage:
                yield stage
            return
        with ray_session(settings.address, cpus=1 + len(self.entries)):
            from counterplay.coordinator.ray_stage import RayStage

            wait_for_nodes(settings.nodes)
            with closing(RayStage(*parts, self._endpoint, settings.place)) as ray_stage:
                yield ray_stage


def _endpoint(settings: RunSettings) -> Endpoint:
    try:
        parts = urlsplit(f"//{settings.listen or ''}")
        host, port = parts.hostname or Endpoint().host, parts.port or 0
    except ValueError as error:
        raise InputError(f"--listen {settings.listen}: write HOST, HOST:PORT or :PORT ({error})") from error
    certificate, key = settings.tls_certificate, settings.tls_key
    return Endpoint(
        host, port, settings.public_host, read_credentials(certificate, key) if certificate and key else None
    )
