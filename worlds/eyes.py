"""Compound eyes that see by casting a few rays per ommatidium."""

from functools import cache

import mujoco
import numpy as np

from flywill.worlds.body import FLY
from flywill.worlds.raycast import Meshes, Rays, cast
from flywill.worlds.retina import retina, sample_rays

RAYS_PER_OMMATIDIUM = 4


class Eyes:
    def __init__(self, model: mujoco.MjModel) -> None:
        self._cameras = [model.camera(f"{FLY}/{side}_eye_cam_camera").id for side in "lr"]
        directions, weights = sample_rays(RAYS_PER_OMMATIDIUM)
        axes = directions.sum(axis=1)
        axes /= np.linalg.norm(axes, axis=1, keepdims=True)
        spread = np.linalg.norm(directions - axes[:, None], axis=2).max()
        self._rays = Rays(
            directions.astype(np.float32),
            weights.astype(np.float32),
            np.ascontiguousarray(axes.T, np.float32),
            float(spread),
            retina().channels,
        )
        self._meshes = _visible_meshes(model)

    @staticmethod
    @cache
    def of(model: mujoco.MjModel) -> "Eyes":
        """Eyes hold no state, so all flies of a model share one pair."""
        return Eyes(model)

    def look(self, data: mujoco.MjData, obstacles_mm: np.ndarray) -> np.ndarray:
        """Brightness as uint8 (eye, 623). `data` needs current kinematics and cameras."""
        scene = (self._meshes, data.geom_xpos, data.geom_xmat, obstacles_mm)
        return np.array(
            [cast(self._rays, data.cam_xpos[i], data.cam_xmat[i], *scene) for i in self._cameras]
        )


def base_colour(model: mujoco.MjModel, geom: int) -> np.ndarray:
    """A body part's flat RGB colour: its material times the mean of its texture."""
    material = model.geom_matid[geom]
    colour = model.mat_rgba[material, :3]
    texture = model.mat_texid[material, mujoco.mjtTextureRole.mjTEXROLE_RGB]
    if texture < 0:
        return colour
    texels = model.tex_data[model.tex_adr[texture] :][
        : 3 * model.tex_width[texture] * model.tex_height[texture]
    ]
    return colour * texels.reshape(-1, 3).mean(axis=0) / 255


def _visible_meshes(model: mujoco.MjModel) -> Meshes:
    """MuJoCo's own bounding-box trees, repacked in single precision."""
    geoms = np.flatnonzero(
        (model.geom_group == 0) & (model.geom_type == mujoco.mjtGeom.mjGEOM_MESH)
    )
    roots, nodes, children, triangles = [], [], [], []
    node_count = triangle_count = 0
    for mesh in model.geom_dataid[geoms]:
        tree = slice(model.mesh_bvhadr[mesh], model.mesh_bvhadr[mesh] + model.mesh_bvhnum[mesh])
        faces = model.mesh_face[model.mesh_faceadr[mesh] :][: model.mesh_facenum[mesh]]
        leaf_faces = model.bvh_nodeid[tree]
        is_leaf = leaf_faces >= 0
        links = model.bvh_child[tree] + node_count
        links[is_leaf, 0] = -1 - triangle_count - np.arange(is_leaf.sum())
        corners = model.mesh_vert[model.mesh_vertadr[mesh] + faces[leaf_faces[is_leaf]]]
        corners[:, 1:] -= corners[:, :1]
        roots.append(node_count)
        nodes.append(model.bvh_aabb[tree])
        children.append(links)
        triangles.append(corners)
        node_count += len(links)
        triangle_count += len(corners)
    return Meshes(
        geoms,
        np.array([base_colour(model, geom)[1:] for geom in geoms.tolist()], np.float32),
        np.array(roots),
        np.concatenate(nodes, dtype=np.float32),
        np.concatenate(children, dtype=np.int32),
        np.concatenate(triangles, dtype=np.float32),
    )
