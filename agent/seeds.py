"""Every random draw follows from a seed and a place, so no generator's state needs saving."""

from enum import IntEnum

import numpy as np
import torch


class Stream(IntEnum):
    WEIGHTS = 0
    EPISODE = 1
    UPDATE = 2
    BALL = 3
    VIDEO = 4
    REWARD = 5
    DRIVE = 6
    ODOR_TRIAL = 7


def generator(seed: int, stream: Stream, *place: int) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(stream, *place)))


def seed_torch(seed: int, stream: Stream, *place: int) -> None:
    """Drives and initial weights draw from torch's own generator."""
    torch.manual_seed(generator(seed, stream, *place).integers(2**63))
