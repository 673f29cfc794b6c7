"""Every random draw follows from a seed and a place, so no generator's state needs saving."""

from enum import IntEnum

import numpy as np


class Stream(IntEnum):
    WEIGHTS = 0
    EPISODE = 1
    UPDATE = 2
    BALL = 3
    VIDEO = 4


def generator(seed: int, stream: Stream, *place: int) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(stream, *place)))
