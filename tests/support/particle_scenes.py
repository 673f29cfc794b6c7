"""Synthetic particles, and untrained networks to score them."""

import numpy as np
import torch

from flywill.drives.physion import DPINet
from flywill.drives.physion.motion import Motion
from flywill.drives.physion.rewards import Judges


def box(cells, corner_m):
    return 0.05 * np.indices(cells).reshape(3, -1).T + corner_m


def drifting(parts, steps):
    """`parts` are particles, a constant velocity and whether they are cloth."""
    points, speeds, cloths = zip(*parts, strict=True)
    objects = np.repeat(np.arange(len(parts)), list(map(len, points)))
    velocities = np.broadcast_to(np.array(speeds)[objects], (steps, len(objects), 3))
    positions = np.concatenate(points) + 0.03 * np.arange(steps)[:, None, None] * velocities
    return Motion(
        positions.astype("f4"), velocities.astype("f4"), objects, np.array(cloths)[objects]
    )


def untrained_judges(width, grid, delta):
    torch.manual_seed(0)
    pairs = [(at, delta) for at in grid if at >= delta]
    models = {at - delta: [DPINet(width)] for at, _ in pairs}
    models |= {at: [DPINet(width) for _ in range(3)] for at in grid}
    predictors = {at: DPINet(width, embeds=True) for at in grid}
    return Judges(models, predictors, DPINet(width, embeds=True), pairs)
