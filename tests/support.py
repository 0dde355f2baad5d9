"""Helpers that many tests share."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

import counterplay

ROOT = Path(__file__).resolve().parent.parent
COMMAND = str(Path(sys.executable).with_name("counterplay"))


class Finished(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    def refused(self, *words):
        """Asserts that this was bad input, and that the message has all of `words`."""
        assert self.status == 2, self
        assert "Traceback" not in self.err
        for word in words:
            assert word in self.err


def quick_run(game, agents="v-learning", **options):
    """A seeded, quiet run in this process."""
    return counterplay.run(game, agents, **{"in_process": True, "seed": 0, "progress": False} | options)


def wait_until(condition, seconds=120):
    """Polls until `condition` gives something true, and returns that."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.01)
    return found


def needs(program):
    """Skips a test without `program`, except in CI, which must have it."""
    missing = not shutil.which(program) and not os.environ.get("CI")
    return pytest.mark.skipif(missing, reason=f"{program} is not installed")


def lines_of(folder):
    """A run's metrics, less the times."""
    lines = [json.loads(line) for line in Path(folder, "metrics.jsonl").read_text().splitlines()]
    return [{key: value for key, value in line.items() if key != "play_seconds"} for line in lines]


def assert_same_run(folder, other):
    """Policies, metrics and stored episodes agree bit for bit."""
    names = sorted(path.name for path in Path(folder).glob("*policy*.npz"))
    assert names and names == sorted(path.name for path in Path(other).glob("*policy*.npz"))
    for name in names:
        with np.load(Path(folder, name)) as one, np.load(Path(other, name)) as two:
            assert all(one[key].tobytes() == two[key].tobytes() for key in ("state", "step", "probabilities"))
    assert lines_of(folder) == lines_of(other)
    one, two = (pd.read_parquet(Path(each, "episodes")).astype(object) for each in (folder, other))
    assert len(one) and one.equals(two)


class LiveCommand:
    """A command in a process of its own, which writes the folder `out`."""

    def __init__(self, *arguments, out="live", **options):
        self.out = Path(out).resolve()
        self._stderr = Path(f"{self.out}.stderr")
        with self._stderr.open("a") as stderr:
            self.process = subprocess.Popen(
                [COMMAND, *map(str, arguments), "--json"], stdout=subprocess.PIPE, stderr=stderr, text=True, **options
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    @property
    def record(self):
        assert self.process.poll() is None, self._stderr.read_text()
        file = self.out / "run.json"
        return json.loads(file.read_text()) if file.exists() else {"processes": []}

    def pids(self):
        """By role, once this command has started everything."""
        found = {each["role"]: each["pid"] for each in self.record["processes"]}
        return found if found.get("coordinator") == self.process.pid else {}

    def invite(self, seat):
        wait_until(self.pids)
        return self.out / f"invite-{seat}.json"

    def finish(self):
        out, _ = self.process.communicate(timeout=200)
        return Finished(self.process.returncode, out, self._stderr.read_text())
