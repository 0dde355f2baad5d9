"""Chooses a node for each role: separate machines while there are enough, and the labels that were asked for."""

import logging
import time
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from counterplay.games.errors import InputError, RunError, unknown

JOIN_SECONDS = 600.0


class Node(NamedTuple):
    id: str
    address: str
    labels: Mapping[str, str]
    cpus: float


def live_nodes() -> list[Node]:
    import ray

    return [
        Node(
            node["NodeID"],
            node["NodeManagerAddress"],
            node.get("Labels", {}),
            node["Resources"].get("CPU", 0),
        )
        for node in ray.nodes()
        if node["Alive"]
    ]


def wait_for_nodes(count: int) -> None:
    """Workers join some time after `ray up` returns."""
    deadline, seen = time.monotonic() + JOIN_SECONDS, 0
    while len(nodes := live_nodes()) < count:
        if time.monotonic() > deadline:
            raise RunError(
                f"the cluster cannot fit the run: it needs {count} nodes, and after {JOIN_SECONDS:g} seconds "
                f"the live ones are {'; '.join(map(_describe, nodes))}"
            )
        if len(nodes) != seen:
            seen = len(nodes)
            logging.getLogger(__name__).info("Waiting for nodes: %d of %d are up.", seen, count)
        time.sleep(0.5)


def check_pins(pins: Mapping[str, str], roles: Collection[str]) -> None:
    for role, label in pins.items():
        if role not in roles:
            raise InputError(f"--place: {unknown('role', role, roles)}")
        if "=" not in label:
            raise InputError(f"--place: write {role}:LABEL=VALUE, not {role}:{label}")


def place(
    roles: Sequence[str],
    nodes: Sequence[Node],
    pins: Mapping[str, str],
    placed: Mapping[str, Node],
    suspects: Collection[str] = (),
) -> dict[str, Node]:
    """Nodes for `roles`, given those already `placed`. A node whose id is among `suspects` is the last resort."""
    load = Counter(node.id for node in placed.values())
    candidates = {role: _candidates(role, nodes, pins.get(role)) for role in roles}
    chosen = {}
    for role in sorted(roles, key=lambda role: len(candidates[role])):
        node = min(candidates[role], key=lambda node: (node.id in suspects, load[node.id], node.address))
        load[node.id] += 1
        chosen[role] = node
    return chosen


def _candidates(role: str, nodes: Sequence[Node], pin: str | None) -> list[Node]:
    label, _, value = (pin or "").partition("=")
    fitting = [node for node in nodes if node.cpus > 0 and (not pin or node.labels.get(label) == value)]
    if not fitting:
        needs = f"a CPU and the label {pin}" if pin else "a CPU"
        raise RunError(
            f"the cluster cannot fit the run: {role} needs a node with {needs}, "
            f"and the live nodes are {'; '.join(map(_describe, nodes))}"
        )
    return fitting


def _describe(node: Node) -> str:
    labels = [f"{label}={value}" for label, value in node.labels.items() if not label.startswith("ray.io/")]
    return f"{node.address} ({', '.join([f'{node.cpus:g} CPUs', *labels])})"
