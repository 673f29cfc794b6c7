"""FlyGym's NeuroMechFly, rigged as in Kutscher et al. Units are mm, g, s and rad."""

import mujoco
from flygym.anatomy import (
    PASSIVE_TARSAL_LINKS,
    ActuatedDOFPreset,
    AnatomicalJoint,
    AxisOrder,
    BodySegment,
    ContactBodiesPreset,
    JointDOF,
    JointPreset,
    RotationAxis,
    Skeleton,
)
from flygym.compose import ActuatorType, ContactParams, KinematicPosePreset, NeuroMechFly
from flygym.utils.math import Rotation3D

from flywill.worlds.smell import ODOR_SENSORS

FLY = "fly"
FACING_FORWARD = Rotation3D("quat", (1, 0, 0, 0))
CONTACT_SEGMENTS = ContactBodiesPreset("tibia_tarsus_only").to_body_segments_list()

_AXIS_ORDER = AxisOrder.YAW_PITCH_ROLL
_THORAX, _HEAD = BodySegment("c_thorax"), BodySegment("c_head")
_SKELETON = Skeleton(
    axis_order=_AXIS_ORDER,
    anatomical_joints=[*JointPreset.LEGS_ONLY.to_joint_list(), AnatomicalJoint(_THORAX, _HEAD)],
)
LEG_DOFS = _SKELETON.get_actuated_dofs_from_preset(ActuatedDOFPreset.LEGS_ACTIVE_ONLY)
ACTUATED_DOFS = [
    *LEG_DOFS,
    *(JointDOF(_THORAX, _HEAD, RotationAxis(axis)) for axis in ("pitch", "roll", "yaw")),
]
"""The order of the first 45 controls. Adhesion of the six legs follows."""


def build_fly() -> NeuroMechFly:
    fly = NeuroMechFly(name=FLY)
    pose = KinematicPosePreset.NEUTRAL.get_pose_by_axis_order(_AXIS_ORDER)
    joints = fly.add_joints(_SKELETON, neutral_pose=pose, stiffness=0.05, damping=0.06)
    for dof, joint in joints.items():
        if dof.child.link in PASSIVE_TARSAL_LINKS:
            joint.stiffness[0], joint.damping[0] = 7.5, 0.01
    fly.add_actuators(
        ACTUATED_DOFS, ActuatorType.POSITION, neutral_input=pose, kp=45, forcerange=(-65, 65)
    )
    fly.add_leg_adhesion(gain=40)
    fly.add_vision()
    fly.colorize()
    for name, (segment, offset_mm) in ODOR_SENSORS.items():
        fly.mjcf_root.body(segment).add_site(name=name, pos=offset_mm, group=4)
    return fly


def let_legs_touch(spec: mujoco.MjSpec, geom_name: str, contact: ContactParams) -> None:
    """Add contact pairs with every tibia and tarsus. Nothing else of the fly collides."""
    for segment in CONTACT_SEGMENTS:
        spec.add_pair(
            geomname1=f"{FLY}/{segment.name}",
            geomname2=geom_name,
            friction=contact.get_friction_tuple(),
            solref=contact.get_solref_tuple(),
            solimp=contact.get_solimp_tuple(),
            margin=contact.margin,
        )


def compile_model(spec: mujoco.MjSpec) -> mujoco.MjModel:
    """Compile a world that holds its fly already: adding one rewrites the solver's options."""
    model = spec.compile()
    model.opt.noslip_iterations = 0
    model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_MULTICCD
    # Neither changes more than rounding: nobody reads the energy, and the fly is a single island.
    model.opt.enableflags &= ~mujoco.mjtEnableBit.mjENBL_ENERGY.value
    model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_ISLAND
    return model
