"""Read one trial from Physion's HDF5 schema."""

import io
import math
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np

from flywill.datasets.physion.names import CLOTH, PRIMITIVES, RAMP
from flywill.errors import FlywillError

FRAME_S = 0.01
EVENTS = "enter", "stay", "exit"
BOUNDS = ("left", "right"), ("bottom", "top"), ("back", "front")
FRAMES = range(16, 10_001)
"""Fewer hold no outcome four steps ahead."""
MAX_OBJECTS = 100
_MAX_VALUES = 50_000_000
_SIZE_TOLERANCE = 0.02


class Mesh(NamedTuple):
    vertices_m: np.ndarray
    """At their true size, about the object's pivot."""
    faces: np.ndarray


class Trial(NamedTuple):
    """Objects are in the file's order. Arrays of motion are (frame, object, axis)."""

    models: list[str]
    distractors: int
    """With the occluders: the fixed objects that take no part."""
    generated: bool
    positions_m: np.ndarray
    rotations: np.ndarray
    """Quaternions, scalar last."""
    velocities_m_s: np.ndarray
    collisions: np.ndarray
    """A row per event: frame, both objects, and an index into EVENTS."""
    meshes: list[Mesh]
    particles_m: list[np.ndarray]
    """In Drape, in place of the meshes: (frame, particle, 3) for each object."""


def read_trial(file: Path | bytes) -> Trial:
    try:
        with h5py.File(io.BytesIO(file) if isinstance(file, bytes) else file, "r") as opened:
            return _read(opened["static"], opened["frames"])
    except FlywillError:
        raise
    except (OSError, LookupError, ValueError, TypeError, RuntimeError) as error:
        raise FlywillError(f"it is not a whole Physion trial ({error})") from None


def _read(static: h5py.Group, frames: h5py.Group) -> Trial:
    ids = _array(static, "object_ids", int)
    if len(frames) not in FRAMES or not 1 <= len(ids) <= MAX_OBJECTS:
        raise FlywillError(
            f"it has {len(frames)} frames and {len(ids)} objects, "
            f"not {FRAMES.start} to {FRAMES.stop - 1:,} and 1 to {MAX_OBJECTS}"
        )
    names = [f"{number:04}" for number in range(len(frames))]
    models = [name.decode() for name in static["model_names"]]
    scales = _array(static, "scale").reshape(len(ids), 3)
    if len(models) != len(ids):
        raise FlywillError(f"it names {len(models)} models for {len(ids)} objects")
    if models[2:3] == [RAMP]:  # these two rows are then exchanged, unlike the meshes and poses
        models[1:3], scales[1:3] = models[2:0:-1], scales[[2, 1]]

    def over_time(path: str) -> np.ndarray:
        return np.array([_array(frames, f"{name}/{path}") for name in names])

    def states(name: str, width: int = 3) -> np.ndarray:
        return over_time(f"objects/{name}").reshape(len(names), len(ids), width)

    meshes, particles_m, events = [], [], []
    if CLOTH in models:  # its rigid-body records need not follow the particle solver
        stored = set(frames[f"{names[0]}/particles"]) | {str(ids[models.index(CLOTH)])}
        nothing = np.empty((len(names), 0, 3), np.float32)
        tracks = (over_time(f"particles/{i}") if str(i) in stored else nothing for i in ids)
        particles_m = [track[..., :3] if track.size else nothing for track in tracks]
        centres_m = (
            track.mean(1, dtype=float) if track.size else states("positions")[:, row]
            for row, track in enumerate(particles_m)
        )
        positions_m = np.stack(list(centres_m), 1)
        rotations = np.tile([0.0, 0, 0, 1], (len(names), len(ids), 1))
        velocities_m_s = np.gradient(positions_m, FRAME_S, axis=0)
    else:
        positions_m, velocities_m_s = states("positions"), states("velocities")
        rotations = states("rotations", 4)
        for row, (model, scale) in enumerate(zip(models, scales, strict=True)):
            meshes.append(_mesh(static, frames[names[0]], row, model, scale))
        rows = {identity: row for row, identity in enumerate(ids.tolist())}
        for frame, name in enumerate(names):
            events += [(frame, *event) for event in _collisions(frames, name, rows)]
    return Trial(
        models,
        len(ids) - len(static["mass"]),
        "generated_by" in static,
        positions_m,
        rotations,
        velocities_m_s,
        np.array(events, int).reshape(-1, 4),
        meshes,
        particles_m,
    )


def _mesh(static: h5py.Group, frame: h5py.Group, row: int, model: str, scale: np.ndarray) -> Mesh:
    vertices = _array(static, f"mesh/vertices_{row}").reshape(-1, 3)
    faces = _array(static, f"mesh/faces_{row}", int).reshape(-1, 3)
    if not len(vertices):
        return Mesh(vertices, faces[:0])
    if faces.size and not 0 <= faces.min() <= faces.max() < len(vertices):
        raise FlywillError(f"a face of its {model} names a vertex that is not there")
    if model not in PRIMITIVES:
        # Some furniture's meshes have the wrong size. Its bounding points have the right one.
        ends = np.array([[_array(frame, f"objects/{end}")[row] for end in pair] for pair in BOUNDS])
        true_m, extents = np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1), np.ptp(vertices, axis=0)
        wrong = ~np.isclose(scale * extents, true_m, _SIZE_TOLERANCE) & (extents * true_m > 0)
        scale = np.divide(true_m, extents, out=scale.copy(), where=wrong)
    return Mesh(vertices * scale, faces)


def _collisions(frames: h5py.Group, name: str, rows: dict[int, int]) -> list[tuple[int, ...]]:
    pairs = _array(frames, f"{name}/collisions/object_ids", int).reshape(-1, 2).tolist()
    states = _array(frames, f"{name}/collisions/states", "S5").ravel().tolist() if pairs else []
    return [
        (*sorted((rows[first], rows[second])), EVENTS.index(state.decode()))
        for (first, second), state in zip(pairs, states, strict=True)
        if first in rows and second in rows
    ]


def _array(group: h5py.Group, path: str, kind: Any = np.float32) -> np.ndarray:
    """Through h5py's low-level calls, since a trial holds thousands of tiny datasets."""
    dataset = h5py.h5d.open(group.id, path.encode())
    shape = dataset.shape
    if math.prod(shape) > _MAX_VALUES:
        raise FlywillError(f"its {path} holds over {_MAX_VALUES:,} values")
    values = np.empty(shape, kind)
    if values.size:
        dataset.read(h5py.h5s.ALL, h5py.h5s.ALL, values)
    if kind is np.float32 and not np.isfinite(values).all():
        raise FlywillError(f"its {path} is not finite")
    return values
