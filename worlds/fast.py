"""`fast` physics: FlyGym's model at a coarser step, with parameters fitted to the exact model.

A larger step alone changes how the fly turns, because under Euler's method the feet slip in
proportion to timestep x joint damping / joint inertia. MuJoCo's discrete integrator has no such
slip at any step, and softer contacts then put back as much as the exact model has.

No coarse step follows the legs' fast vibration. Its felt velocities are blurred by their measured
error, so that a policy cannot come to rely on detail that the exact model does not have.
"""

import copy
from functools import lru_cache
from typing import NamedTuple

import mujoco
import numpy as np

from flywill.worlds.body import LEG_DOFS
from flywill.worlds.gait import ADHESION_START
from flywill.worlds.interface import DECISION_S, JOINT_VELOCITIES, THORAX

FELT_VELOCITIES = np.r_[JOINT_VELOCITIES, np.r_[THORAX][-6:]]
"""In proprioception: the joints', and the thorax's with its spin."""


class FastParameters(NamedTuple):
    """Apart from the first and the last, each multiplies the exact model's value."""

    steps_per_decision: int
    leg_armature: float
    passive_armature: float
    head_gain: float
    head_damping: float
    coxa_damping: float
    femur_damping: float
    tibia_damping: float
    tarsus1_damping: float
    middle_leg_damping: float
    """On top of the four above."""
    passive_damping: float
    passive_stiffness: float
    floor_time: float
    floor_damping: float
    floor_softness: float
    """Of 1 - impedance."""
    floor_margin: float
    floor_friction: float
    friction_hardness: float
    """MuJoCo's `impratio`."""
    front_adhesion: float
    middle_adhesion: float
    hind_adhesion: float
    obstacle_time: float
    obstacle_damping: float
    obstacle_softness: float
    obstacle_margin: float
    obstacle_friction: float
    jitter: tuple[float, ...] = ()
    """The deviation of the noise that walking adds to each of `FELT_VELOCITIES`, in its units."""


FAST = FastParameters(
    steps_per_decision=35,
    leg_armature=57.0,
    passive_armature=22.6,
    head_gain=0.397,
    head_damping=0.217,
    coxa_damping=1.26,
    femur_damping=1.08,
    tibia_damping=0.893,
    tarsus1_damping=0.547,
    middle_leg_damping=0.912,
    passive_damping=3.13,
    passive_stiffness=0.39,
    floor_time=2.38,
    floor_damping=5.17,
    floor_softness=29.8,
    floor_margin=2.65,
    floor_friction=0.895,
    friction_hardness=0.558,
    front_adhesion=0.473,
    middle_adhesion=1.01,
    hind_adhesion=0.797,
    obstacle_time=3.65,
    obstacle_damping=1.31,
    obstacle_softness=27.3,
    obstacle_margin=2.22,
    obstacle_friction=1.37,
    jitter=(
        *(14, 9.5, 11, 19, 13, 13, 11),
        *(12, 14, 8.8, 22, 19, 14, 14),
        *(8.7, 11, 11, 16, 9.1, 19, 8.7),
        *(15, 10, 13, 20, 14, 13, 12),
        *(12, 14, 8.6, 21, 18, 12, 15),
        *(8.6, 12, 11, 15, 9.8, 19, 9.1),
        *(0.57, 2.6, 1.1),
        *(12, 14, 14, 15, 11, 11),
    ),
)
"""From `python -m calibration fit`. Stored runs resume in it, so a refit needs a new name."""

_SOLVER_TOLERANCE = 1e-2


@lru_cache(maxsize=2)
def fast_model(exact: mujoco.MjModel, scales: FastParameters) -> mujoco.MjModel:
    model = copy.copy(exact)
    model.opt.timestep = DECISION_S / scales.steps_per_decision
    model.opt.integrator = mujoco.mjtIntegrator.mjINT_DISCRETE
    model.opt.tolerance = _SOLVER_TOLERANCE
    model.opt.impratio *= scales.friction_hardness
    # Otherwise MuJoCo raises the contacts' time constant to two steps.
    model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_REFSAFE

    for joint in map(model.joint, range(1, model.njnt)):
        segment = model.body(joint.bodyid[0]).name
        link = _link(segment)
        joint.damping *= getattr(scales, f"{link}_damping")
        if link == "passive":
            joint.armature *= scales.passive_armature
            joint.stiffness *= scales.passive_stiffness
        elif link != "head":
            joint.armature *= scales.leg_armature
            if "m_" in segment:  # lm_ and rm_
                joint.damping *= scales.middle_leg_damping

    neck = slice(len(LEG_DOFS), ADHESION_START)
    model.actuator_gainprm[neck] *= scales.head_gain
    model.actuator_biasprm[neck] *= scales.head_gain

    shapes = model.geom_type[np.stack([model.pair_geom1, model.pair_geom2], axis=1)]
    on_floor = (shapes == mujoco.mjtGeom.mjGEOM_PLANE.value).any(axis=1)
    for surface, pairs in (("floor", on_floor), ("obstacle", ~on_floor)):
        time, damping, softness, margin, friction = (
            getattr(scales, f"{surface}_{name}")
            for name in ("time", "damping", "softness", "margin", "friction")
        )
        model.pair_solref[pairs] *= time, damping
        model.pair_solimp[pairs, :2] = 1 - softness * (1 - model.pair_solimp[pairs, :2])
        model.pair_margin[pairs] *= margin
        model.pair_friction[pairs, :2] *= friction

    adhesion = scales.front_adhesion, scales.middle_adhesion, scales.hind_adhesion
    model.actuator_gainprm[ADHESION_START:, 0] *= np.tile(adhesion, 2)
    mujoco.mj_setConst(model, mujoco.MjData(model))
    # That also measured the scene again, parked obstacles and all, which would blind a camera.
    model.stat.extent, model.stat.center = exact.stat.extent, exact.stat.center
    return model


def _link(segment_name: str) -> str:
    link = segment_name.rpartition("_")[2].removeprefix("trochanter")
    return "passive" if link.startswith("tarsus") and link != "tarsus1" else link
