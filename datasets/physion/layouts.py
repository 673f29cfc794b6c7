"""Random first frames for the eight scenarios.

Sizes, masses and pushes follow the ranges of Physion's test trials. Contain and Drop, for which we
have no such records, follow the paper's descriptions.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from flywill.datasets.physion.names import CLOTH, RAMP

type Vector = tuple[float, float, float]

_PLATE_M = 0.01
_SIMPLE = "cube", "cylinder", "pentagon", "cone", "pyramid", "sphere"
_ASSORTED = *_SIMPLE, "pipe", "dumbbell", "triangular_prism"


class Item(NamedTuple):
    model: str
    scale: Vector
    position_m: Vector
    mass_kg: float | None = 2
    """None for a distractor."""
    friction: float = 0.5
    fixed: bool = False
    yaw_deg: float = 0
    tilt_deg: float = 0


class Push(NamedTuple):
    row: int
    frame: int
    velocity_m_s: Vector
    height_m: float
    """Of the point that is pushed, above the object's centre of mass."""


class Layout(NamedTuple):
    items: list[Item]
    """The zone comes first, and distractors last."""
    target: int
    push: Push | None = None


def draw_layout(scenario: str, rng: Generator) -> Layout:
    layout = _LAYOUTS[scenario](rng)
    distractors = []
    for x_m in rng.permutation([-1.8, -0.6, 0.6, 1.8])[: rng.choice([0, 2, 4], p=[0.4, 0.4, 0.2])]:
        scale = _sized(rng, (0.2, 0.5), (0.3, 0.9))
        position_m = x_m, 0, rng.choice([-1, 1]) * rng.uniform(1.5, 2.5)
        distractors.append(Item(_one_of(rng, _SIMPLE), scale, position_m, None, fixed=True))
    return layout if scenario == "drape" else layout._replace(items=layout.items + distractors)


def _one_of(rng: Generator, models: tuple[str, ...]) -> str:
    return str(rng.choice(models))


def _sized(rng: Generator, width_m: tuple[float, float], height_m: tuple[float, float]) -> Vector:
    width = rng.uniform(*width_m)
    return width, rng.uniform(*height_m), width


def _cubic(size_m: float) -> Vector:
    return size_m, size_m, size_m


def _zone(length_m: float, width_m: float, x_m: float = 0, z_m: float = 0) -> Item:
    return Item("cube", (length_m, _PLATE_M, width_m), (x_m, 0, z_m), 500, 0.1, fixed=True)


def _launch(rng: Generator, row: int, frame: int, speed_m_s: float, height_m: float = 0) -> Push:
    return Push(row, frame, (speed_m_s, 0, speed_m_s * rng.uniform(-0.1, 0.1)), height_m)


def _ball(size_m: float, mass_kg: float) -> Item:
    return Item("sphere", _cubic(size_m), (-1, _PLATE_M, 0), mass_kg, 0.01)


def _collide(rng: Generator) -> Layout:
    target = Item(_one_of(rng, _ASSORTED), (0.25, rng.uniform(0.5, 0.8), 0.25), (1, 0, 0))
    model = _one_of(rng, ("sphere", "sphere", "cylinder", "cone", "bowl"))
    probe = Item(model, _cubic(rng.uniform(0.2, 0.35)), (-1, 0, 0), rng.uniform(1, 4), 0.4)
    zone = _zone(1, 1, 2, rng.uniform(-0.33, 0.33))
    return Layout([zone, target, probe], 1, _launch(rng, 2, 0, rng.uniform(3, 8)))


def _contain(rng: Generator) -> Layout:
    height_m, width_m = rng.uniform(0.1, 0.5), rng.uniform(0.8, 1)
    base = Item("cube", (0.5, height_m, 0.5), (0, _PLATE_M, 0))
    bowl = Item("bowl", _cubic(width_m), (0, _PLATE_M + height_m, 0), 1.5)
    contents = [
        Item(model, _cubic(0.22), (rng.normal(0, 0.05), height_m + 0.15 + 0.3 * i, 0), 0.3)
        for i, model in enumerate(rng.choice(_SIMPLE, rng.integers(2, 5)).tolist())
    ]
    items = [_zone(3, 3), _ball(0.4, rng.uniform(4, 12)), base, bowl, *contents]
    return Layout(items, len(items) - 1, _launch(rng, 1, 15, rng.uniform(2, 8)))


def _dominoes(rng: Generator) -> Layout:
    end_m, size = float(rng.choice([0.25, 0.5, 0.75, 1])), (0.1, 0.5, 0.25)
    between_m = np.linspace(-end_m, end_m, round(4 * end_m) + 2 - (end_m < 0.3))[1:-1]
    middle = [
        Item("cube", size, (x_m, 0, rng.uniform(-0.05, 0.05)), yaw_deg=rng.uniform(-20, 20))
        for x_m in between_m
        if rng.random() > 0.25
    ]
    tall = 0.1, rng.uniform(0.4, 0.6), 0.25
    probe = Item("cube", tall, (-end_m, 0, 0), yaw_deg=rng.uniform(-30, 30))
    items = [_zone(0.5, 2, end_m + 0.6), Item("cube", size, (end_m, 0, 0)), probe, *middle]
    return Layout(items, 1, _launch(rng, 2, int(rng.integers(31)), rng.uniform(0.2, 1.2), 0.15))


