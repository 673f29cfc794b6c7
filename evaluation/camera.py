"""A view of a fly from outside."""

import copy
from typing import Any

import mujoco
import numpy as np

from flywill.evaluation.rendering import Screen
from flywill.worlds.arena import Arena
from flywill.worlds.fly import Fly
from flywill.worlds.layout import OBSTACLE_HEIGHT_MM, OBSTACLE_RADIUS_MM, SOURCE_HEIGHT_MM
from flywill.worlds.raycast import CHECKER_MM

_BLACK, _ORANGE, _WHITE = (0.08, 0.08, 0.08, 1), (1, 0.5, 0.05, 1), (1, 1, 1, 1)


class Camera:
    """Follows the fly. Use it inside `opengl()`."""

    def __init__(self, fly: Fly) -> None:
        self._fly = fly
        self._model = model = copy.copy(fly.model)
        model.vis.map.znear = 0.05
        model.mat_reflectance[:] = 0
        self._view = mujoco.MjvCamera()
        self._view.azimuth = 115
        if isinstance(fly, Arena):
            self._view.distance, self._view.elevation = 11, -35
            floor = model.geom("ground_plane")
            model.mat_texrepeat[floor.matid[0]] = floor.size[0] / CHECKER_MM
        else:
            self._view.distance, self._view.elevation = 9, -15
            model.geom("ball").rgba = (0.55, 0.57, 0.6, 1)
        self._data = mujoco.MjData(model)
        self._screen = Screen(model)

    def photograph(self) -> np.ndarray:
        model, data, fly = self._model, self._data, self._fly
        data.qpos[:] = fly.data.qpos
        mujoco.mj_kinematics(model, data)
        self._view.lookat[:] = (
            (*fly.position_mm[:2], 0.7) if isinstance(fly, Arena) else (0, 0, -0.5)
        )
        self._screen.compose(data, self._view)
        if isinstance(fly, Arena):
            self._draw_layout(fly)
        else:
            self._draw_ball_spots()
        return self._screen.image()

    def _draw_layout(self, arena: Arena) -> None:
        half_height = OBSTACLE_HEIGHT_MM / 2
        size = (OBSTACLE_RADIUS_MM, half_height, 0)
        for x, y in arena.layout.obstacles_mm:
            self._draw(mujoco.mjtGeom.mjGEOM_CYLINDER, size, (x, y, half_height), _BLACK)
        for x, y in arena.layout.sources_mm:
            self._draw(mujoco.mjtGeom.mjGEOM_SPHERE, (0.4, 0, 0), (x, y, SOURCE_HEIGHT_MM), _ORANGE)

    def _draw_ball_spots(self) -> None:
        """A plain ball would not be seen to turn."""
        ball, radius = self._data.geom("ball"), self._model.geom("ball").size[0]
        directions = np.random.default_rng(0).normal(size=(120, 3)) @ ball.xmat.reshape(3, 3).T
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        for centre in ball.xpos + (radius - 0.55) * directions:
            self._draw(mujoco.mjtGeom.mjGEOM_SPHERE, (0.6, 0, 0), centre, _WHITE)

    def _draw(self, shape: int, size: Any, position: Any, colour: Any) -> None:
        scene = self._screen.scene
        geom = scene.geoms[scene.ngeom]
        mujoco.mjv_initGeom(geom, shape, size, position, np.eye(3).ravel(), colour)
        scene.ngeom += 1
