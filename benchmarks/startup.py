"""How soon the command line answers."""

import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Figure, timed_ms


def figures() -> Iterator[Figure]:
    command = [Path(sys.executable).with_name("flywill"), "--help"]
    times_ms = [timed_ms(subprocess.check_output, command) for _ in range(9)]
    yield Figure("flywill --help", statistics.median(times_ms), "ms", at_most=500)

    def train_a_moment() -> None:
        with tempfile.TemporaryDirectory() as run:
            options = ["--preset", "smoke", "--physics", "fast", "--decisions", "0", "--out", run]
            subprocess.run([command[0], "train", *options], capture_output=True, check=True)

    times_ms = [timed_ms(train_a_moment) for _ in range(3)]
    yield Figure("Starting and ending a training run", statistics.median(times_ms) / 1000, "s")
