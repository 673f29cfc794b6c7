import os
import subprocess
import sys

import mujoco
import numpy as np
import pytest
from support.dense_vision import dense_vision, live_error

from flywill.worlds.arena import Arena
from flywill.worlds.layout import Layout
from flywill.worlds.retina import to_images
from flywill.worlds.settings import WorldSettings

SOURCES = np.array([[30.0, 30.0]])
NEAR = np.array([[2.9, 0.8], [-1.0, 4.0], [0.5, -3.6], [7.0, -3.0], [-5.5, -1.0], [5.0, 6.0]])


@pytest.mark.parametrize(
    ("obstacles", "primitives"),
    [
        (None, []),
        (None, [1, 1, 5, 5]),
        (None, [6, 4, 4]),
        (NEAR, [1]),
        (NEAR, [1, 1, 0]),
        (NEAR, [4]),
    ],
)
def test_ommatidia_match_the_full_retina_on_a_dense_image(obstacles, primitives):
    arena = Arena(WorldSettings(obstacles=(50, 50)))
    layout = None if obstacles is None else Layout(SOURCES, obstacles)
    observation = arena.reset(np.random.default_rng(len(primitives)), layout)
    for primitive in primitives:
        observation = arena.step(primitive).observation
    vision = to_images(observation.ommatidia)
    assert live_error(vision, arena.data.qpos, arena.layout.obstacles_mm) < 0.02


@pytest.mark.parametrize(
    "root",
    [
        (2.5, 0.6, 1.0, 1, 0, 0, 0),  # an eye inside an obstacle
        (1.5, 0.0, 5.0, 0.9, 0.1, 0.4, 0.1),  # above the obstacles, looking down
        (0.0, 1.0, 0.6, 0.1, 1, 0, 0.2),  # on its back
        (0.0, 0.0, -0.3, 0.7, 0.7, 0, 0),  # an eye beneath the floor
    ],
)
def test_ommatidia_match_in_odd_poses(root):
    arena = Arena(WorldSettings())
    arena.reset(np.random.default_rng(0), Layout(SOURCES, NEAR))
    arena.data.qpos[:7] = root
    arena.data.qpos[7:] += np.random.default_rng(0).normal(0, 0.3, 69)
    mujoco.mj_forward(arena.model, arena.data)
    vision = to_images(arena.eyes.look(arena.data, NEAR))
    assert live_error(vision, arena.data.qpos, NEAR) < 0.02


def test_the_fly_sees_its_own_legs_move():
    arena, nothing = Arena(WorldSettings()), np.empty((0, 2))
    arena.reset(np.random.default_rng(0), Layout(SOURCES, nothing))
    seen, expected = [], []
    for lift_rad in (0, -1.5):
        arena.data.joint("fly/c_thorax-lm_coxa-pitch").qpos += lift_rad
        arena.data.joint("fly/c_thorax-lf_coxa-pitch").qpos += lift_rad
        mujoco.mj_forward(arena.model, arena.data)
        seen.append(to_images(arena.eyes.look(arena.data, nothing)))
        expected.append(dense_vision(arena.data.qpos, nothing)[0])
    change, expected_change = seen[1] - seen[0], expected[1] - expected[0]
    assert np.abs(expected_change).max() > 0.2
    assert np.corrcoef(change.ravel(), expected_change.ravel())[0, 1] > 0.9


def test_vision_needs_no_opengl():
    script = (
        "import flywill, gymnasium\n"
        "print(gymnasium.make('flywill/Arena-v0').reset()[0]['vision'].max())"
    )
    environment = os.environ | {"MUJOCO_GL": "disable", "DISPLAY": ""}
    assert float(subprocess.check_output([sys.executable, "-c", script], env=environment)) == 1
