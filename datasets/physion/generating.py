"""Generated trials, written in Physion's HDF5 schema. They hold no images or contact points."""

import io
from typing import Any, NamedTuple

import h5py
import numpy as np
from scipy.ndimage import zoom
from scipy.spatial.transform import Rotation

from flywill.datasets.physion.layouts import Layout, draw_layout
from flywill.datasets.physion.names import CLOTH, SCENARIOS
from flywill.datasets.physion.packing import DRAPE_SPACING_M
from flywill.datasets.physion.shapes import unit_mesh
from flywill.datasets.physion.simulation import (
    CLOTH_SPACING_M,
    CLOTH_VERTICES,
    FLOOR,
    Frame,
    simulate,
)
from flywill.datasets.physion.trial import BOUNDS, FRAME_S, Mesh
from flywill.datasets.physion.voxels import voxelise
from flywill.errors import FlywillError

_ATTEMPTS = 10


class Recipe(NamedTuple):
    """Fixes a generated trial."""

    scenario: str
    split: str
    seed: int
    number: int

    @property
    def name(self) -> str:
        return f"generated_{self.scenario}_{self.split}_seed{self.seed}_{self.number:04}"

    @property
    def trial_path(self) -> str:
        return f"{self.split}/{self.scenario.title()}/{self.name}.hdf5"

    @property
    def video_path(self) -> str:
        return f"videos/{self.name}.mp4"

    def play(self) -> tuple[Layout, list[Frame]]:
        key = self.seed, SCENARIOS.index(self.scenario), self.split == "test", self.number
        rng = np.random.default_rng(key)
        for _ in range(_ATTEMPTS):
            if frames := simulate(layout := draw_layout(self.scenario, rng)):
                return layout, frames
        raise FlywillError(f"MuJoCo could not simulate {self.name}: choose another --seed")


def to_hdf5(name: str, layout: Layout, frames: list[Frame]) -> bytes:
    content = io.BytesIO()
    with h5py.File(content, "w") as file:
        for path, value in _static(name, layout).items():
            file[f"static/{path}"] = value
        with_groups = h5py.h5p.create(h5py.h5p.LINK_CREATE)
        with_groups.set_create_intermediate_group(True)
        for path, series in _series(layout, frames).items():
            for number, values in enumerate(map(np.array, series)):
                # The low-level calls take a third of the time, over thousands of tiny datasets.
                kind, shape = h5py.h5t.py_create(values.dtype), h5py.h5s.create_simple(values.shape)
                place = f"frames/{number:04}/{path}".encode()
                dataset = h5py.h5d.create(file.id, place, kind, shape, lcpl=with_groups)
                dataset.write(h5py.h5s.ALL, h5py.h5s.ALL, np.ascontiguousarray(values))
    return content.getvalue()


def _static(name: str, layout: Layout) -> dict[str, Any]:
    items, text = layout.items, h5py.string_dtype("ascii")
    taking_part = [item for item in items if item.mass_kg is not None]
    frictions = [float(item.friction) for item in taking_part]
    static: dict[str, Any] = {
        "generated_by": "flywill, with MuJoCo",
        "stimulus_name": name,
        "object_ids": np.arange(len(items)) + 1,
        "model_names": np.array([item.model for item in items], text),
        "scale": np.array([item.scale for item in items], np.float32),
        "mass": np.array([item.mass_kg for item in taking_part], float),
        "static_friction": frictions,
        "dynamic_friction": frictions,
        "distractors": np.array([item.model for item in items[len(taking_part) :]], text),
        "zone_id": 1,
        "target_id": layout.target + 1,
    }
    if push := layout.push:
        impulse = np.multiply(push.velocity_m_s, items[push.row].mass_kg or 0, dtype=np.float32)
        static |= {"probe_id": push.row + 1, "push_time": push.frame, "push_force": impulse}
    for row, item in enumerate(items):
        vertices, faces = np.empty((2, 0, 3)) if item.model == CLOTH else _unscaled(item.model)
        static[f"mesh/vertices_{row}"] = vertices.astype(np.float32)
        static[f"mesh/faces_{row}"] = faces.astype(np.int32)
    return static


def _series(layout: Layout, frames: list[Frame]) -> dict[str, Any]:
    """Each per-frame dataset, over all frames."""
    *arrays, touching, cloth_m, _ = zip(*frames, strict=True)
    positions_m, rotations, velocities_m_s, spins_rad_s = map(np.array, arrays)
    turns = Rotation.from_quat(rotations.reshape(-1, 4)).as_matrix().reshape(len(frames), -1, 3, 3)

    def placed(row: int, points_m: np.ndarray) -> np.ndarray:
        return points_m @ turns[:, row].mT + positions_m[:, row, None]

    moving = {
        "objects/positions": positions_m,
        "objects/rotations": rotations,
        "objects/velocities": velocities_m_s,
        "objects/angular_velocities": spins_rad_s,
    }
    marks = []
    for row, item in enumerate(layout.items):
        vertices, faces = _unscaled("cube" if item.model == CLOTH else item.model)
        mesh = Mesh(vertices * item.scale, faces)
        low_m, high_m = mesh.vertices_m.min(0), mesh.vertices_m.max(0)
        outwards_m = np.diag(high_m - low_m) / 2
        marks.append(
            placed(row, (low_m + high_m) / 2 + np.vstack([[0, 0, 0], -outwards_m, outwards_m]))
        )
        if layout.items[-1].model == CLOTH:
            solid = item.model != CLOTH
            track_m = placed(row, voxelise(mesh, DRAPE_SPACING_M)) if solid else _woven(cloth_m)
            # Solids that stand still are then exactly still.
            moving[f"particles/{row + 1}"] = track_m = track_m.round(4)
            moving[f"velocities/{row + 1}"] = (
                np.diff(track_m, axis=0, prepend=track_m[:1]) / FRAME_S
            )
    names = "center", *(pair[side] for side in (0, 1) for pair in BOUNDS)
    moving |= {f"objects/{name}": np.stack(marks, 1)[:, :, i] for i, name in enumerate(names)}

    pairs, states = [], []
    for before, now in zip([frozenset[tuple[int, int]](), *touching], touching, strict=False):
        events = sorted(pair for pair in before | now if pair[0] != FLOOR)
        kinds = ("exit" if p not in now else "stay" if p in before else "enter" for p in events)
        pairs.append(np.array(events, np.int32).reshape(-1, 2) + 1)
        states.append(np.array(list(kinds), "S"))
    return {path: values.astype(np.float32) for path, values in moving.items()} | {
        "collisions/object_ids": pairs,
        "collisions/states": states,
        "labels/target_contacting_zone": np.array([(0, layout.target) in now for now in touching]),
    }


def _unscaled(model: str) -> tuple[np.ndarray, np.ndarray]:
    return unit_mesh(model).vertices, unit_mesh(model).faces


def _woven(vertices_m: tuple[np.ndarray, ...]) -> np.ndarray:
    """Particles at Drape's spacing, between the vertices of the simulated cloth."""
    side = (CLOTH_VERTICES - 1) * round(CLOTH_SPACING_M / DRAPE_SPACING_M) + 1
    weights = zoom(np.eye(CLOTH_VERTICES), (side / CLOTH_VERTICES, 1), order=1)
    return np.kron(weights, weights) @ np.array(vertices_m)
