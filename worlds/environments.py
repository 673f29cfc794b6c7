"""The worlds as Gymnasium environments."""

from os import PathLike
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from flywill.errors import FlywillError
from flywill.worlds.arena import Arena
from flywill.worlds.ball import Ball
from flywill.worlds.grooming import Grooming
from flywill.worlds.grooming_file import read_grooming
from flywill.worlds.interface import (
    ODOR_DIM,
    PROPRIOCEPTION_DIM,
    Ending,
    Observation,
    Primitive,
    World,
)
from flywill.worlds.retina import VISION_SHAPE, to_images
from flywill.worlds.settings import WorldSettings

type Senses = dict[str, np.ndarray]
type GroomingPath = str | PathLike[str] | None

_LARGEST = float(np.finfo(np.float32).max)


class FlyEnv(gymnasium.Env):
    def __init__(self, world: World, render_mode: None) -> None:
        if render_mode is not None:
            raise FlywillError("flywill's environments do not render: use `flywill watch`")
        self.world = world
        self.action_space = spaces.Discrete(len(Primitive))
        self.observation_space = spaces.Dict(
            vision=spaces.Box(0, 1, VISION_SHAPE),
            odor=spaces.Box(0, _LARGEST, (ODOR_DIM,)),
            proprioception=spaces.Box(-_LARGEST, _LARGEST, (PROPRIOCEPTION_DIM,)),
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Senses, dict[str, Any]]:
        super().reset(seed=seed)
        return _senses(self.world.reset(self.np_random)), self._info()

    def step(self, action: int) -> tuple[Senses, float, bool, bool, dict[str, Any]]:
        if not self.action_space.contains(action):
            raise FlywillError(f"{action!r} is not an action: give a whole number from 0 to 6")
        observation, reward, ending = self.world.step(int(action))
        info = self._info()
        if ending is not None:
            info["ending"] = ending.name.lower()
        truncated = ending == Ending.TIME_LIMIT
        return _senses(observation), reward, ending is not None and not truncated, truncated, info

    def _info(self) -> dict[str, Any]:
        raise NotImplementedError


class ArenaEnv(FlyEnv):
    world: Arena
    _task = "arena"

    def __init__(
        self,
        physics: str = "exact",
        obstacles: tuple[int, int] | None = None,
        episode_decisions: int = 50,
        grooming: GroomingPath = None,
        render_mode: None = None,
    ) -> None:
        settings = WorldSettings.parse(
            {
                "task": self._task,
                "physics": physics,
                "obstacles": obstacles,
                "episode_decisions": episode_decisions,
            }
        )
        super().__init__(Arena(settings, _grooming(grooming)), render_mode)

    def _info(self) -> dict[str, Any]:
        return {"position_mm": self.world.position_mm, "heading_rad": self.world.heading_rad}


class OdorSeekingEnv(ArenaEnv):
    _task = "odor"


class BallEnv(FlyEnv):
    world: Ball

    def __init__(
        self, physics: str = "exact", grooming: GroomingPath = None, render_mode: None = None
    ) -> None:
        if WorldSettings.parse({"physics": physics}).physics != "exact":
            raise FlywillError('fast physics is fitted for the arena alone: use physics="exact"')
        super().__init__(Ball(_grooming(grooming)), render_mode)

    def _info(self) -> dict[str, Any]:
        forward, lateral, yaw = self.world.velocities.T
        return {"forward_mm_s": forward, "lateral_mm_s": lateral, "yaw_deg_s": yaw}


def _grooming(path: GroomingPath) -> Grooming | None:
    return None if path is None else read_grooming(path)


def _senses(observation: Observation) -> Senses:
    return {
        "vision": to_images(observation.ommatidia),
        "odor": observation.odor.copy(),
        "proprioception": observation.proprioception.copy(),
    }
