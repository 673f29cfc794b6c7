"""A tethered fly on a free ball, in the dark and without odour."""

import copy
from functools import cache
from typing import NamedTuple

import mujoco
import numpy as np
from flygym.compose import ContactParams, TetheredWorld

from flywill.worlds import body
from flywill.worlds.controller import Controller
from flywill.worlds.fly import Fly
from flywill.worlds.grooming import Grooming
from flywill.worlds.interface import (
    ODOR_DIM,
    OMMATIDIA_PER_EYE,
    SAMPLES_PER_DECISION,
    Ending,
    Observation,
    Outcome,
    Primitive,
)
from flywill.worlds.stepping import Stepper

BALL_RADIUS_MM = 4.5
_BALL_CENTRE_MM = (0, 0, -4.35)
_BALL_DENSITY_G_MM3 = 240.277e-6
_TETHER_HEIGHT_MM = 0.9
_WARM_UP_S = 0.05
_ROOT_TERMS = np.array([_TETHER_HEIGHT_MM, 0, 0, -1, 0, 0, 0, 0, 0, 0])
_ALL_THAT_A_STEP_READS = mujoco.mjtState.mjSTATE_INTEGRATION


class BallState(NamedTuple):
    physics: np.ndarray
    controller: Controller


@cache
def ball_model() -> mujoco.MjModel:
    world, fly = TetheredWorld(), body.build_fly()
    fly.bodyseg_to_mjcfbody[fly.root_segment].pos = (0, 0, 0)
    world.add_fly(fly, (0, 0, _TETHER_HEIGHT_MM), body.FACING_FORWARD)
    spec = world.mjcf_root
    ball = spec.worldbody.add_body(name="ball", pos=_BALL_CENTRE_MM)
    ball.add_joint(name="ball", type=mujoco.mjtJoint.mjJNT_BALL)
    ball.add_geom(
        name="ball",
        size=(BALL_RADIUS_MM, 0, 0),
        density=_BALL_DENSITY_G_MM3,
        contype=0,
        conaffinity=0,
    )
    neutral = spec.key("neutral")
    neutral.qpos = [*neutral.qpos, 1, 0, 0, 0]
    body.let_legs_touch(spec, "ball", ContactParams(sliding_friction=2))
    return body.compile_model(spec)


class Ball(Fly):
    """Only diverging physics ends an episode here."""

    def __init__(self, grooming: Grooming | None = None) -> None:
        super().__init__(ball_model(), grooming)
        self._joint = self.data.joint("ball")

    @property
    def velocities(self) -> np.ndarray:
        """The last decision at 50 Hz, as (5, 3): forward mm/s, leftward mm/s, leftward yaw °/s.

        They are zero after a reset, and for a decision in which the physics diverged.
        """
        spins = np.array(self._spins) if self._spins else np.zeros((SAMPLES_PER_DECISION, 3))
        return spins[:, [1, 0, 2]] * (-BALL_RADIUS_MM, BALL_RADIUS_MM, -180 / np.pi)

    def reset(self, rng: np.random.Generator) -> Observation:
        self._restart(rng)
        mujoco.mj_step(self.model, self.data, round(_WARM_UP_S / self.model.opt.timestep))
        self._spins: list[np.ndarray] = []
        return self._observe()

    def save(self) -> BallState:
        physics = np.empty(mujoco.mj_stateSize(self.model, _ALL_THAT_A_STEP_READS))
        mujoco.mj_getState(self.model, self.data, physics, _ALL_THAT_A_STEP_READS)
        return BallState(physics, copy.deepcopy(self.controller))

    def restore(self, state: BallState) -> Observation:
        """Go on, bit for bit, from where this fly or another like it was saved."""
        mujoco.mj_setState(self.model, self.data, state.physics, _ALL_THAT_A_STEP_READS)
        self.controller = copy.deepcopy(state.controller)
        return self._observe()

    def step(self, primitive: int) -> Outcome:
        self._spins = []
        if self._act(Primitive(primitive)):
            return Outcome(self._observe(), 0.0, None)
        self._spins = []
        return Outcome(self._observation, 0.0, Ending.DIVERGED)

    def _simulate(self, controls: np.ndarray) -> None:
        Stepper(self.model, self.data).run(controls)
        # MuJoCo keeps a ball joint's velocity in the ball's own, turning frame.
        spin = np.empty(3)
        mujoco.mju_rotVecQuat(spin, self._joint.qvel, self._joint.qpos)
        self._spins.append(spin)

    def _observe(self) -> Observation:
        self._observation = Observation(
            np.zeros((2, OMMATIDIA_PER_EYE), np.uint8),
            np.zeros(ODOR_DIM, np.float32),
            self._proprioception(_ROOT_TERMS),
        )
        return self._observation
