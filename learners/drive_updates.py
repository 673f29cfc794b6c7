"""Everything that changes a drive: gradient steps, memories and running statistics."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor

from flywill.agent.agent import Agent
from flywill.agent.episodes import Episodes
from flywill.drives.base import Drive
from flywill.drives.blocks import SlowCopy
from flywill.drives.transitions import Transitions
from flywill.learners.settings import DriveUpdateSettings

SAMPLE_EPISODES = 256
"""Diagnostics, statistics and memories come from a rollout's first episodes: a fair sample."""


class DriveUpdates:
    def __init__(self, agent: Agent, settings: DriveUpdateSettings) -> None:
        self._agent, self._settings = agent, settings
        self.optimizer = drive_optimizer(agent.drive, settings.learning_rate)

    def train(self, episodes: Episodes, rng: np.random.Generator) -> dict[str, float]:
        """Take the drive's steps, and return its metrics. Only episodes in use are encoded."""
        drive, batches = self._agent.drive, self._draw_batches(episodes, rng)
        owners, sample = episodes.episode_of_decision[batches], _sample(episodes)
        needed = np.union1d(sample, owners)
        used = episodes.take(needed)
        steps = self._agent.transitions(used)
        with torch.no_grad():
            seen = drive.diagnostics(steps.episodes_between(0, used.lengths[sample].sum()))
        metrics = {name: values.double().mean().item() for name, values in seen.items()}
        if self.optimizer is None or not len(batches):
            return metrics
        rows = used.first_decisions[needed.searchsorted(owners)]
        rows = torch.tensor(rows + episodes.step_of_decision[batches], device=self._agent.device)
        return metrics | {"loss": descend(drive, self.optimizer, map(steps.take, rows))}

    @torch.no_grad()
    def calibrate(self, episodes: Episodes) -> None:
        """Bring memory and statistics up to date, under the encoder that actors will get."""
        agent, sample = self._agent, _sample(episodes)
        if memory := agent.drive.memory:
            # A scale taken from remembered episodes would find them all too familiar.
            kept, sample = episodes.take(sample[::2]), sample[1::2]
            rows, slots = agent.drive.admit(agent.transitions(kept))
            outcomes = kept.state_of_decision[rows.numpy(force=True)] + 1
            memory.store(slots, agent.observations(kept, outcomes), agent.drive_states)
        if len(sample):
            agent.drive.calibrate(agent.transitions(episodes.take(sample)))

    def _draw_batches(self, episodes: Episodes, rng: np.random.Generator) -> np.ndarray:
        """A row of distinct decisions for each step."""
        drive, candidates = self._agent.drive, np.arange(episodes.decisions)
        if drive.trains_on_episodes:
            candidates = episodes.lengths.cumsum() - 1
        size = min(len(candidates), self._settings.batch_size or drive.batch_size)
        steps = self._settings.steps if self.optimizer else 0
        batches = [rng.choice(candidates, size, replace=False) for _ in range(steps)]
        return np.array(batches, int).reshape(steps, size)


def drive_optimizer(drive: Drive, learning_rate: float) -> torch.optim.Adam | None:
    trainable = [parameter for parameter in drive.parameters() if parameter.requires_grad]
    return torch.optim.Adam(trainable, learning_rate, fused=True) if trainable else None


def descend(drive: Drive, optimizer: torch.optim.Adam, batches: Iterable[Transitions]) -> float:
    """A step on each batch. Returns the mean loss."""
    losses: list[Tensor] = []
    drive.train()
    for batch in batches:
        optimizer.zero_grad()
        losses.append(drive.loss(batch))
        losses[-1].backward()
        optimizer.step()
        for module in drive.modules():
            if isinstance(module, SlowCopy):
                module.follow()
    drive.eval()
    return torch.stack(losses).mean().item()


def _sample(episodes: Episodes) -> np.ndarray:
    return np.arange(min(SAMPLE_EPISODES, len(episodes.lengths)))
