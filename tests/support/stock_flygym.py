"""The same fly and arena from FlyGym's parts alone, with a contact pair for every obstacle."""

import mujoco
import numpy as np
from flygym import Simulation, anatomy, compose
from flygym.utils.math import Rotation3D
from flygym_demo.complex_terrain import (
    HybridControllerObservation,
    HybridTurningController,
    get_default_locomotion_dof_order,
)

DESCENDING = [(-1, 1.2), (1, 1), (1.2, -1), (0, 0), (0, 0), (-1.2, 1.2), (1.2, -1.2)]
NO_REFLEX_INPUT = HybridControllerObservation(1, np.zeros(6), np.zeros((6, 3, 3)), np.eye(3)[0])


def stock_controller(phases):
    controller = HybridTurningController(timestep=1e-4, max_correction=0)
    controller.reset(init_phases=phases)
    return controller


def stock_simulation(obstacles_mm):
    order = anatomy.AxisOrder.YAW_PITCH_ROLL
    thorax, head = anatomy.BodySegment("c_thorax"), anatomy.BodySegment("c_head")
    joints = [*anatomy.JointPreset.LEGS_ONLY.to_joint_list(), anatomy.AnatomicalJoint(thorax, head)]
    pose = compose.KinematicPosePreset.NEUTRAL
    fly = compose.NeuroMechFly(name="fly")
    skeleton = anatomy.Skeleton(axis_order=order, anatomical_joints=joints)
    for dof, joint in fly.add_joints(skeleton, pose, stiffness=0.05, damping=0.06).items():
        if dof.child.link in ("tarsus2", "tarsus3", "tarsus4", "tarsus5"):
            joint.stiffness[0], joint.damping[0] = 7.5, 0.01
    neck = [
        anatomy.JointDOF(thorax, head, anatomy.RotationAxis(a)) for a in ("pitch", "roll", "yaw")
    ]
    dofs = get_default_locomotion_dof_order() + neck
    fly.add_actuators(dofs, "position", pose, kp=45, forcerange=(-65, 65))
    fly.add_leg_adhesion(gain=40)
    fly.add_vision()
    fly.colorize()

    world = compose.FlatGroundWorld()
    for index, (x, y) in enumerate(obstacles_mm):
        geom = world.mjcf_root.worldbody.add_body(mocap=True, pos=(x, y, 2)).add_geom(
            name=f"obstacle{index}",
            type=mujoco.mjtGeom.mjGEOM_CYLINDER,
            size=(1, 2, 0),
            rgba=(0, 0, 0, 1),
            contype=0,
            conaffinity=0,
        )
        world.ground_geoms.append(geom)
    world.add_fly(
        fly,
        (0, 0, 0),
        Rotation3D("quat", (1, 0, 0, 0)),
        bodysegs_with_ground_contact="tibia_tarsus_only",
        add_ground_contact_sensors=False,
    )
    simulation = Simulation(world)
    simulation.mj_model.opt.noslip_iterations = 0
    simulation.mj_model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_MULTICCD
    return simulation


def stock_step(simulation, controller, primitive):
    """One physics step, as FlyGym's tutorials take it."""
    senses = HybridControllerObservation.from_sim(simulation, "fly")
    action = controller.step(np.array(DESCENDING[primitive]), senses)
    targets = np.concatenate([action.joint_angles, np.zeros(3)])
    simulation.set_actuator_inputs("fly", compose.ActuatorType.POSITION, targets)
    simulation.set_leg_adhesion_states("fly", action.adhesion_onoff)
    simulation.step()
