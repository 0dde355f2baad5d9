"""The progress bar of a run."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

from counterplay.games.console import error_console

Show: TypeAlias = Callable[[int, str], None]
"""Takes the episodes played and a few words on how it is going."""

LOG_SECONDS = 5.0


@contextmanager
def progress_bar(total: int, enabled: bool) -> Iterator[Show]:
    """A live bar on a terminal or in a notebook; elsewhere, a line every few seconds."""
    if not enabled:
        yield lambda episodes, status: None
        return
    console = error_console()
    if not (console.is_terminal or console.is_jupyter):
        yield _logger(total)
        return
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    count = TextColumn("{task.completed:,.0f} of {task.total:,.0f} episodes")
    columns = (BarColumn(20), count, TimeElapsedColumn(), TextColumn("{task.description}", markup=False))
    with Progress(*columns, console=console, refresh_per_second=4) as bar:
        task = bar.add_task("starting", total=total)
        yield lambda episodes, status: bar.update(task, completed=episodes, description=status)


def _logger(total: int) -> Show:
    last_time, last_line = 0.0, ""

    def show(episodes: int, status: str) -> None:
        nonlocal last_time, last_line
        line = f"{episodes:,} of {total:,} episodes: {status}"
        if line != last_line and (time.monotonic() - last_time >= LOG_SECONDS or episodes == total):
            last_time, last_line = time.monotonic(), line
            error_console().print(line)

    return show
