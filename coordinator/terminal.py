"""Seats the person at this terminal, for `--agent human`. They join as any outside player does."""

import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def person_at_terminal(invite: Path, on_leaving: Callable[[], None]) -> Iterator[None]:
    # A process of its own, because a thread that waits for a line of input cannot be stopped.
    command = [sys.executable, "-P", "-m", "counterplay", "join", str(invite), "--agent", "human"]
    with subprocess.Popen(command, stdout=sys.__stderr__) as person:

        def watch() -> None:
            person.wait()
            on_leaving()

        watcher = threading.Thread(target=watch)
        watcher.start()
        try:
            yield
        finally:
            watcher.join(timeout=1.0)  # time to show the last result
            person.terminate()
