"""A free fly on a flat floor, among obstacles and odour sources."""

import copy
import math
from functools import cache

import mujoco
import numpy as np
from flygym.compose import ContactParams, FlatGroundWorld

from flywill.worlds import body
from flywill.worlds.controller import DESCENDING_SIGNALS, TICK_S
from flywill.worlds.eyes import Eyes
from flywill.worlds.fast import FAST, FELT_VELOCITIES, FastParameters, fast_model
from flywill.worlds.fly import Fly
from flywill.worlds.grooming import Grooming
from flywill.worlds.interface import Ending, Observation, Outcome, Primitive
from flywill.worlds.layout import (
    LAYOUT_RULES,
    OBSTACLE_HEIGHT_MM,
    OBSTACLE_RADIUS_MM,
    Layout,
    draw_layout,
)
from flywill.worlds.settings import WorldSettings
from flywill.worlds.smell import ODOR_SENSORS, smell
from flywill.worlds.stepping import Stepper

LEG_REACH_MM = 3.55
"""No point of a leg, however stretched, is further than this from the thorax."""
_HALF_WIDTH_MM = 60.0
_SOURCE_RADIUS_MM = 2.0
_SOURCE_REWARD = 10.0
_DECISION_COST = 0.01
_FALLEN_BELOW_MM = 0.03
_FALLEN_DECISIONS = 5
_PARKED_MM = (1000, 0)
_SETTLING_S = 0.2


@cache
def arena_model(obstacle_slots: int) -> mujoco.MjModel:
    """Slots are movable cylinders. Contact pairs are dear, so only near obstacles get one."""
    world = FlatGroundWorld()
    world.add_fly(
        body.build_fly(),
        (0, 0, 0),
        body.FACING_FORWARD,
        bodysegs_with_ground_contact=body.CONTACT_SEGMENTS,
        add_ground_contact_sensors=False,
    )
    for slot in range(obstacle_slots):
        mocap = world.mjcf_root.worldbody.add_body(
            mocap=True, pos=(*_PARKED_MM, OBSTACLE_HEIGHT_MM / 2)
        )
        geom = mocap.add_geom(
            name=f"obstacle{slot}",
            type=mujoco.mjtGeom.mjGEOM_CYLINDER,
            size=(OBSTACLE_RADIUS_MM, OBSTACLE_HEIGHT_MM / 2, 0),
            contype=0,
            conaffinity=0,
            group=3,  # hidden: eyes and videos draw obstacles from the layout
        )
        body.let_legs_touch(world.mjcf_root, geom.name, ContactParams())
    return body.compile_model(world.mjcf_root)


@cache
def _settled_stance(model: mujoco.MjModel) -> np.ndarray:
    """The joint positions of a fly that has come to rest at the origin, facing +x."""
    data = mujoco.MjData(model)
    mujoco.mj_resetDataKeyframe(model, data, model.key("neutral").id)
    mujoco.mj_step(model, data, round(_SETTLING_S / model.opt.timestep))
    stance = data.qpos.copy()
    stance[[0, 1, 4, 6]] = 0  # keep height and pitch only
    mujoco.mju_normalize4(stance[3:7])
    return stance


