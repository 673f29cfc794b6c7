"""Turn a trial into particles and object states."""

from itertools import combinations

import numpy as np
from scipy.spatial import cKDTree

from flywill.datasets.physion.names import CLOTH, PRIMITIVES
from flywill.datasets.physion.stimulus import Body, Stimulus
from flywill.datasets.physion.trial import EVENTS, Mesh, Trial
from flywill.datasets.physion.voxels import SPACING_M, voxelise
from flywill.errors import FlywillError

DRAPE_SPACING_M = 0.035
_TOUCHING_M = 1.5 * DRAPE_SPACING_M
_MOST_PARTICLES_OF_FURNITURE = 3000
_NEVER_DROPPED = PRIMITIVES | {"buddah", CLOTH}


def pack(trial: Trial, name: str, scenario: str) -> Stimulus:
    if trial.particles_m:
        collisions = _contacts(trial.particles_m)
        particles_m = [track_m * (SPACING_M / DRAPE_SPACING_M) for track_m in trial.particles_m]
    else:
        collisions = trial.collisions
        particles_m = list(map(_filled, trial.meshes, trial.models))

    bodies = []
    for row, (model, own_m) in enumerate(zip(trial.models, particles_m, strict=True)):
        dropped = own_m.shape[1] > _MOST_PARTICLES_OF_FURNITURE and model not in _NEVER_DROPPED
        motion = trial.positions_m[:, row], trial.rotations[:, row], trial.velocities_m_s[:, row]
        bodies.append(Body(model, *motion, own_m[:, :0] if dropped else own_m))
    if not any(body.particles_m.size for body in bodies):
        raise FlywillError("none of its objects has a mesh or particles")
    if not np.allclose(np.linalg.norm(trial.rotations, axis=-1), 1, atol=0.01):
        raise FlywillError("its rotations are not unit quaternions")
    return Stimulus(name, scenario, trial.generated, trial.distractors, collisions, bodies)


def _filled(mesh: Mesh, model: str) -> np.ndarray:
    try:
        return voxelise(mesh)[None]
    except FlywillError:  # too large to fill, and so far too large to keep
        if model in _NEVER_DROPPED:
            raise
        return np.empty((1, 0, 3), np.float32)


def _contacts(tracks_m: list[np.ndarray]) -> np.ndarray:
    """Events like the simulator's, for when two objects' particles come to touch and part."""
    events, rows = [], [row for row, track_m in enumerate(tracks_m) if track_m.size]
    for pair in combinations(rows, 2):
        first_m, second_m = (tracks_m[row] for row in pair)
        gaps_m = np.maximum(first_m.min(1) - second_m.max(1), second_m.min(1) - first_m.max(1))
        touching = gaps_m.max(1) < _TOUCHING_M
        for frame in np.flatnonzero(touching):
            tree = cKDTree(first_m[frame], balanced_tree=False, compact_nodes=False)
            nearest_m, _ = tree.query(second_m[frame], distance_upper_bound=_TOUCHING_M)
            touching[frame] = np.isfinite(nearest_m).any()
        for frame in np.flatnonzero(np.diff(touching, prepend=False)):
            events.append((frame, *pair, EVENTS.index("enter" if touching[frame] else "exit")))
    return np.array(sorted(events), int).reshape(-1, 4)
