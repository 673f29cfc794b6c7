"""Each command as a user meets it, start-up included, on a small and a large input.

The flies and the Physion trials are synthetic.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Figure, timed_ms
from tests.support.cohorts import individual
from tests.support.fly_files import write_fictrac

_NINE = " ".join(f"fly{number}.dat" for number in range(9))
_COMMANDS = {
    "drives": "drives",
    "status": "status example",
    "turns: 2 minutes": "turns short.dat --radius-mm 4.5",
    "turns: 5 hours": "turns long.dat --radius-mm 4.5",
    "flies: one of 2 minutes": "flies short.dat --radius-mm 4.5 --out one",
    "flies: nine of 30": f"flies {_NINE} --radius-mm 4.5 --out nine",
    "train: the warm-up alone": "train --decisions 0 --out run",
    "train: 10,000 decisions": "train --decisions 10000 --out longer",
    "assay: 1 x 0.1 minutes": "assay example --rollouts 1 --minutes 0.1",
    "assay: 2 x 1": "assay example --rollouts 2 --minutes 1",
    "success: 2 episodes": "success run --episodes 2",
    "success: 20": "success run --episodes 20",
    "watch: 0.5 s": "watch example --seconds 0.5",
    "watch: 5 s": "watch example",
    "report: a run without an assay": "report longer",
    "report: two assays and nine flies": "report example nine",
    "sweep --dry-run: 23 members": "sweep --preset paper --dry-run",
    "sweep --dry-run: 1,840": "sweep --preset paper --dry-run --seeds "
    + " ".join(map(str, range(80))),
    "physion generate: 4 trials": "physion generate --out few --scenarios drop --test 2 --train 2",
    "physion generate: 48": "physion generate --out many --test 4 --train 2",
    "physion convert: 4": "physion convert few --out small",
    "physion convert: 48": "physion convert many --out large",
    "physion train: 200 steps": "physion train small --steps 200",
    "physion train: 2,000": "physion train large --steps 2000",
    "physion score: 2 stimuli": "physion score small --grid 100 --deltas 5",
    "physion score: 32": "physion score large --grid 100 --deltas 5",
    "physion compare: 2": "physion compare small",
    "physion compare: 32": "physion compare large",
    "physion study: 1,200 videos": "physion study videos",
}


def figures() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        _write_inputs(Path(folder))
        for name, words in _COMMANDS.items():
            yield Figure(name, timed_ms(_run, words, folder) / 1000, "s")


def _write_inputs(folder: Path) -> None:
    for name, minutes in ("short", 2), ("long", 300), ("usual", 30):
        write_fictrac(folder / f"{name}.dat", individual(0, 0.5, minutes))
    for name in _NINE.split():
        (folder / name).hardlink_to(folder / "usual.dat")
    (folder / "videos").mkdir()
    for number in range(1200):  # the page only lists them
        (folder / f"videos/{number}.mp4").touch()


def _run(words: str, folder: str) -> None:
    command = sys.executable, "-m", "flywill", *words.split()
    subprocess.run(command, cwd=folder, capture_output=True, check=True)
