"""Fill a mesh with particles."""

import numpy as np
import trimesh

from flywill.datasets.physion.trial import Mesh
from flywill.errors import FlywillError

SPACING_M = 0.05
_MOST_CELLS_ON_AN_AXIS = 508
_SAMPLES_PER_CELL = 40
"""So many that a wall has no hole for the filling to leak through."""
_MAX_SAMPLES = 10_000_000


def voxelise(mesh: Mesh, spacing_m: float = SPACING_M) -> np.ndarray:
    """The centres of the cells that the surface touches or encloses. Thin walls are kept."""
    surface = trimesh.Trimesh(*mesh, process=False)
    if not len(mesh.faces) or not surface.area:
        return np.empty((0, 3), np.float32)
    samples = _SAMPLES_PER_CELL * (1 + int(surface.area / spacing_m**2))
    if samples > _MAX_SAMPLES:
        raise FlywillError(f"a mesh has a surface of {surface.area:,.0f} m², too large to fill")
    cells = (surface.extents / (0.9999 * spacing_m)).clip(1, _MOST_CELLS_ON_AN_AXIS).astype(int)
    first_m = surface.bounds.mean(0) - (cells - 1) / 2 * spacing_m
    points_m = trimesh.sample.sample_surface(surface, samples, seed=0)[0]
    touched = np.zeros(cells, bool)
    touched[*((points_m - first_m) / spacing_m).round().clip(0, cells - 1).astype(int).T] = True
    filled = trimesh.voxel.VoxelGrid(touched).fill().sparse_indices
    return (first_m + spacing_m * filled).astype(np.float32)
