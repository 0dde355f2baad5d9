"""A Ray actor for the server and one for each agent, which reaches the server over gRPC."""

import contextlib
import secrets
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import ray
from ray.exceptions import RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from counterplay.agent.client import Disconnected
from counterplay.coordinator.actor import Actor
from counterplay.coordinator.lineup import Entry
from counterplay.coordinator.placement import Node, live_nodes, place
from counterplay.coordinator.roles import AgentRole, Process, ServerRole, this_process
from counterplay.coordinator.stage import Fault, Stage
from counterplay.games.errors import InputError, RunError
from counterplay.games.model import Game
from counterplay.games.types import Arrays
from counterplay.server.gateway import Endpoint
from counterplay.server.links import Ending
from counterplay.server.match import ResidentLost, Stretch, Terms
from counterplay.server.service import Ticket

T = TypeVar("T")

ANSWER_SECONDS = 10.0
"""After a fault, an actor that takes longer than this to answer is given up."""
START_SECONDS = 300.0

# Ray's own restarts stay off: they would rerun a call on a blank learner and raise nothing.
_RemoteActor = ray.remote(num_cpus=0, max_restarts=0, max_task_retries=0)(Actor)


class RayStage(Stage):
    def __init__(
        self,
        game: Game,
        terms: Terms,
        entries: Sequence[Entry],
        endpoint: Endpoint | None,
        pins: Mapping[str, str],
    ) -> None:
        super().__init__(game, terms, entries, endpoint)
        self._pins = pins
        self._tokens = {entry.role: secrets.token_hex(16) for entry in entries}
        self._tickets |= {self._tokens[entry.role]: Ticket(entry.seating, resident=True) for entry in entries}
        self._actors: dict[str, Any] = {}
        self._nodes: dict[str, Node] = {}
        self._processes: dict[str, Process] = {}
        self._suspects: set[str] = set()

    def set_up(self, snapshots: dict[str, Arrays]) -> list[Process]:
        roles = ["server", *self._tokens]
        self._start([role for role in roles if role not in self._actors])
        self._gather({role: self._call(role, "restore", snapshots.get(role)) for role in roles})
        self._door = door = self.ask_server(ServerRole.door)
        assert door is not None
        invites = {entry.role: door.inner_invite(entry.seats[0], self._tokens[entry.role]) for entry in self.entries}
        self._gather({role: self._call(role, "connect", invite) for role, invite in invites.items()}, dialling=True)
        return [self._processes[role] for role in roles]

    def play(self, until: int, seconds: float) -> tuple[Stretch, float]:
        calls = {"server": self._call("server", "play", until, seconds)}
        (stretch, loading), *others = self._gather(calls | {role: self._call(role, "play") for role in self._tokens})
        # The agents load their kernels side by side, while the server waits.
        return stretch, loading + max(others, default=0.0)

    def ask_server(self, method: Callable[..., T], *arguments: Any) -> T:
        answers: list[T] = self._gather({"server": self._call("server", method.__name__, *arguments)})
        return answers[0]

    def ask_agents(self, method: Callable[..., T], *arguments: Any, only: Entry | None = None) -> list[T]:
        roles = [only.role] if only else self._tokens
        return self._gather({role: self._call(role, method.__name__, *arguments) for role in roles})

    def send_guests_home(self) -> None:
        if "server" in self._processes:
            self._call("server", "send_guests_home")

    def close(self) -> None:
        if "server" in self._processes:
            with contextlib.suppress(RayError):
                ray.get(self._call("server", "close", self.failed), timeout=ANSWER_SECONDS)
        for role in list(self._actors):
            self._discard(role)

    def _call(self, role: str, method: str, *arguments: Any) -> Any:
        return self._actors[role].call.remote(method, *arguments)

    def _start(self, roles: list[str]) -> None:
        nodes = live_nodes()
        self._nodes |= place(roles, nodes, self._pins, self._nodes, self._suspects)
        for role in roles:
            self._actors[role] = _RemoteActor.options(
                scheduling_strategy=NodeAffinitySchedulingStrategy(self._nodes[role].id, soft=False),
                max_concurrency=2 if role == "server" else 1,  # so that seats can be cleared during play
            ).remote()
        # Agents on other machines, now or after a fault, need more than loopback.
        endpoint = self._endpoint or Endpoint()
        if len(nodes) > 1:
            node = self._nodes["server"].address
            endpoint = endpoint._replace(host=node if endpoint.is_loopback else endpoint.host, node_address=node)
        held = {"server": (ServerRole, self._game, self._terms, self._tickets, endpoint)}
        held_by_agents = {entry.role: (AgentRole, entry) for entry in self.entries}
        try:
            self._gather(
                {role: self._actors[role].hold.remote(*(held | held_by_agents)[role]) for role in roles},
                START_SECONDS,
            )
            started = self._gather({role: self._actors[role].run.remote(this_process, role) for role in roles})
        except Fault:
            for role in self._actors.keys() & roles:
                self._discard(role)
            raise
        self._processes |= zip(roles, started, strict=True)

    def _discard(self, role: str) -> None:
        ray.kill(self._actors.pop(role))
        self._nodes.pop(role)
        self._processes.pop(role, None)

    def _gather(self, calls: dict[str, Any], timeout: float | None = None, dialling: bool = False) -> list[Any]:
        """The results of one call to each of some roles. If any fails, bring all to rest and raise the root cause."""
        pending = list(calls.values())
        try:
            while pending:
                ready, pending = ray.wait(pending, timeout=timeout)
                if not ready:
                    late = ", ".join(role for role, call in calls.items() if call in pending)
                    raise RunError(f"the cluster did not start {late} within {timeout:g} seconds")
                ray.get(ready)
        except RayError:
            raise self._diagnose(calls, dialling) from None
        results: list[Any] = ray.get(list(calls.values()))
        return results

    def _diagnose(self, calls: dict[str, Any], dialling: bool) -> Exception:
        """Discard the actors that are dead or out of reach, and name what went wrong first."""
        if "server" in self._processes:
            self._call("server", "clear_seats", Ending.STOPPED, "the run is recovering from a fault; join again")
        checks = {role: actor.run.remote(int) for role, actor in self._actors.items()}
        waited_for = [*calls.values(), *checks.values()]
        ready, _ = ray.wait(waited_for, num_returns=len(waited_for), timeout=ANSWER_SECONDS)
        raised, lost, cut = [], {}, []
        for role, call in [*calls.items(), *checks.items()]:
            where = f"{role} on {self._nodes[role].address}"
            if call not in ready:
                lost[role] = f"{where} stopped answering"
                self._suspects.add(self._nodes[role].id)
                continue
            try:
                ray.get(call)
            except RayTaskError as error:
                if not isinstance(error.cause, Disconnected | ResidentLost):
                    raised.append((role, error.cause))
                elif dialling:
                    lost[role] = f"{where} cannot reach the server ({error.cause})"
                    self._suspects.add(self._nodes[role].id)
                else:
                    cut.append(f"{role} lost its link ({error.cause})")
            except RayError:
                lost[role] = f"{where} died"
        for role in lost:
            self._discard(role)
        for role, cause in raised:
            # Our own errors are verdicts, which another try would only repeat.
            return cause if isinstance(cause, InputError | RunError) else Fault(f"{role} raised {cause}", True)
        return Fault("; ".join(lost.values() or cut[:1]) or "a call to an actor failed", is_exception=False)
