"""Play a layout in MuJoCo.

Its world has y up, as Physion's has. Mechanics cannot tell a mirror image, so the numbers serve
unchanged for Physion's left-handed frame.
"""

import colorsys
from collections.abc import Iterable
from typing import NamedTuple

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from flywill.datasets.physion.layouts import Item, Layout, Push
from flywill.datasets.physion.names import CLOTH
from flywill.datasets.physion.shapes import convex_pieces
from flywill.datasets.physion.trial import FRAME_S

CLOTH_VERTICES, CLOTH_SPACING_M = 13, 0.105
FLOOR = -1
_STEPS_PER_FRAME = 5
_FRAMES = range(151, 303)
"""A trial ends in this range, as soon as all is at rest; one with a cloth, at its start."""
_AT_REST = 0.02


class Frame(NamedTuple):
    """Arrays have a row per object."""

    positions_m: np.ndarray
    rotations: np.ndarray
    """Quaternions, scalar last."""
    velocities_m_s: np.ndarray
    spins_rad_s: np.ndarray
    touching: frozenset[tuple[int, int]]
    """Pairs of rows, the lower first."""
    cloth_m: np.ndarray
    qpos: np.ndarray


def build_model(layout: Layout) -> mujoco.MjModel:
    """Body i + 1 is object i. The cloth's body is empty, and its vertices' bodies follow."""
    has_cloth = layout.items[-1].model == CLOTH
    meshes = {
        f'<mesh name="{row}_{i}" vertex="{_text((piece.vertices * item.scale).flat)}"/>'
        for row, item in enumerate(layout.items)
        for i, piece in enumerate([] if item.model == CLOTH else convex_pieces(item.model))
    }
    return mujoco.MjModel.from_xml_string(f"""
        <mujoco>
          <option timestep="{FRAME_S / _STEPS_PER_FRAME}" gravity="0 -9.81 0"
              solver="{"CG" if has_cloth else "Newton"}" tolerance="1e-6" sleep_tolerance="0.005">
            <flag sleep="{"disable" if has_cloth else "enable"}"/>
          </option>
          <size memory="50M"/>
          <!-- Within the gap, objects count as touching, so that rattling is not colliding. -->
          <default><geom solref="0.008 0.7" gap="0.005"/></default>
          <visual>
            <headlight ambient=".4 .4 .4"/><quality shadowsize="1024" offsamples="0"/>
          </visual>
          <asset>{"".join(sorted(meshes))}</asset>
          <worldbody>
            <light pos="2 6 3" dir="-2 -6 -3" diffuse=".5 .5 .5" cutoff="60"/>
            <camera name="view" pos="0.5 2.2 4.6" xyaxes="1 0 0 0 0.94 -0.34"/>
            <geom type="plane" size="20 20 1" zaxis="0 1 0" friction="0.2" rgba=".7 .68 .64 1"/>
            {"".join(_body(row, item) for row, item in enumerate(layout.items))}
          </worldbody>
        </mujoco>""")


def simulate(layout: Layout) -> list[Frame] | None:
    """None if MuJoCo warned of anything, such as a divergence."""
    model, push = build_model(layout), layout.push
    data, frames = mujoco.MjData(model), list[Frame]()
    while len(frames) < _FRAMES.stop - 1:
        mujoco.mj_forward(model, data)
        frames.append(_observe(data, len(layout.items), frames[-1].touching if frames else ()))
        if len(frames) >= _FRAMES.start and (model.nflex or np.abs(data.qvel).max() < _AT_REST):
            break
        if push and push.frame == len(frames) - 1:
            _apply(data, push)
        mujoco.mj_step(model, data)
        data.qfrc_applied[:] = 0
        mujoco.mj_step(model, data, _STEPS_PER_FRAME - 1)
    return None if data.warning.number.any() else frames


def _text(numbers: Iterable[float]) -> str:
    return " ".join(f"{number:.6g}" for number in numbers)


def _body(row: int, item: Item) -> str:
    turn = Rotation.from_euler("zy", [item.tilt_deg, item.yaw_deg], degrees=True)
    look = f'rgba="{_text(colorsys.hsv_to_rgb((0.14 + 0.382 * row) % 1, 0.65, 0.85))} 1"'
    if item.model == CLOTH:
        content = f"""
            <flexcomp name="cloth" type="grid" dim="2" euler="90 0 0" radius="0.015" {look}
                count="{CLOTH_VERTICES} {CLOTH_VERTICES} 1" spacing="{_text([CLOTH_SPACING_M] * 3)}"
                mass="{item.mass_kg}">
              <edge equality="true" solref="0.03 1" damping="0.002"/>
              <contact selfcollide="none" friction="{item.friction}" solref="0.008 1"/>
            </flexcomp>"""
    else:
        half = np.array(item.scale) / 2
        exact = {"cube": "box", "sphere": "ellipsoid"}.get(item.model)
        shapes = [f'type="mesh" mesh="{row}_{i}"' for i in range(len(convex_pieces(item.model)))]
        if exact:
            shapes = [f'type="{exact}" size="{_text(half)}" pos="0 {half[1]} 0"']
        mass_kg = (item.mass_kg or 1) / len(shapes)
        content = ("" if item.fixed else "<freejoint/>") + "".join(
            f'<geom {shape} mass="{mass_kg}" friction="{item.friction}" {look}/>'
            for shape in shapes
        )
    pose = f'pos="{_text(item.position_m)}" quat="{_text(turn.as_quat(scalar_first=True))}"'
    return f'<body name="{row}" {pose}>{content}</body>'


def _apply(data: mujoco.MjData, push: Push) -> None:
    """An impulse, as a force that lasts one step."""
    model, body = data.model, push.row + 1
    force_n = model.body_mass[body] * np.array(push.velocity_m_s) / model.opt.timestep
    point_m = data.xipos[body] + (0, push.height_m, 0)
    mujoco.mj_applyFT(model, data, force_n, np.zeros(3), point_m, body, data.qfrc_applied)


def _observe(data: mujoco.MjData, count: int, touched: Iterable[tuple[int, int]]) -> Frame:
    model, bodies = data.model, slice(1, count + 1)
    geoms = data.contact.geom
    rows = np.sort(np.where(geoms < 0, count, model.geom_bodyid[geoms]) - 1, axis=1)
    # MuJoCo looks for no contacts among sleeping bodies, so theirs go on as they were.
    awake = data.body_awake[: count + 1] == 1
    kept = (pair for pair in touched if not (awake[pair[0] + 1] or awake[pair[1] + 1]))
    motions = np.zeros((count, 6))
    for row in np.flatnonzero(awake[bodies]):
        mujoco.mj_objectVelocity(model, data, mujoco.mjtObj.mjOBJ_BODY, row + 1, motions[row], 0)
    return Frame(
        data.xpos[bodies].copy(),
        np.roll(data.xquat[bodies], -1, axis=1),
        motions[:, 3:],
        motions[:, :3],
        frozenset([*map(tuple, rows.tolist()), *kept]),
        data.flexvert_xpos.copy(),
        data.qpos.copy(),
    )
