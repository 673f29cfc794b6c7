"""Compiled ray casting against sky, floor, obstacles and the fly's own meshes.

One light shines straight down, so a surface shows its colour times max(0, normal's z).
"""

from typing import Any, NamedTuple

import numba
import numpy as np

from flywill.worlds.layout import OBSTACLE_HEIGHT_MM, OBSTACLE_RADIUS_MM

CHECKER_MM = 2.0
_SKY, _DARK_SQUARE, _LIGHT_SQUARE = 1.0, 0.3, 0.4
_FAR = np.float32(1e9)
_TINY = np.float32(1e-12)
_ZERO, _ONE = np.float32(0), np.float32(1)
_OBSTACLE_BOUND_MM = float(np.hypot(OBSTACLE_RADIUS_MM, OBSTACLE_HEIGHT_MM / 2))

_compiled = numba.njit(cache=True, error_model="numpy")
_inlined = numba.njit(inline="always", error_model="numpy")

type Real = Any  # a float32 wherever speed matters
type Vector = tuple[Real, Real, Real]


class Rays(NamedTuple):
    """One eye's rays, in its camera's frame."""

    directions: np.ndarray
    """(ommatidium, ray, 3)."""
    weights: np.ndarray
    axes: np.ndarray
    """(3, ommatidium): each bundle's central direction."""
    spread: float
    """The longest distance between a unit ray and its bundle's axis."""
    channels: np.ndarray


class Meshes(NamedTuple):
    geoms: np.ndarray
    colours: np.ndarray
    """(mesh, 2): green, blue."""
    roots: np.ndarray
    boxes: np.ndarray
    """(node, 6): centre and half-sizes, in the geom's frame."""
    children: np.ndarray
    """(node, 2). A leaf holds -1 - its triangle's index in the first place."""
    triangles: np.ndarray
    """(triangle, 3, 3): one corner and the two edges that leave it."""


@_inlined
def _dot(a: Vector, b: Vector) -> Real:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@_inlined
def _cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@_inlined
def _minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@_inlined
def _vector(array: np.ndarray, start: int) -> Vector:
    return np.float32(array[start]), np.float32(array[start + 1]), np.float32(array[start + 2])


@_inlined
def _rows(matrix: np.ndarray) -> tuple[Vector, Vector, Vector]:
    return _vector(matrix, 0), _vector(matrix, 3), _vector(matrix, 6)


@_inlined
def _rotate(rows: tuple[Vector, Vector, Vector], v: Vector) -> Vector:
    return _dot(rows[0], v), _dot(rows[1], v), _dot(rows[2], v)


@_inlined
def _unrotate(rows: tuple[Vector, Vector, Vector], v: Vector) -> Vector:
    x, y, z = rows
    return _dot((x[0], y[0], z[0]), v), _dot((x[1], y[1], z[1]), v), _dot((x[2], y[2], z[2]), v)


@_inlined
def _inverse(v: Vector) -> Vector:
    return _ONE / (v[0] + _TINY), _ONE / (v[1] + _TINY), _ONE / (v[2] + _TINY)


@_inlined
def _box_entry(boxes: np.ndarray, node: int, origin: Vector, inverse: Vector, pad: Real) -> Real:
    """How far along a ray a box begins, or `_FAR` if the ray misses it."""
    x = (boxes[node, 0] - origin[0]) * inverse[0]
    y = (boxes[node, 1] - origin[1]) * inverse[1]
    z = (boxes[node, 2] - origin[2]) * inverse[2]
    half_x = (boxes[node, 3] + pad) * abs(inverse[0])
    half_y = (boxes[node, 4] + pad) * abs(inverse[1])
    half_z = (boxes[node, 5] + pad) * abs(inverse[2])
    entry = max(max(x - half_x, y - half_y), max(z - half_z, _ZERO))
    return entry if entry <= min(min(x + half_x, y + half_y), z + half_z) else _FAR


@_inlined
def _edges(triangles: np.ndarray, i: int) -> tuple[Vector, Vector]:
    t = triangles
    return (t[i, 1, 0], t[i, 1, 1], t[i, 1, 2]), (t[i, 2, 0], t[i, 2, 1], t[i, 2, 2])


@_inlined
def _triangle_distance(triangles: np.ndarray, i: int, origin: Vector, ray: Vector) -> Real:
    """Möller and Trumbore's test."""
    first, second = _edges(triangles, i)
    offset = _minus(origin, (triangles[i, 0, 0], triangles[i, 0, 1], triangles[i, 0, 2]))
    p, q = _cross(ray, second), _cross(offset, first)
    scale = _ONE / _dot(first, p)
    u, v, distance = _dot(offset, p) * scale, _dot(ray, q) * scale, _dot(second, q) * scale
    return distance if u >= 0 and v >= 0 and u + v <= 1 and distance > 0 else _FAR


@_inlined
def _obstacle_distance(x: Real, y: Real, height: Real, ray: Vector) -> Real:
    """From an eye at `height` to an upright cylinder centred (x, y) away from it."""
    planar = ray[0] * ray[0] + ray[1] * ray[1]
    along = x * ray[0] + y * ray[1]
    discriminant = along * along - planar * (x * x + y * y - OBSTACLE_RADIUS_MM**2)
    if discriminant <= 0:
        return _FAR
    root, climb = np.sqrt(discriminant), ray[2] + _TINY
    base, top = -height / climb, (OBSTACLE_HEIGHT_MM - height) / climb
    entry = max((along - root) / planar, min(base, top))
    leave = min((along + root) / planar, max(base, top))
    if entry > leave or leave <= 0:
        return _FAR
    # The head passes through obstacles, so an eye can be inside one.
    return entry if entry > 0 else leave