class Arena(Fly):
    def __init__(
        self,
        settings: WorldSettings,
        grooming: Grooming | None = None,
        fast: FastParameters = FAST,
    ) -> None:
        self._settings = settings
        self._rules = LAYOUT_RULES[settings.task]
        slots = min(self._rules.most_in_reach, settings.obstacle_range[1])
        exact = arena_model(slots)
        super().__init__(fast_model(exact, fast) if settings.physics == "fast" else exact, grooming)
        self._jitter = np.array(fast.jitter if settings.physics == "fast" else ())
        self.eyes, self._stance = Eyes.of(exact), _settled_stance(exact)
        self._sensor_ids = [self.model.site(f"{body.FLY}/{name}").id for name in ODOR_SENSORS]

    @property
    def position_mm(self) -> np.ndarray:
        return self.data.qpos[:3].copy()

    @property
    def heading_rad(self) -> float:
        """Anticlockwise from +x."""
        rotation = self._root_rotation()
        return math.atan2(rotation[1, 0], rotation[0, 0])

    def reset(self, rng: np.random.Generator, layout: Layout | None = None) -> Observation:
        self.layout = layout or draw_layout(self._rules, self._settings.obstacle_range, rng)
        self._restart(rng)
        self.data.qpos[:] = self._stance
        self._decisions = self._fallen_decisions = 0
        # A stream of its own, so that both physics draw the same layouts and actions from `rng`.
        self._jitter_rng = np.random.default_rng(copy.deepcopy(rng).integers(2**63))
        return self._observe()

    def step(self, primitive: int) -> Outcome:
        before_mm = self.source_distances_mm()
        start = self.data.qpos.copy()
        if not self.controller.bout_ticks:
            self._pinned_root = start[:7]
        if not self._act(Primitive(primitive)):
            # A wild last observation would corrupt the statistics and pay curious drives.
            self.data.qpos[:], self.data.qvel[:] = start, 0
            return Outcome(self._observation, 0.0, Ending.DIVERGED)
        self._decisions += 1
        fallen = self.data.qpos[2] < _FALLEN_BELOW_MM
        self._fallen_decisions = self._fallen_decisions + 1 if fallen else 0

        after_mm = self.source_distances_mm()
        entered = (after_mm <= _SOURCE_RADIUS_MM) & (before_mm > _SOURCE_RADIUS_MM)
        reward = _SOURCE_REWARD * entered.sum()
        if self._settings.task == "odor":
            reward += before_mm[0] - after_mm[0] - _DECISION_COST
        observation = self._observe()
        if len(self._jitter) and any(DESCENDING_SIGNALS[Primitive(primitive)]):
            observation.proprioception[FELT_VELOCITIES] += self._jitter_rng.normal(0, self._jitter)
        return Outcome(observation, float(reward), self._ending(bool(entered.any())))

    def _ending(self, reached_source: bool) -> Ending | None:
        if reached_source and self._settings.task == "odor":
            return Ending.REACHED_SOURCE
        if self._fallen_decisions >= _FALLEN_DECISIONS:
            return Ending.FELL
        if np.abs(self.data.qpos[:2]).max() > _HALF_WIDTH_MM:
            return Ending.LEFT_ARENA
        if self._decisions >= self._settings.episode_decisions:
            return Ending.TIME_LIMIT
        return None

    def _simulate(self, controls: np.ndarray) -> None:
        if self.controller.bout_ticks:
            self._simulate_pinned(controls)
            return
        while len(controls) and not self.data.warning.number.any():
            start_mm, leeway_mm = self.position_mm[:2], self._assign_slots()
            stepper = Stepper(self.model, self.data)
            strayed = np.hypot(*(stepper.run(controls)[:-1, :2] - start_mm).T) > leeway_mm
            if not strayed.any():
                return
            # An obstacle without a slot came within reach: keep only the steps before that.
            sound_steps = strayed.argmax() + 1
            stepper.run(controls[:sound_steps])
            controls = controls[sound_steps:]

    def _simulate_pinned(self, controls: np.ndarray) -> None:
        """Grooming puts the thorax back before every step, which MuJoCo's own loop cannot do."""
        model, data, step = self.model, self.data, mujoco.mj_step
        ctrl, root, root_velocity = data.ctrl, data.qpos[:7], data.qvel[:6]
        root[:] = self._pinned_root
        self._assign_slots()
        for row in controls:
            ctrl[:], root[:], root_velocity[:] = row, self._pinned_root, 0
            step(model, data)
        if model.opt.timestep > TICK_S:
            # The exact step lets the thorax sag too little to feel. A coarse one would not.
            root[:], root_velocity[:] = self._pinned_root, 0

    def _assign_slots(self) -> float:
        """Give the slots to the nearest obstacles. Returns how far the fly may go on them."""
        obstacles, slots = self.layout.obstacles_mm, self.model.nmocap
        distances = np.hypot(*(obstacles - self.data.qpos[:2]).T)
        order = distances.argsort(kind="stable")
        # In the layout's order, so that contacts are summed as in a model with every pair.
        self.data.mocap_pos[: len(order), :2] = obstacles[np.sort(order[:slots])]
        nearest_left_out_mm = distances[order[slots:]].min(initial=math.inf)
        return nearest_left_out_mm - OBSTACLE_RADIUS_MM - LEG_REACH_MM

    def _observe(self) -> Observation:
        data = self.data
        # The senses need positions only, so the rest of a forward pass is skipped.
        mujoco.mj_kinematics(self.model, data)
        mujoco.mj_camlight(self.model, data)
        to_body = self._root_rotation().T
        # MuJoCo keeps a free joint's angular velocity in the body frame already.
        root_terms = [data.qpos[2:3], -to_body[:, 2], to_body @ data.qvel[:3], data.qvel[3:6]]
        self._observation = Observation(
            self.eyes.look(data, self.layout.obstacles_mm),
            smell(data.site_xpos[self._sensor_ids], self.layout.sources_mm),
            self._proprioception(np.concatenate(root_terms)),
        )
        return self._observation

    def _root_rotation(self) -> np.ndarray:
        rotation = np.empty(9)
        mujoco.mju_quat2Mat(rotation, self.data.qpos[3:7])
        return rotation.reshape(3, 3)

    def source_distances_mm(self) -> np.ndarray:
        return np.hypot(*(self.layout.sources_mm - self.data.qpos[:2]).T)
