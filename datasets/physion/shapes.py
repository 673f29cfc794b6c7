"""Unit shapes for generated trials, as convex pieces. They stand on their pivot, with y up."""

from functools import cache
from typing import cast

import numpy as np
import trimesh

from flywill.datasets.physion.names import RAMP

type Profile = list[tuple[float, float]]
"""Pairs of a radius and a height."""


def _turned(profile: Profile, angles_rad: np.ndarray) -> np.ndarray:
    return np.array([(r * np.cos(a), y, r * np.sin(a)) for r, y in profile for a in angles_rad])


def _solid(profile: Profile, sides: int = 20) -> list[np.ndarray]:
    return [_turned(profile, 2 * np.pi * (np.arange(sides) + 0.5) / sides)]


def _ring(profile: Profile, sectors: int = 10) -> list[np.ndarray]:
    return [_turned(profile, 2 * np.pi * np.array([i, i + 1]) / sectors) for i in range(sectors)]


_WALL, _CORNER = [(0.5, 0.0), (0.5, 1.0)], 0.5**0.5
_RAMP_SIDE = (-3, 0), (3, 0), (-1.75, 0.55), (-3, 0.55)
_POINTS = {
    "cube": _solid([(_CORNER, 0), (_CORNER, 1)], 4),
    "cylinder": _solid(_WALL),
    "pentagon": _solid(_WALL, 5),
    "triangular_prism": _solid(_WALL, 3),
    "cone": _solid([(0.5, 0), (0, 1)]),
    "pyramid": _solid([(_CORNER, 0), (0, 1)], 4),
    "sphere": _solid([(np.sin(a) / 2, (1 - np.cos(a)) / 2) for a in np.linspace(0, np.pi, 13)]),
    "dumbbell": [
        *_solid([(0.5, 0), (0.5, 0.2)]),
        *_solid([(0.2, 0.2), (0.2, 0.8)]),
        *_solid([(0.5, 0.8), (0.5, 1)]),
    ],
    "pipe": _ring([*_WALL, (0.35, 0), (0.35, 1)]),
    "torus": _ring([(0.28, 0.125), (0.33, 0), (0.45, 0), (0.5, 0.125), (0.45, 0.25), (0.33, 0.25)]),
    "bowl": [
        *_solid([(0.3, 0), (0.33, 0.07)]),
        *_ring([(0.24, 0), (0.3, 0), (0.5, 0.5), (0.44, 0.5)]),
    ],
    RAMP: [np.array([(x, y, z) for x, y in _RAMP_SIDE for z in (-0.5, 0.5)])],
}


@cache
def convex_pieces(model: str) -> list[trimesh.Trimesh]:
    return [trimesh.convex.convex_hull(points) for points in _POINTS[model]]


@cache
def unit_mesh(model: str) -> trimesh.Trimesh:
    return cast(trimesh.Trimesh, trimesh.util.concatenate(convex_pieces(model)))
