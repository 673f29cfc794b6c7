"""Kill a training run's driver at random moments, and compare the end with an undisturbed run.

PYTHONPATH=tests python tests/soak.py [KILLS]
"""

import os
import random
import signal
import sys
import tempfile
import time
from pathlib import Path

from support.commands import SMOKE, alive, background, outcome, run_flywill, wait_until


def soak(folder, decisions, kills, seed=0):
    """The run, how many kills tore a checkpoint, and Ray's processes. Every fourth is a Ctrl-C."""
    rng, run, log, torn = random.Random(seed), folder / "run", folder / "log", 0
    arguments = *SMOKE, "--decisions", decisions, "--out", run
    started = []

    def partial_checkpoints():
        entries = os.scandir(run / "checkpoints") if (run / "checkpoints").exists() else ()
        return [entry for entry in entries if entry.name.endswith(".partial")]

    for kill in range(kills):
        for stale in partial_checkpoints():
            os.unlink(stale)
        with background(*arguments, log=log) as driver:
            if kill % 2 == 0:
                wait_until(partial_checkpoints, driver, pause_s=0.0005)
            elif kill % 4 == 1:
                wait_until(lambda: "training diayn" in log.read_text(), driver)
                time.sleep(rng.uniform(0, 1))
            else:
                time.sleep(rng.uniform(0, 12))
            started += driver.children(recursive=True)
            driver.send_signal(signal.SIGINT if kill % 4 == 1 else signal.SIGKILL)
            assert driver.wait(60) in (130, -signal.SIGKILL), log.read_text()
            assert "Traceback" not in log.read_text()
        torn += bool(partial_checkpoints())
    run_flywill(*arguments)
    return run, torn, started


if __name__ == "__main__":
    kills = int(sys.argv[1]) if sys.argv[1:] else 20
    with tempfile.TemporaryDirectory() as scratch:
        run_flywill(*SMOKE, "--decisions", 32 * kills, "--out", f"{scratch}/undisturbed")
        run, torn, started = soak(Path(scratch), 32 * kills, kills)
        wait_until(lambda: not any(map(alive, started)), timeout_s=90)
        found, expected = outcome(run), outcome(f"{scratch}/undisturbed")
    print(f"{kills} kills, {torn} inside a checkpoint's write\n{found}\n{expected} undisturbed")
    sys.exit(found != expected)
