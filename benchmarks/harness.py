"""What every benchmark shares. A topic is a module here with a `measure()` that yields `Row`s."""

import json
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

COMMAND = str(Path(sys.executable).with_name("counterplay"))


class Row(NamedTuple):
    what: str
    value: float
    at_least: float | None = None
    at_most: float | None = None
    detail: str = ""
    """The figures behind `value`, such as both sides of a ratio."""

    @property
    def met(self) -> bool:
        return (self.at_least is None or self.value >= self.at_least) and (
            self.at_most is None or self.value <= self.at_most
        )


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def side_by_side(*works: Callable[[], object], rounds: int = 3) -> list[float]:
    """The median seconds of each piece of work. They take turns, so that noise falls on all alike."""
    times = [[seconds(work) for work in works] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def call(command: Sequence[object]) -> str:
    """Run a program to its end, and return its standard output."""
    return subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True).stdout


def quiet_run(game: Any, agents: Any = "v-learning", **options: Any) -> Any:
    """A run whose folder is thrown away. It is in process unless `in_process=False`."""
    import counterplay

    with tempfile.TemporaryDirectory() as folder:
        return counterplay.run(game, agents, **{"in_process": True, "out": folder, "progress": False} | options)


class Live:
    """A `counterplay run` in another process, which is stopped with Ctrl-C if it outlasts the `with` block."""

    def __init__(self, *arguments: object) -> None:
        self._folder = tempfile.TemporaryDirectory()
        self.out = Path(self._folder.name)
        command = [COMMAND, "run", *map(str, arguments), "--out", str(self.out), "--json"]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)

    def __enter__(self) -> "Live":
        while not self.pids():
            time.sleep(0.01)
        return self

    def __exit__(self, *_: object) -> None:
        self.process.send_signal(signal.SIGINT)
        self.process.wait()
        self._folder.cleanup()

    def pids(self) -> dict[str, int]:
        if self.process.poll():
            raise RuntimeError(f"{self.process.args} failed")
        file = self.out / "run.json"
        return (
            {each["role"]: each["pid"] for each in json.loads(file.read_text())["processes"]} if file.exists() else {}
        )

    def result(self) -> dict[str, Any]:
        return json.loads(self.process.communicate()[0])
