"""Helpers that many tests share."""

import json
import sys
from pathlib import Path
from typing import NamedTuple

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
