"""Dynamics-aware discovery of skills: an outcome pays when its own skill predicts it best.

r = log p(s' | s, z) - log mean of p(s' | s, z'), over its running RMS. The mean is over z itself
and 100 fresh draws, which caps r at log 101.
"""

import math
from collections.abc import Mapping
from typing import Any, ClassVar

import torch
from torch import Tensor

from flywill.drives.base import Drive, Sizes, Width
from flywill.drives.blocks import Linear, gaussian_log_density, mlp
from flywill.drives.quick import short_episodes
from flywill.drives.scales import RootMeanSquareScale
from flywill.drives.skills import SkillDim, Skills
from flywill.drives.transitions import Transitions

_ALTERNATIVES = 100
_ROWS_IN_CACHE = 8


class DADS(Drive):
    family = "competency"
    source = "Sharma et al. 2020"
    quick: ClassVar[Mapping[str, Any]] = {
        **short_episodes(10, entropy_weight=0.05),
        "drive_update": {"learning_rate": 1e-3},
        "drive_options": {"width": 64},
    }

    class Options(Drive.Options):
        skill_dim: SkillDim = 2
        width: Width = 512

    def __init__(self, options: Options, sizes: Sizes) -> None:
        super().__init__(options, sizes)
        self.skills = Skills(prior="box", dim=options.skill_dim, horizon=100)
        self.scale = RootMeanSquareScale()
        self.first_layer = Linear(sizes.features + options.skill_dim, options.width)
        self.later_layers = mlp(options.width, options.width, 2 * sizes.features)

    def reward(self, steps: Transitions) -> Tensor:
        others = self.skills.sample(len(steps), _ALTERNATIVES, device=steps.skill.device)
        log_densities = self.log_densities(steps, torch.cat([steps.skill[:, None], others], 1))
        log_ratios = (log_densities - log_densities[:, :1]).clamp(-50, 50)
        return math.log(1 + _ALTERNATIVES) - log_ratios.logsumexp(1)

    def loss(self, steps: Transitions) -> Tensor:
        return -self.log_densities(steps, steps.skill[:, None]).mean()

    def log_densities(self, steps: Transitions, skills: Tensor) -> Tensor:
        """Of each row's outcome under several skills, which share the first layer's work on s."""
        of_state, of_skill = self.first_layer.weight.tensor_split([-self.skills.dim], 1)
        shared = torch.addmm(self.first_layer.bias, steps.features, of_state.T)
        columns = shared[:, None], skills, steps.next_features[:, None]
        rows = _ROWS_IN_CACHE * (1 + _ALTERNATIVES) // skills.shape[1]
        densities = []
        for state, skill, outcome in zip(*(column.split(rows) for column in columns), strict=True):
            hidden = (skill @ of_skill.T).add_(state).relu_()
            densities.append(gaussian_log_density(self.later_layers(hidden), outcome))
        return torch.cat(densities)
