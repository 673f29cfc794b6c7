"""A policy together with its drive, and the frozen copies that travel to actors and to disk."""

from typing import Self

import numpy as np
import torch
from torch import nn

from flywill.agent.encoder import FEATURE_DIM
from flywill.agent.policy import Policy
from flywill.drives.registry import DriveSettings

type Snapshot = dict[str, np.ndarray]
"""One version of policy, observation statistics, drive and reward scale, on no device."""


class Agent(nn.Module):
    def __init__(self, settings: DriveSettings) -> None:
        super().__init__()
        self.drive = settings.build_drive(FEATURE_DIM)
        self.policy = Policy(self.drive.skills.dim)

    def snapshot(self) -> Snapshot:
        return {name: to_array(tensor) for name, tensor in self.state_dict().items()}

    def load(self, snapshot: Snapshot) -> Self:
        self.load_state_dict({name: torch.tensor(array) for name, array in snapshot.items()})
        return self


def to_array(tensor: torch.Tensor) -> np.ndarray:
    """A copy, so that later training leaves it as it is."""
    return tensor.numpy(force=True).copy()
