"""Episodes with given actions, played the same way in either physics."""

from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

import joblib
import numpy as np

from flywill.worlds.arena import Arena
from flywill.worlds.body import ACTUATED_DOFS
from flywill.worlds.coarse import CoarseParameters
from flywill.worlds.interface import DECISION_S, PROPRIOCEPTION_DIM, Ending, Primitive
from flywill.worlds.settings import WorldSettings

DECISIONS = 50
JOINTS = len(ACTUATED_DOFS)
_CROWD = (120, 120)  # far more than training has, so that a trial meets several


class Purpose(IntEnum):
    """Trials for one purpose share no seed with those for the other."""

    FIT = 0
    GATE = 2


class Motion(NamedTuple):
    """Axes are (trial, decision). Measures are NaN once a trial has ended."""

    actions: np.ndarray
    forward_mm_s: np.ndarray
    yaw_deg_s: np.ndarray
    proprioception: np.ndarray
    """A third axis holds 45 joint angles, their velocities, and ten terms for the thorax."""
    endings: np.ndarray
    """One per trial."""

    @property
    def uprightness(self) -> np.ndarray:
        """The vertical part of the thorax's up vector: below 0 the fly is on its back."""
        return -self.proprioception[..., 2 * JOINTS + 3]


def play(
    coarse: CoarseParameters | None, purpose: Purpose, trials: Iterable[int], obstacles: bool
) -> Motion:
    """Play trials in a coarse model, or in the exact one."""
    settings = WorldSettings(
        physics="fast" if coarse else "exact", obstacles=_CROWD if obstacles else (0, 0)
    )
    arena = Arena(settings, fast=coarse) if coarse else Arena(settings)
    played = []
    for trial in trials:
        rng = np.random.default_rng([purpose, obstacles, trial])
        played.append(_play_trial(arena, _actions(trial, obstacles, rng), rng))
    return Motion(*map(np.array, zip(*played, strict=True)))


def play_on_all_cores(
    coarse: CoarseParameters | None, purpose: Purpose, trials: int, obstacles: bool
) -> Motion:
    played = joblib.Parallel(-1)(
        joblib.delayed(play)(coarse, purpose, [trial], obstacles) for trial in range(trials)
    )
    return Motion(*map(np.concatenate, zip(*played, strict=True)))


def _actions(trial: int, obstacles: bool, rng: np.random.Generator) -> np.ndarray:
    """Odd trials hold each primitive for a while, as trained policies do; even ones dither."""
    draws = rng.integers(len(Primitive), size=DECISIONS)
    if obstacles:
        draws[rng.random(DECISIONS) < 0.6] = Primitive.FORWARD
    bouts = rng.geometric(0.25 if trial % 2 else 1, DECISIONS)
    return np.repeat(draws, bouts)[:DECISIONS]


def _play_trial(arena: Arena, actions: np.ndarray, rng: np.random.Generator) -> Motion:
    forward, yaw = np.full((2, DECISIONS), np.nan)
    proprioception = np.full((DECISIONS, PROPRIOCEPTION_DIM), np.nan)
    arena.reset(rng)
    for index, action in enumerate(actions):
        position, heading = arena.position_mm, arena.heading_rad
        observation, _, ending = arena.step(action)
        if ending == Ending.DIVERGED:
            break
        turn = (arena.heading_rad - heading + np.pi) % (2 * np.pi) - np.pi
        ahead = np.cos(heading + turn / 2), np.sin(heading + turn / 2)
        forward[index] = (arena.position_mm - position)[:2] @ ahead / DECISION_S
        yaw[index] = np.degrees(turn) / DECISION_S
        proprioception[index] = observation.proprioception
        if ending is not None:
            break
    return Motion(actions, forward, yaw, proprioception, np.array(ending))
