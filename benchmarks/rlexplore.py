"""Five drives against RLeXplore's, at equal sizes, on one thread and synthetic features.

Both score 128 episodes of 50 decisions, and train once on every row in batches of 256.
"""

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from benchmarks.measure import Figure, timed_ms
from flywill.agent.agent import SIZES
from flywill.drives.registry import DriveSettings
from flywill.learners.drive_updates import descend, drive_optimizer
from tests.support.toy_steps import episodes

_PEER_PYTHON = Path(__file__).parents[1] / ".venv-rlexplore" / "bin" / "python"
_EPISODES, _DECISIONS, _REPEATS = 128, 50, 5


def figures() -> Iterator[Figure]:
    if not _PEER_PYTHON.exists():
        raise SystemExit("RLeXplore is not installed: run `make .venv-rlexplore/.installed`")
    torch.set_num_threads(1)
    for name in ("icm", "rnd", "disagreement", "ngu", "re3"):
        features, ours_ms = _ours_ms(name)
        script = Path(__file__).with_name("rlexplore_peer.py")
        sizes = map(str, (_EPISODES, _DECISIONS, features, _REPEATS))
        printed = subprocess.check_output([_PEER_PYTHON, "-P", script, name, *sizes])
        peer_ms = np.median(json.loads(printed), axis=0)
        yield Figure(
            f"{name}: RLeXplore's time over ours", sum(peer_ms) / sum(ours_ms), "x", goal=2
        )
        yield Figure("  scoring alone", peer_ms[0] / ours_ms[0], "x", goal=2)


def _ours_ms(name: str) -> tuple[int, np.ndarray]:
    """The width of a state, and the times to score and to train."""
    drive = DriveSettings(drive=name).build_drive(SIZES)
    features = SIZES.observations if drive.raw_observations else SIZES.features
    steps = episodes(torch.randn(_EPISODES, _DECISIONS + 1, features))
    if memory := drive.memory:
        memory.store(torch.arange(len(memory.keys)), steps.states[: len(memory.keys)], torch.clone)
    optimizer = drive_optimizer(drive, 1e-4)

    def train() -> None:
        if optimizer:
            descend(drive, optimizer, map(steps.take, torch.randperm(len(steps)).split(256)))

    times_ms = [[timed_ms(drive.score, steps), timed_ms(train)] for _ in range(_REPEATS)]
    return features, np.median(times_ms, axis=0)
