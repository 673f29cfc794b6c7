"""Whole episodes as compact arrays, laid end to end without padding."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from flywill.drives.transitions import Transitions
from flywill.worlds.interface import Primitive


class Episodes(NamedTuple):
    """An episode of n decisions has n + 1 states: the last is its true final observation."""

    # One row per episode.
    lengths: np.ndarray
    endings: np.ndarray
    skills: np.ndarray
    # One row per state. Senses are raw; the snapshot's statistics standardise them.
    ommatidia: np.ndarray
    odor: np.ndarray
    proprioception: np.ndarray
    values: np.ndarray
    # One row per decision.
    logits: np.ndarray
    actions: np.ndarray
    task_rewards: np.ndarray
    rewards: np.ndarray

    @staticmethod
    def join(parts: Sequence["Episodes"]) -> "Episodes":
        return Episodes(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, episodes: np.ndarray) -> "Episodes":
        """Those with the given indices, which ascend."""
        chosen = np.isin(np.arange(len(self.lengths)), episodes)
        states, decisions = chosen.repeat(self.lengths + 1), chosen.repeat(self.lengths)
        # Should there be as many decisions as episodes, those two masks are the same.
        rows = {len(mask): mask for mask in (chosen, states, decisions)}
        return Episodes(*(column[rows[len(column)]] for column in self))

    @property
    def decisions(self) -> int:
        return len(self.actions)

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self)

    @property
    def episode_of_decision(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    @property
    def state_of_decision(self) -> np.ndarray:
        """The row of the state in which each decision was taken. The next row is its outcome."""
        return np.arange(self.decisions) + self.episode_of_decision

    @property
    def first_decisions(self) -> np.ndarray:
        return np.cumsum(self.lengths) - self.lengths

    @property
    def step_of_decision(self) -> np.ndarray:
        return np.arange(self.decisions) - self.first_decisions[self.episode_of_decision]

    def transitions(self, states: Tensor) -> Transitions:
        """What a drive sees, given a vector for every state."""

        def tensor(array: np.ndarray) -> Tensor:
            return torch.tensor(array, device=states.device)

        return Transitions(
            states=states.detach(),
            state_row=tensor(self.state_of_decision),
            step=tensor(self.step_of_decision),
            length=tensor(self.lengths.repeat(self.lengths)),
            action=tensor(np.eye(len(Primitive), dtype=np.float32)[self.actions]),
            action_probabilities=tensor(self.logits).softmax(1),
            skill=tensor(self.skills[self.episode_of_decision]),
            task_reward=tensor(self.task_rewards),
        )
