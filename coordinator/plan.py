"""Everything about a run that can be settled, or refused, before any process starts."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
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
from counterplay.games.policy import Policy
from counterplay.server.gateway import Endpoint
from counterplay.server.match import Terms
from counterplay.server.tls import read_credentials


class Plan:
    def __init__(self, game: Game, sources: Sequence[SeatSource], settings: RunSettings) -> None:
        self.game = game
        self.settings = settings
        people = [seat for seat in range(game.players) if sources and _is_human(sources[seat % len(sources)])]
        if len(people) > 1:
            raise InputError("one terminal seats one human; give the others --agent remote, and let them join")
        self.human_seat = people[0] if people else None
        self.entries = make_lineup(game, ["remote" if _is_human(each) else each for each in sources], settings.seed)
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
        if settings.until is not None and any(entry.exploits for entry in self.entries):
            raise InputError("--until cannot go with best-response, whose own gap never falls; read the regret instead")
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
        return [names.get(seat, "human" if seat == self.human_seat else "remote") for seat in range(self.game.players)]

    def by_seat(self, offers: Iterable[Mapping[int, Policy | None]]) -> list[Policy | None]:
        """Each seat's policy, from what every agent offers for its own seats."""
        offered = {seat: policy for offer in offers for seat, policy in offer.items()}
        return [offered.get(seat) for seat in range(self.game.players)]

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


def _is_human(source: SeatSource) -> bool:
    return isinstance(source, str) and source.strip().lower() == "human"


def _endpoint(settings: RunSettings) -> Endpoint:
    try:
        parts = urlsplit(f"//{settings.listen or ''}")
        host, port = parts.hostname or Endpoint().host, parts.port or 0
    except ValueError as error:
        raise InputError(f"--listen {settings.listen}: write HOST, HOST:PORT or :PORT ({error})") from error
    certificate, key = settings.tls_certificate, settings.tls_key
    credentials = read_credentials(certificate, key) if certificate and key else None
    endpoint = Endpoint(host, port, settings.public_host, credentials)
    is_unreachable = endpoint.is_loopback and not Endpoint(endpoint.dialled_host).is_loopback
    if is_unreachable and not (credentials or settings.address):
        raise InputError("--public-host needs a server that others can reach: add --listen 0.0.0.0")
    return endpoint