@_compiled
def _bundles_towards(rays: Rays, centre: Vector, radius: Real, found: np.ndarray) -> int:
    """List in `found` the ommatidia whose rays may meet a sphere, given in the camera's frame."""
    distance = np.sqrt(_dot(centre, centre))
    reach = radius + rays.spread * (distance + radius)
    least = np.float32(np.sqrt(distance**2 - reach**2) if distance > reach else -_FAR)
    axes, count = rays.axes, 0
    for i in range(axes.shape[1]):
        found[count] = i
        count += _dot((axes[0, i], axes[1, i], axes[2, i]), centre) >= least
    return count


@_compiled
def cast(
    rays: Rays,
    eye_position: np.ndarray,
    eye_rotation: np.ndarray,
    meshes: Meshes,
    geom_positions: np.ndarray,
    geom_rotations: np.ndarray,
    obstacles_mm: np.ndarray,
) -> np.ndarray:
    """What each ommatidium of one eye reads, as uint8."""
    eye, camera = _vector(eye_position, 0), _rows(eye_rotation)
    directions, axes = rays.directions, rays.axes
    boxes, children, triangles = meshes.boxes, meshes.children, meshes.triangles
    ommatidia, bundle = rays.weights.shape
    world = np.empty_like(directions)
    depth = np.full((ommatidia, bundle), _FAR)
    shade = np.full((ommatidia, bundle), np.float32(_SKY))
    found = np.empty(ommatidia + 1, np.int64)

    for i in range(ommatidia):
        for k in range(bundle):
            ray = _rotate(camera, (directions[i, k, 0], directions[i, k, 1], directions[i, k, 2]))
            world[i, k, 0], world[i, k, 1], world[i, k, 2] = ray
            if ray[2] < -1e-6 and eye[2] > 0:
                depth[i, k] = distance = -eye[2] / ray[2]
                column = int(np.floor((eye[0] + distance * ray[0]) / CHECKER_MM))
                row = int(np.floor((eye[1] + distance * ray[1]) / CHECKER_MM))
                shade[i, k] = _LIGHT_SQUARE if (row + column) & 1 else _DARK_SQUARE

    for obstacle in range(len(obstacles_mm)):
        x = np.float32(obstacles_mm[obstacle, 0] - eye[0])
        y = np.float32(obstacles_mm[obstacle, 1] - eye[1])
        centre = _unrotate(camera, (x, y, np.float32(OBSTACLE_HEIGHT_MM / 2 - eye[2])))
        for i in found[: _bundles_towards(rays, centre, _OBSTACLE_BOUND_MM, found)]:
            for k in range(bundle):
                ray = world[i, k, 0], world[i, k, 1], world[i, k, 2]
                distance = _obstacle_distance(x, y, eye[2], ray)
                if distance < depth[i, k]:
                    depth[i, k], shade[i, k] = distance, 0

    pending, entries = np.empty(64, np.int32), np.empty(64, np.float32)
    for mesh, geom in enumerate(meshes.geoms):
        frame, root = _rows(geom_rotations[geom]), meshes.roots[mesh]
        origin = _unrotate(frame, _minus(eye, _vector(geom_positions[geom], 0)))
        offset, half = _minus(_vector(boxes[root], 0), origin), _vector(boxes[root], 3)
        radius = np.sqrt(_dot(half, half))
        pad = np.float32(rays.spread * (np.sqrt(_dot(offset, offset)) + radius))
        centre = _unrotate(camera, _rotate(frame, offset))
        for i in found[: _bundles_towards(rays, centre, np.float64(radius), found)]:
            axis = _unrotate(frame, _rotate(camera, (axes[0, i], axes[1, i], axes[2, i])))
            if _box_entry(boxes, root, origin, _inverse(axis), pad) == _FAR:
                continue
            for k in range(bundle):
                ray = _unrotate(frame, (world[i, k, 0], world[i, k, 1], world[i, k, 2]))
                inverse, nearest, hit = _inverse(ray), depth[i, k], -1
                pending[0], entries[0] = root, _box_entry(boxes, root, origin, inverse, _ZERO)
                waiting = 1
                while waiting:
                    waiting -= 1
                    if entries[waiting] >= nearest:
                        continue
                    near, far = children[pending[waiting], 0], children[pending[waiting], 1]
                    if near < 0:
                        distance = _triangle_distance(triangles, -1 - near, origin, ray)
                        if distance < nearest:
                            nearest, hit = distance, -1 - near
                        continue
                    near_entry = _box_entry(boxes, near, origin, inverse, _ZERO)
                    far_entry = _box_entry(boxes, far, origin, inverse, _ZERO)
                    swap = far_entry < near_entry
                    pending[waiting] = near if swap else far
                    entries[waiting] = max(near_entry, far_entry)
                    waiting += entries[waiting] < nearest
                    pending[waiting] = far if swap else near
                    entries[waiting] = min(near_entry, far_entry)
                    waiting += 1
                if hit >= 0:
                    first, second = _edges(triangles, hit)
                    normal = _cross(first, second)
                    upward = _dot(frame[2], normal) / np.sqrt(_dot(normal, normal))
                    depth[i, k] = nearest
                    shade[i, k] = meshes.colours[mesh, rays.channels[i]] * max(upward, _ZERO)

    return ((shade * rays.weights).sum(axis=1) * 255 + 0.5).astype(np.uint8)
