"""Throughput between test hosts, with TLS. It needs root, sshd, vde-switch and vde-wirefilter."""

import json
import os
import shutil
import statistics
import sys
from collections.abc import Iterator
from pathlib import Path

from harness import Row, quiet_run

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from hosts import Hosts, booted_hosts

DELAY_MILLISECONDS = 1


def measure() -> Iterator[Row]:
    if os.geteuid() or not all(
        shutil.which(each, path=f"{os.environ['PATH']}:/usr/sbin") for each in ("sshd", "wirefilter")
    ):
        print("Skipped: this needs root, sshd and wirefilter.", file=sys.stderr)
        return
    with booted_hosts() as hosts:
        hosts.run("launcher", "ray up -y --no-config-cache deploy/ssh.yaml")
        _on_hosts(hosts, 1e4)  # compiles
        pairs = [(_on_hosts(hosts, 1e7), _on_loopback()) for _ in range(3)]
        spread, local = (statistics.median(column) for column in zip(*pairs, strict=True))
        yield Row(
            "Soccer on three hosts ÷ loopback, steps a second",
            spread / local,
            0.7,
            detail=f"{spread:,.0f} and {local:,.0f}",
        )
        hosts.delay("head", DELAY_MILLISECONDS)
        delayed = _on_hosts(hosts, 1e7)
        yield Row(
            f"The same with {2 * DELAY_MILLISECONDS} ms added to each round trip",
            delayed / local,
            detail=f"{delayed:,.0f}",
        )


def _on_hosts(hosts: Hosts, episodes: float) -> float:
    result = json.loads(
        hosts.run("head", f"counterplay run soccer --address auto --nodes 3 --episodes {episodes} --json")
    )
    return result["steps"] / result["play_seconds"]


def _on_loopback() -> float:
    result = quiet_run("soccer", episodes=1e7, in_process=False)
    return result.steps / result.play_seconds
