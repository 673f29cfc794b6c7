"""Episodes with given actions, played the same way in either physics."""

from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

import joblib
import numpy as np

from flywill.worlds.arena import Arena
from flywill.worlds.fast import FastParameters
from flywill.worlds.interface import DECISION_S, PROPRIOCEPTION_DIM, THORAX, Ending, Primitive
from flywill.worlds.layout import OBSTACLE_RADIUS_MM, Layout
from flywill.worlds.settings import WorldSettings

DECISIONS, _GRAZE_DECISIONS = 50, 16


class Purpose(IntEnum):
    """Trials for one purpose share no seed with those for the other."""

    FIT = 0
    GATE = 2


class Scene(IntEnum):
    OPEN_FLOOR = 0
    CROWD = 1
    """Mostly forward walking among obstacles."""
    HEAD_ON = 2
    """Walking straight at one obstacle, and pushing until the trial ends."""
    STRUGGLE = 3
    """Walking into one obstacle, and then trying every action there, as a learning fly does."""
    THICKET = 4
    """The same in the odour task, whose obstacles stand close enough to wedge the fly."""
    GRAZE = 5
    """Walking straight past one obstacle, which the legs of one side catch on."""


# The crowd is far denser than in training, so that a trial meets several obstacles.
_WORLDS = {
    Scene.OPEN_FLOOR: {"obstacles": (0, 0)},
    Scene.CROWD: {"obstacles": (120, 120)},
    Scene.HEAD_ON: {"obstacles": (1, 1)},
    Scene.STRUGGLE: {"obstacles": (1, 1)},
    Scene.THICKET: {"task": "odor", "obstacles": (5, 5)},
    Scene.GRAZE: {"obstacles": (1, 1), "episode_decisions": _GRAZE_DECISIONS},
}
_APPROACH_DECISIONS = {Scene.STRUGGLE: 6, Scene.THICKET: 10}
_FREE_MM = 1.0
_HEAD_ON_CORNERS_MM = (4.5, -1), (7, 1)
_GRAZE_CORNERS_MM = (3.5, 1.5), (4.5, 2.5)


class Motion(NamedTuple):
    """Axes are (trial, decision). Measures are NaN once a trial has ended."""

    actions: np.ndarray
    forward_mm_s: np.ndarray
    yaw_deg_s: np.ndarray
    clearance_mm: np.ndarray
    """From the thorax to the nearest obstacle's surface, on the level."""
    proprioception: np.ndarray
    """A third axis holds 45 joint angles, their velocities, and ten terms for the thorax."""
    endings: np.ndarray
    """One per trial."""

    @property
    def uprightness(self) -> np.ndarray:
        """The vertical part of the thorax's up vector: below 0 the fly is on its back."""
        return -self.proprioception[..., THORAX.start + 3]

    @property
    def flipped(self) -> np.ndarray:
        return (self.uprightness < 0).any(axis=1)

    @property
    def ended_free(self) -> np.ndarray:
        """Only tibiae and tarsi collide, so a fly may slip past an obstacle or even through it."""
        last = np.isfinite(self.clearance_mm).sum(axis=1) - 1
        return self.clearance_mm[np.arange(len(last)), last] > _FREE_MM


def play(
    fast: FastParameters | None, purpose: Purpose, trials: Iterable[int], scene: Scene
) -> Motion:
    """Play trials in a fast model, or in the exact one."""
    settings = WorldSettings(physics="fast" if fast else "exact", **_WORLDS[scene])
    arena = Arena(settings, fast=fast) if fast else Arena(settings)
    played = []
    for trial in trials:
        rng = np.random.default_rng([purpose, scene, trial])
        actions = _actions(trial, scene, rng)
        arena.reset(rng, _layout(trial, scene, rng))
        played.append(_play_trial(arena, actions))
    return Motion(*map(np.array, zip(*played, strict=True)))


def play_on_all_cores(
    fast: FastParameters | None, purpose: Purpose, trials: int, scene: Scene
) -> Motion:
    played = joblib.Parallel(-1)(
        joblib.delayed(play)(fast, purpose, [trial], scene) for trial in range(trials)
    )
    return Motion(*map(np.concatenate, zip(*played, strict=True)))


def _layout(trial: int, scene: Scene, rng: np.random.Generator) -> Layout | None:
    """None leaves it to the arena."""
    if scene in (Scene.HEAD_ON, Scene.STRUGGLE):
        return Layout(np.empty((0, 2)), rng.uniform(*_HEAD_ON_CORNERS_MM, (1, 2)))
    if scene == Scene.GRAZE:
        on_the_left = rng.uniform(*_GRAZE_CORNERS_MM, (1, 2))
        return Layout(np.empty((0, 2)), on_the_left * (1, (-1) ** (trial % 2)))
    return None


def _actions(trial: int, scene: Scene, rng: np.random.Generator) -> np.ndarray:
    """Odd trials hold each primitive for a while, as trained policies do; even ones dither."""
    draws = rng.integers(len(Primitive), size=DECISIONS)
    if scene == Scene.HEAD_ON:
        return np.full(DECISIONS, Primitive.FORWARD)
    if scene == Scene.GRAZE:
        return np.full(_GRAZE_DECISIONS, Primitive.FORWARD)
    if scene in _APPROACH_DECISIONS:
        draws[rng.random(DECISIONS) < 0.3] = draws[: _APPROACH_DECISIONS[scene]] = Primitive.FORWARD
        return draws
    if scene == Scene.CROWD:
        draws[rng.random(DECISIONS) < 0.6] = Primitive.FORWARD
    bouts = rng.geometric(0.25 if trial % 2 else 1, DECISIONS)
    return np.repeat(draws, bouts)[:DECISIONS]


def _play_trial(arena: Arena, actions: np.ndarray) -> Motion:
    forward, yaw, clearance = np.full((3, len(actions)), np.nan)
    proprioception = np.full((len(actions), PROPRIOCEPTION_DIM), np.nan)
    for index, action in enumerate(actions):
        position, heading = arena.position_mm, arena.heading_rad
        observation, _, ending = arena.step(action)
        if ending == Ending.DIVERGED:
            break
        turn = (arena.heading_rad - heading + np.pi) % (2 * np.pi) - np.pi
        ahead = np.cos(heading + turn / 2), np.sin(heading + turn / 2)
        forward[index] = (arena.position_mm - position)[:2] @ ahead / DECISION_S
        yaw[index] = np.degrees(turn) / DECISION_S
        distances_mm = np.hypot(*(arena.layout.obstacles_mm - arena.position_mm[:2]).T)
        clearance[index] = distances_mm.min(initial=np.inf) - OBSTACLE_RADIUS_MM
        proprioception[index] = observation.proprioception
        if ending is not None:
            break
    return Motion(actions, forward, yaw, clearance, proprioception, np.array(ending))
