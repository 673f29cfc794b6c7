"""Scenes of particles, as the graph that DPINet reads."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from scipy.spatial import cKDTree
from torch import Tensor

NEIGHBOUR_M = 0.08
FLOOR_REACH_M = 0.1
NODE_INPUTS = 15
POSITION_OFFSET = slice(3, 6)
_NOT_A_PARTICLE, _OFFSET, _VELOCITY = 2, slice(3, 9), slice(12, 15)


class Scene(NamedTuple):
    """A row per particle. y is up, and the floor is y = 0."""

    positions_m: np.ndarray
    velocities_m_s: np.ndarray
    object_index: np.ndarray
    """From 0, without gaps."""
    is_cloth: np.ndarray


class Graph(NamedTuple):
    """Any number of scenes side by side."""

    nodes: Tensor
    """The inputs of the particles, and then of the floor."""
    roots: Tensor
    """The inputs of the objects."""
    receivers: Tensor
    senders: Tensor
    object_index: Tensor
    cloth: Tensor
    """The rows of the cloth's particles."""

    @property
    def offsets_m(self) -> Tensor:
        """Of rigid particles from their object's centroid."""
        return self.nodes[:-1, POSITION_OFFSET]

    def to(self, device: torch.device | str) -> "Graph":
        return Graph(*(part.to(device) for part in self))


def join(scenes: Sequence[Scene]) -> tuple[Scene, np.ndarray]:
    """All the particles, with objects numbered on, and the scene that each came from."""
    scene_index = np.repeat(np.arange(len(scenes)), [len(scene.is_cloth) for scene in scenes])
    counts = np.array([scene.object_index.max() + 1 for scene in scenes])
    joined = Scene(*map(np.concatenate, zip(*scenes, strict=True)))
    first_objects = (counts.cumsum() - counts)[scene_index]
    return joined._replace(object_index=joined.object_index + first_objects), scene_index


def build_graph(scene: Scene, scene_index: np.ndarray | None = None) -> Graph:
    """Particles that differ in `scene_index` never meet."""
    positions_m, velocities_m_s, objects, is_cloth = scene
    count = len(objects)
    states = np.concatenate([positions_m, velocities_m_s], 1)
    sums = np.stack([np.bincount(objects, column) for column in states.T], 1)
    means = sums / np.bincount(objects)[:, None]

    nodes = np.zeros((count + 1, NODE_INPUTS), np.float32)
    nodes[:-1, _OFFSET] = (states - means[objects]) * ~is_cloth[:, None]
    nodes[:-1, _VELOCITY] = velocities_m_s
    roots = np.zeros((len(means), NODE_INPUTS), np.float32)
    roots[:, _VELOCITY] = means[:, 3:]
    nodes[-1, _NOT_A_PARTICLE] = roots[:, _NOT_A_PARTICLE] = 1

    # A fourth coordinate keeps scenes apart, and leaves distances within one as they are.
    points = positions_m if scene_index is None else np.column_stack([positions_m, scene_index])
    tree = cKDTree(points, balanced_tree=False, compact_nodes=False)
    first, second = tree.query_pairs(NEIGHBOUR_M, output_type="ndarray").T
    everyone, low = np.arange(count), np.flatnonzero(positions_m[:, 1] < FLOOR_REACH_M)
    receivers = np.concatenate([everyone, first, second, low])
    senders = np.concatenate([everyone, second, first, np.full(len(low), count)])
    arrays = nodes, roots, receivers, senders, objects.astype(np.int64), np.flatnonzero(is_cloth)
    return Graph(*map(torch.from_numpy, arrays))
