"""Runs the benchmarks, each topic in a process of its own, and prints a Markdown table for each.

Usage: python benchmarks/run.py [TOPIC]...
"""

import importlib
import subprocess
import sys
from pathlib import Path

from harness import Row


def topics() -> list[str]:
    return sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))


def print_row(row: Row) -> None:
    limits = [f"{sign} {limit:,g}" for sign, limit in (("≥", row.at_least), ("≤", row.at_most)) if limit is not None]
    value = f"{row.value:,.0f}" if abs(row.value) >= 100 else f"{row.value:.3g}"
    print(f"| {row.what} | {value} | {', '.join(limits)}{'' if row.met else ' (missed)'} | {row.detail} |", flush=True)


def main(chosen: list[str]) -> int:
    if len(chosen) != 1:
        return max(subprocess.call([sys.executable, __file__, topic]) for topic in chosen or topics())
    print(f"\n## {chosen[0]}\n\n| What | Measured | Target | Detail |\n|---|---|---|---|", flush=True)
    for row in importlib.import_module(f"bench_{chosen[0]}").measure():
        print_row(row)
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
