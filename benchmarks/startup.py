"""How soon the command line answers."""

import statistics
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Figure, timed_ms


def figures() -> Iterator[Figure]:
    command = [Path(sys.executable).with_name("flywill"), "--help"]
    times_ms = [timed_ms(subprocess.check_output, command) for _ in range(9)]
    yield Figure("flywill --help", statistics.median(times_ms), "ms", at_most=500)
