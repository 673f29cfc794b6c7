"""A stimulus's particles over several steps, and the smallest graph that stands for them."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from flywill.drives.physion.graph import NEIGHBOUR_M, Graph, Scene, build_graph


class Motion(NamedTuple):
    """The same particles at several steps, sorted by object."""

    positions_m: np.ndarray
    """(step, particle, 3)."""
    velocities_m_s: np.ndarray
    object_index: np.ndarray
    """(particle,)."""
    is_cloth: np.ndarray

    def between(self, start: int, end: int) -> "Motion":
        return Motion(self.positions_m[start:end], self.velocities_m_s[start:end], *self[2:])

    def scene(self, step: int) -> Scene:
        return Scene(self.positions_m[step], self.velocities_m_s[step], *self[2:])

    @property
    def first_particles(self) -> np.ndarray:
        return np.flatnonzero(np.diff(self.object_index, prepend=-1))

    def graph(self) -> tuple[Graph, Tensor]:
        """One graph for all steps, and each (step, particle)'s row in it.

        Objects that are as they were a step before, with all that they touch, appear once.
        """
        fresh_objects = self._needing_a_pass()
        fresh = fresh_objects[:, self.object_index]
        steps, particles = fresh.nonzero()
        numbers = fresh_objects.cumsum().reshape(fresh_objects.shape) - 1
        scene = Scene(
            self.positions_m[fresh],
            self.velocities_m_s[fresh],
            numbers[steps, self.object_index[particles]],
            self.is_cloth[particles],
        )
        rows = np.maximum.accumulate(fresh * (fresh.cumsum().reshape(fresh.shape) - 1))
        return build_graph(scene, steps), torch.from_numpy(rows)

    def _needing_a_pass(self) -> np.ndarray:
        """(step, object)."""
        positions_m, velocities_m_s, firsts = self[0], self[1], self.first_particles
        differs = (positions_m[1:] != positions_m[:-1]) | (
            velocities_m_s[1:] != velocities_m_s[:-1]
        )
        changed = np.ones((len(positions_m), len(firsts)), bool)
        changed[1:] = np.logical_or.reduceat(differs, firsts, axis=1).any(-1)

        low_m = np.minimum.reduceat(positions_m, firsts, axis=1)
        high_m = np.maximum.reduceat(positions_m, firsts, axis=1)
        reaches = (low_m[:, :, None] - high_m[:, None] <= 1.01 * NEIGHBOUR_M).all(-1)
        near = reaches & reaches.swapaxes(1, 2)
        near[1:] |= near[:-1]  # losing a neighbour is a change too
        for _ in firsts:
            changed = (near & changed[:, None]).any(-1)
        return changed
