"""The drives that pay when a discriminator can name the skill."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from flywill.drives.base import Drive
from flywill.drives.quick import short_episodes
from flywill.drives.transitions import Transitions


class SkillDiscrimination(Drive):
    """r = log q(z | what `logits` reads) + log K."""

    family = "competency"

    def logits(self, steps: Transitions) -> Tensor:
        raise NotImplementedError

    def reward(self, steps: Transitions) -> Tensor:
        surprise = cross_entropy(self.logits(steps), steps.skill, reduction="none")
        return math.log(self.skills.count) - surprise

    def loss(self, steps: Transitions) -> Tensor:
        return cross_entropy(self.logits(steps), steps.skill)

    def diagnostics(self, steps: Transitions) -> dict[str, Tensor]:
        return {"skill_accuracy": self.logits(steps).argmax(-1) == steps.skill.argmax(-1)}


class EpisodeDiscrimination(SkillDiscrimination):
    """The same, paid once, on an episode's last decision, however the episode ended."""

    terminal_time_limit = True  # or the critic, which expects the payout, would count it twice
    trains_on_episodes = True
    quick: ClassVar[Mapping[str, Any]] = {
        **short_episodes(10, gamma=0.99, gae_lambda=0.95, entropy_weight=0.02),
        "drive_update": {"steps": 4},
    }

    def reward(self, steps: Transitions) -> Tensor:
        payouts = super().reward(steps.take(steps.is_last))
        return torch.zeros_like(steps.task_reward).masked_scatter(steps.is_last, payouts)

    def diagnostics(self, steps: Transitions) -> dict[str, Tensor]:
        return super().diagnostics(steps.take(steps.is_last))
