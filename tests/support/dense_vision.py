"""The plain way to see: MuJoCo casts a ray per camera pixel, and FlyGym's retina pools them."""

from functools import cache

import mujoco
import numpy as np
from flygym.vision.retina import Retina

from flywill.worlds.arena import arena_model
from flywill.worlds.eyes import base_colour

ROWS, COLUMNS = 512, 450
VISIBLE_GROUPS = np.array([1, 0, 0, 1, 0, 0], np.uint8)  # the fly's visible parts; obstacles


@cache
def flygym_retina():
    return Retina()


def camera_image(model, data, camera):
    focal = ROWS / 2 / np.tan(np.radians(model.cam_fovy[camera] / 2))
    down, right = np.mgrid[:ROWS, :COLUMNS].reshape(2, -1) + 0.5
    rays = np.stack([right - COLUMNS / 2, ROWS / 2 - down, np.full_like(down, -focal)], axis=1)
    rays = rays @ data.cam_xmat[camera].reshape(3, 3).T
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    geoms, distances, normals = np.empty(len(rays), np.int32), np.empty(len(rays)), rays.copy()
    eye = data.cam_xpos[camera]
    mujoco.mj_multiRay(
        model, data, eye, rays.ravel(), VISIBLE_GROUPS, True, -1,
        geoms, distances, normals.ravel(), len(rays), 1e4,
    )  # fmt: skip

    is_body = model.geom_type == mujoco.mjtGeom.mjGEOM_MESH
    palette = np.array(
        [base_colour(model, g) if is_body[g] else (0, 0, 0) for g in range(model.ngeom)]
    )
    image = palette[geoms] * np.maximum(0, normals[:, 2:])
    squares = np.floor((eye + distances[:, None] * rays)[:, :2] / 2).sum(axis=1) % 2
    on_floor = geoms == model.geom("ground_plane").id
    image[on_floor] = (0.3 + 0.1 * squares[on_floor])[:, None]
    image[geoms < 0] = 1
    return np.round(255 * image).astype(np.uint8).reshape(ROWS, COLUMNS, 3)


def dense_vision(qpos, obstacles_mm):
    """The (2, 2, 32, 32) observation, and the ommatidium that each of its cells copies."""
    model = arena_model(50)
    data = mujoco.MjData(model)
    data.qpos[:] = qpos
    data.mocap_pos[: len(obstacles_mm), :2] = obstacles_mm
    mujoco.mj_forward(model, data)
    retina = flygym_retina()
    cells = np.arange(32)
    ids = retina.ommatidia_id_map[np.ix_(16 * cells + 8, (2 * cells + 1) * 450 // 64)]
    eyes = []
    for camera in range(2):
        readings = retina.fisheye_image_to_hex_pxls(camera_image(model, data, camera))
        eyes.append(np.vstack([[0, 0], readings])[ids].transpose(2, 0, 1))
    return np.array(eyes), ids


def live_error(vision, qpos, obstacles_mm):
    """Mean absolute error over the 1,246 live values, each counted once."""
    expected, ids = dense_vision(qpos, obstacles_mm)
    kept, first_cells = np.unique(ids, return_index=True)
    errors = np.abs(vision - expected).sum(axis=1).reshape(2, -1)[:, first_cells[kept > 0]]
    assert errors.size == 1246
    return errors.mean()
