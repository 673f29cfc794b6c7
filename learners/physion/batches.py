"""Draw the scenes that the networks learn from. All four see the same ones."""

import math
from collections.abc import Sequence
from itertools import batched
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from flywill.datasets.physion.stimulus import FRAMES_PER_STEP, Stimulus
from flywill.drives.physion.graph import Graph, Scene, build_graph, join
from flywill.drives.physion.rewards import STEP_S
from flywill.learners.physion.settings import WorldModelSettings

_NOISE_M_S = 3e-4 / math.sqrt(2)


class Batch(NamedTuple):
    """In NumPy arrays, which pass between processes far faster than tensors."""

    graph: list[np.ndarray]
    next_velocities_m_s: np.ndarray
    scene_index: np.ndarray

    def on(self, device: str) -> tuple[Graph, Tensor, Tensor]:
        *graph, targets, scenes = (torch.tensor(a, device=device) for a in (*self.graph, *self[1:]))
        return Graph(*graph), targets, scenes


def draw_batches(
    settings: WorldModelSettings, rng: np.random.Generator, trials: Sequence[Stimulus]
) -> list[Batch]:
    """One scene from each of `trials`, at a random frame."""
    batches = []
    for chosen in batched(trials, settings.batch):
        scenes, targets = zip(*(_draw(trial, settings, rng) for trial in chosen), strict=True)
        joined, scene_index = join(scenes)
        graph = [part.numpy() for part in build_graph(joined, scene_index)]
        batches.append(Batch(graph, np.concatenate(targets), scene_index))
    return batches


def _draw(
    trial: Stimulus, settings: WorldModelSettings, rng: np.random.Generator
) -> tuple[Scene, np.ndarray]:
    end = trial.frames - FRAMES_PER_STEP
    frames = rng.integers(min(settings.first_frame, end - 1), end) + np.array([0, FRAMES_PER_STEP])
    positions_m, velocities_m_s, *labels = trial.particles(
        frames, settings.training_particles, rng, settings.cloth_particles
    )
    noise_m_s = rng.normal(0, _NOISE_M_S, 3).astype(np.float32)
    scene = Scene(positions_m[0] + STEP_S * noise_m_s, velocities_m_s[0] + noise_m_s, *labels)
    return scene, velocities_m_s[1]
