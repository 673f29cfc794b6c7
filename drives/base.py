"""What every drive is given, and what it must provide."""

from typing import ClassVar, NamedTuple

import torch
from torch import Tensor, nn

from flywill.drives.scales import Scale
from flywill.drives.skills import Skills
from flywill.schema import Settings


class Transitions(NamedTuple):
    """One row per decision. Features are detached from the encoder and hold no skill."""

    features: Tensor
    action: Tensor
    """One-hot."""
    next_features: Tensor
    """On an episode's last decision, those of its true last observation."""
    skill: Tensor
    task_reward: Tensor
    step: Tensor
    """The decision's place in its episode, from 0."""

    def take(self, rows: Tensor | slice) -> "Transitions":
        return Transitions(*(column[rows] for column in self))


class Drive(nn.Module):
    """A reward, and the loss that trains it. Scaling, optimising and saving happen elsewhere."""

    family: ClassVar[str]
    source: ClassVar[str]
    Options: ClassVar[type[Settings]] = Settings
    published_batch_size: ClassVar[int] = 256

    def __init__(self, options: Settings, feature_dim: int) -> None:
        super().__init__()
        self.skills = Skills()
        self.scale = Scale()

    def reward(self, steps: Transitions) -> Tensor:
        """One unscaled reward per row."""
        raise NotImplementedError

    def loss(self, steps: Transitions) -> Tensor:
        """Called only for a drive with trainable parameters."""
        raise NotImplementedError

    def diagnostics(self, steps: Transitions) -> dict[str, Tensor]:
        """Per-row values whose means are logged, taken before the drive trains on these rows."""
        return {}

    @torch.no_grad()
    def score(self, steps: Transitions) -> Tensor:
        """The reward that the policy learns from."""
        return self.scale(self.reward(steps))
