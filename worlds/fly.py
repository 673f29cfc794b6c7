"""A fly in a MuJoCo model: it acts, and feels its own joints."""

import logging
from collections.abc import Callable

import mujoco
import numpy as np

from flywill.worlds.body import ACTUATED_DOFS, FLY
from flywill.worlds.controller import Controller
from flywill.worlds.gait import LEGS
from flywill.worlds.grooming import Grooming, fitted_cycle
from flywill.worlds.interface import SAMPLES_PER_DECISION, Primitive

# Left alone, MuJoCo writes a log file into the working directory when physics diverges.
mujoco.set_mju_user_warning(logging.getLogger("flywill.mujoco").info)


class Fly:
    """What the arena and the ball share. A subclass says how the thorax is held."""

    def __init__(self, model: mujoco.MjModel, grooming: Grooming | None) -> None:
        self.model = model
        self.data = mujoco.MjData(model)
        self.on_sample: Callable[[], None] = lambda: None
        """Called at 50 Hz of fly time, for recording."""
        self._grooming = grooming or fitted_cycle()
        joints = [model.joint(f"{FLY}/{dof.name}") for dof in ACTUATED_DOFS]
        self._angle_index = np.array([joint.qposadr[0] for joint in joints])
        self._velocity_index = np.array([joint.dofadr[0] for joint in joints])

    def _restart(self, rng: np.random.Generator) -> None:
        """Clear all physics state, the solver's warm start included, and draw new leg phases."""
        mujoco.mj_resetDataKeyframe(self.model, self.data, self.model.key("neutral").id)
        phases = rng.uniform(0, 2 * np.pi, LEGS)
        self.controller = Controller(
            self.data.ctrl, phases, self.model.opt.timestep, self._grooming
        )

    def _act(self, primitive: Primitive) -> bool:
        """Simulate one decision. False if the physics diverged."""
        controls = self.controller.plan(primitive)
        for stretch in controls.reshape(SAMPLES_PER_DECISION, -1, self.model.nu):
            try:
                self._simulate(stretch)
            except mujoco.FatalError:
                return False
            # MuJoCo resets itself on divergence, so the state alone would not tell.
            if self.data.warning.number.any() or not self._state_is_sound():
                return False
            self.on_sample()
        return True

    def _simulate(self, controls: np.ndarray) -> None:
        """Take one physics step per row."""
        raise NotImplementedError

    def _state_is_sound(self) -> bool:
        largest = np.abs(np.concatenate([self.data.qpos, self.data.qvel])).max()
        return bool(largest < mujoco.mjMAXVAL)

    def _proprioception(self, root_terms: np.ndarray) -> np.ndarray:
        angles, velocities = self.data.qpos[self._angle_index], self.data.qvel[self._velocity_index]
        return np.concatenate([angles, velocities, root_terms], dtype=np.float32)