def _drape(rng: Generator) -> Layout:
    place_m = rng.uniform(-0.25, 0.25), 0, rng.uniform(-0.2, 0.4)
    items = [Item(_one_of(rng, _SIMPLE), _sized(rng, (0.15, 0.3), (0.25, 0.4)), place_m, 500)]
    for x_m in rng.uniform(-0.6, -0.4), rng.uniform(0.4, 0.6), -1.04:
        scale = rng.uniform(0.11, 0.3), rng.uniform(0.35, 1), rng.uniform(0.22, 0.5)
        items.append(Item(_one_of(rng, _SIMPLE[:-1]), scale, (x_m, 0, 0), 25))
    above_m = rng.uniform(-0.2, 0.2), rng.uniform(1.3, 1.5), rng.uniform(-0.9, -0.2)
    cloth = Item(CLOTH, _cubic(1), above_m, 0.5, yaw_deg=rng.uniform(-20, 20))
    return Layout([*items, cloth], len(items))


def _drop(rng: Generator) -> Layout:
    target = Item(
        _one_of(rng, (*_ASSORTED, "bowl")), _sized(rng, (0.3, 0.6), (0.2, 0.5)), (0, 0, 0)
    )
    above_m = rng.normal(0, 0.15), rng.uniform(1, 1.8), rng.normal(0, 0.15)
    falling = Item(_one_of(rng, _ASSORTED), _cubic(rng.uniform(0.2, 0.4)), above_m)
    zone = _zone(2, 2, rng.uniform(1.3, 1.6))
    return Layout([zone, falling._replace(tilt_deg=rng.uniform(0, 90)), target], 1)


def _link(rng: Generator) -> Layout:
    height_m = rng.uniform(0.1, 0.8)
    items = [_zone(2, 2, 1.5), _ball(rng.uniform(0.36, 0.7), rng.uniform(12, 15))]
    base = _one_of(rng, ("cube", "cylinder"))
    items.append(Item(base, _sized(rng, (0.4, 0.58), (height_m, height_m)), (0, 0, 0), 1.8))
    if rng.random() < 0.7:
        items.append(Item("cylinder", (0.15, rng.uniform(0.5, 1.5), 0.15), (0, height_m, 0), 0.6))
    for size_m in 0.4 + 0.05 * np.arange(rng.integers(1, 5)):
        items.append(Item("torus", _cubic(size_m), (0, height_m, 0), size_m - 0.1))
        height_m += size_m / 4
    return Layout(items, len(items) - 1, _launch(rng, 1, 15, rng.uniform(1, 6)))


def _roll(rng: Generator) -> Layout:
    zone, size = _zone(1, 1, rng.uniform(1.25, 1.7), rng.uniform(-0.3, 0.3)), _cubic(0.25)
    model = _one_of(rng, ("sphere", "sphere", "cube", "cylinder", "pentagon", "cone"))
    if rng.random() < 0.5:
        ramp = Item(RAMP, (0.2, 1, 0.5), (-0.625, 0, 0), 500, 0.01, fixed=True)
        target = Item(model, size, (-0.8, rng.uniform(0.55, 1.15), 0), 2, 0.4, tilt_deg=-30)
        return Layout([zone, ramp, target], 2, _launch(rng, 2, 0, rng.uniform(0, 2)))
    ledge = Item("cube", (0.05, 0.05, 4), (0, -0.02, 0), 1000, fixed=True)
    items = [zone, Item(model, size, (-0.75, 0, 0), 2, 0.4), ledge]
    return Layout(items, 1, _launch(rng, 1, 0, rng.uniform(1.5, 6)))


def _support(rng: Generator) -> Layout:
    items, height_m = [_zone(5, 5), _ball(rng.uniform(0.3, 0.4), rng.uniform(2, 4))], _PLATE_M
    for level in range(rng.integers(3, 6)):
        scale = _sized(rng, (0.3 - 0.03 * level, 0.7 - 0.08 * level), (0.3, 0.65))
        position_m = rng.uniform(-0.1, 0.1), height_m, rng.uniform(-0.1, 0.1)
        model, mass_kg = _one_of(rng, _SIMPLE[:3]), 16 * float(np.prod(scale))
        friction, yaw_deg = rng.uniform(0.1, 0.85), rng.uniform(-30, 30)
        items.append(Item(model, scale, position_m, mass_kg, friction, yaw_deg=yaw_deg))
        height_m += scale[1]
    return Layout(items, len(items) - 1, _launch(rng, 1, 15, rng.uniform(0.8, 3.5)))


_LAYOUTS: dict[str, Callable[[Generator], Layout]] = {
    "collide": _collide,
    "contain": _contain,
    "dominoes": _dominoes,
    "drape": _drape,
    "drop": _drop,
    "link": _link,
    "roll": _roll,
    "support": _support,
}
