"""How commands print. Standard output carries the result alone."""

import dataclasses
import json
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import TYPE_CHECKING, Any

from counterplay.games.console import printable

if TYPE_CHECKING:
    from counterplay.solvers.evaluation import Gaps


@contextmanager
def working() -> Iterator[None]:
    """Send to standard error whatever a user's own code prints meanwhile."""
    with redirect_stdout(sys.stderr):
        yield


def print_json(result: object) -> None:
    """A dataclass is printed without the fields that its `repr` leaves out, such as whole policies."""
    print(json.dumps(result, default=_plain, allow_nan=False))


def print_rows(rows: Iterable[Sequence[object]]) -> None:
    """Print rows of text in aligned columns."""
    cells = [[printable(cell).replace("\n", "\\n").replace("\t", "\\t") for cell in row] for row in rows]
    widths = [
        max(len(row[at]) for row in cells if at < len(row) - 1 or at == 0)
        for at in range(max(map(len, cells), default=1) - 1)
    ]
    for row in cells:
        print("  ".join([*map(str.ljust, row[:-1], widths), row[-1]]).rstrip())


def number(value: float | None) -> str:
    return "unknown" if value is None else f"{value + 0.0:.6g}"


def numbers(values: Sequence[float | None]) -> str:
    return ", ".join(map(number, values))


def gap_rows(gaps: "Gaps") -> list[tuple[str, str]]:
    """The exact figures that could be had."""
    lists = [("Values", gaps.values), ("Gains by deviating", gaps.gains)]
    single = [
        ("Gap (NashConv)", gaps.nash_conv),
        ("Exploitability", gaps.exploitability),
        ("CCE gap", gaps.cce_gap),
        ("CE gap", gaps.ce_gap),
    ]
    return [(label, numbers(values)) for label, values in lists if values is not None] + [
        (label, number(value)) for label, value in single if value is not None
    ]


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value) if field.repr}
    return os.fspath(value) if isinstance(value, os.PathLike) else value.tolist()
