"""What an agent exchanges with a world. Importing this loads no simulator."""

from enum import IntEnum
from typing import NamedTuple, Protocol

import numpy as np

DECISION_S = 0.1
SAMPLES_PER_DECISION = 5
SAMPLE_RATE_HZ = SAMPLES_PER_DECISION / DECISION_S
OMMATIDIA_PER_EYE = 623
ODOR_DIM = 2
PROPRIOCEPTION_DIM = 100
JOINT_ANGLES, JOINT_VELOCITIES, THORAX = slice(0, 45), slice(45, 90), slice(90, 100)
"""The parts of proprioception. The thorax's are its height, gravity, velocity and spin."""


class Primitive(IntEnum):
    LEFT = 0
    FORWARD = 1
    RIGHT = 2
    STOP = 3
    GROOM = 4
    HARD_LEFT = 5
    HARD_RIGHT = 6


class Ending(IntEnum):
    """Why an episode ended."""

    TIME_LIMIT = 0
    LEFT_ARENA = 1
    FELL = 2
    REACHED_SOURCE = 3
    DIVERGED = 4


class Observation(NamedTuple):
    """Raw senses at one moment, or at several along a leading axis."""

    ommatidia: np.ndarray
    """uint8 (eye, 623), in 255ths of full brightness."""
    odor: np.ndarray
    """float32 (2,): left, right."""
    proprioception: np.ndarray
    """float32 (100,)."""


class Outcome(NamedTuple):
    observation: Observation
    task_reward: float
    ending: Ending | None


class World(Protocol):
    def reset(self, rng: np.random.Generator) -> Observation:
        """Begin an episode that depends on `rng` alone."""

    def step(self, primitive: int) -> Outcome:
        """Hold a primitive for one decision."""
