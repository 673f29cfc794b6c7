"""Random placement of odour sources and obstacles. The fly starts at the origin."""

from dataclasses import dataclass
from itertools import combinations
from math import dist
from typing import NamedTuple

import numpy as np

from flywill.errors import FlywillError

OBSTACLE_RADIUS_MM = 1.0
OBSTACLE_HEIGHT_MM = 4.0
SOURCE_HEIGHT_MM = 2.0
_ATTEMPTS = 128
_CANDIDATES = 256

type Corners = tuple[tuple[float, float], tuple[float, float]]


@dataclass(frozen=True, kw_only=True)
class LayoutRules:
    """Gaps are the least planar distances between centres."""

    sources: int
    source_corners_mm: Corners
    obstacles: tuple[int, int]
    most_obstacles: int
    obstacle_corners_mm: Corners
    spawn_source_gap_mm: float
    source_gap_mm: float
    spawn_obstacle_gap_mm: float
    obstacle_source_gap_mm: float
    obstacle_gap_mm: float
    most_in_reach: int
    """How many obstacles, `obstacle_gap_mm` apart, the legs can touch: centres within 4.6 mm."""


LAYOUT_RULES = {
    "arena": LayoutRules(
        sources=3,
        source_corners_mm=((-35, -35), (35, 35)),
        obstacles=(12, 50),
        most_obstacles=150,
        obstacle_corners_mm=((-45, -45), (45, 45)),
        spawn_source_gap_mm=15,
        source_gap_mm=12,
        spawn_obstacle_gap_mm=4,
        obstacle_source_gap_mm=5,
        obstacle_gap_mm=5,
        most_in_reach=5,  # six points 5 mm apart need a circle of radius 5 mm
    ),
    "odor": LayoutRules(
        sources=1,
        source_corners_mm=((20, -6), (30, 6)),
        obstacles=(3, 5),
        most_obstacles=10,
        obstacle_corners_mm=((6, -8), (20, 8)),
        spawn_source_gap_mm=10,
        source_gap_mm=0,
        spawn_obstacle_gap_mm=3,
        obstacle_source_gap_mm=4,
        obstacle_gap_mm=4,
        most_in_reach=7,  # eight points 4 mm apart need a circle of radius 4.61 mm
    ),
}


class Layout(NamedTuple):
    """Planar centres, each (count, 2)."""

    sources_mm: np.ndarray
    obstacles_mm: np.ndarray


def draw_layout(rules: LayoutRules, obstacles: tuple[int, int], rng: np.random.Generator) -> Layout:
    for _ in range(_ATTEMPTS):
        sources = rng.uniform(*rules.source_corners_mm, size=(rules.sources, 2))
        if np.hypot(*sources.T).min() < rules.spawn_source_gap_mm:
            continue
        if any(dist(a, b) < rules.source_gap_mm for a, b in combinations(sources, 2)):
            continue
        count = int(rng.integers(*obstacles, endpoint=True))
        placed = _place_obstacles(rules, sources, count, rng)
        if placed is not None:
            return Layout(sources, placed)
    raise FlywillError(f"found no room for {obstacles[1]} obstacles: ask for fewer")


def _place_obstacles(
    rules: LayoutRules, sources: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray | None:
    first = 1 + len(sources)
    centres = np.concatenate([np.zeros((1, 2)), sources, np.empty((count, 2))])
    gaps = np.repeat(
        [rules.spawn_obstacle_gap_mm, rules.obstacle_source_gap_mm, rules.obstacle_gap_mm],
        [1, len(sources), count],
    )
    for index in range(first, first + count):
        for _ in range(_CANDIDATES):
            centres[index] = rng.uniform(*rules.obstacle_corners_mm)
            if (np.hypot(*(centres[:index] - centres[index]).T) >= gaps[:index]).all():
                break
        else:
            return None
    return centres[first:]
