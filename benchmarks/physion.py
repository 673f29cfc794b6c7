"""DPINet and the scoring grid against the plain transcription, on one thread at full width.

The scenes are synthetic, and every object in them moves, so that resting ones save nothing.
"""

import time
from collections.abc import Iterator

import numpy as np
import torch

from benchmarks.measure import Figure, peak_gb, timed_ms
from flywill.drives.physion import DPINet
from flywill.drives.physion.motion import Motion
from flywill.drives.physion.rewards import rewards
from tests.support import plain_dpinet
from tests.support.particle_scenes import box, drifting, untrained_judges

_BOXES = {
    900: [(20, 1, 20), (5, 10, 5), (5, 5, 10)],
    2500: [(25, 1, 40), (10, 10, 10), (5, 10, 10)],
    30_000: [(100, 1, 30), *[(15, 20, 10)] * 9],
}
_STEPS = 5
_GRID = [0, 100]
"""Both sides cost the same at each of the paper's eleven checkpoints. 0 has no progress."""


def figures() -> Iterator[Figure]:
    torch.set_num_threads(1)
    model = DPINet()
    model.predict(*_motion(900).scene(0))
    before_gb = peak_gb()
    seconds = timed_ms(model.predict, *_motion(30_000).scene(0)) / 1000
    yield Figure("A pass over 30,000 particles", seconds, "s")
    yield Figure("  the memory that it adds", peak_gb() - before_gb, "GB", at_most=1.5)

    for particles in 900, 2500:
        motion = _motion(particles)
        scene, weights = motion.scene(0), model.state_dict()
        turns = [
            (timed_ms(model.predict, *scene), timed_ms(plain_dpinet.predict, weights, *scene))
            for _ in range(9)
        ]
        ours_ms, plain_ms = np.median(turns, axis=0)
        yield Figure(f"A pass over {particles:,} particles", ours_ms, "ms")
        yield Figure("  the plain one over it", plain_ms / ours_ms, "x", at_least=2)
        yield from _grid(motion)


def _grid(motion: Motion) -> Iterator[Figure]:
    judges, began_s = untrained_judges(200, _GRID, delta=5), time.perf_counter()
    found = rewards(motion, judges)
    ours_s, worst, began_s = time.perf_counter() - began_s, 0.0, time.perf_counter()
    for reward, values in found.items():
        if reward.name != "moving_error" and reward.checkpoint in _GRID:
            plain = [plain_dpinet.reward(motion, judges, t, *reward) for t in range(len(values))]
            worst = max(worst, abs(values.sum() / sum(plain) - 1))
    ratio = (time.perf_counter() - began_s) / ours_s
    yield Figure("  the plain scoring grid over ours", ratio, "x", at_least=6, goal=10)
    yield Figure("  their scores' largest difference", 1e6 * worst, "ppm", at_most=1000)


def _motion(particles: int) -> Motion:
    plate, *others = _BOXES[particles]
    parts = [(box(plate, (0, 0.005, 0)), (0.1, 0, 0), False)]
    for index, cells in enumerate(others):
        parts.append((box(cells, (0.8 * index + 0.01, 0.062, 0.01)), (0.3, 0, 0.1 * index), False))
    return drifting(parts, _STEPS)
