"""Film a generated trial, slowed as Physion's videos are."""

from collections.abc import Iterator

import mujoco
import numpy as np

from flywill.datasets.physion.layouts import Layout
from flywill.datasets.physion.simulation import Frame, build_model
from flywill.evaluation.rendering import Screen, mp4, opengl

_FRAMES_PER_S = 30
_WIDTH, _HEIGHT = 480, 320


def film_trial(layout: Layout, frames: list[Frame]) -> bytes:
    with opengl():
        return mp4(_views(build_model(layout), frames), _FRAMES_PER_S)


def _views(model: mujoco.MjModel, frames: list[Frame]) -> Iterator[np.ndarray]:
    model.opt.enableflags = 0  # no body may sleep through the replay
    screen, data, view = Screen(model, _WIDTH, _HEIGHT), mujoco.MjData(model), mujoco.MjvCamera()
    view.type, view.fixedcamid = mujoco.mjtCamera.mjCAMERA_FIXED, model.camera("view").id
    for frame in frames:
        data.qpos[:] = frame.qpos
        for place in mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_camlight, mujoco.mj_flex:
            place(model, data)
        screen.compose(data, view)
        yield screen.image()
