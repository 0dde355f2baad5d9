"""What `report.html` adds to a run."""

import statistics
import sys
from collections.abc import Iterator

from harness import Row, call

# A new process each time, so that the report's imports count. The first run loads all else.
SCRIPT = """
import tempfile, time, counterplay

def cpu_seconds(report):
    started = time.process_time()
    with tempfile.TemporaryDirectory() as out:
        counterplay.run("soccer", episodes=1e4, seed=0, in_process=True, progress=False, out=out, report=report)
    return time.process_time() - started

_, without, with_report = map(cpu_seconds, (False, False, True))
print(with_report - without)
"""


def measure() -> Iterator[Row]:
    added = statistics.median(float(call([sys.executable, "-c", SCRIPT])) for _ in range(3))
    yield Row("CPU seconds that the report adds to a run on soccer, imports included", added, at_most=0.3)
