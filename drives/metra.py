"""Metric-aware abstraction: moving along the skill pays, in a space where a step has unit size.

r = Δ·z, where Δ = φ(s') - φ(s). φ maximises r + λ min(0.001, 1 - mean Δ²), and dual descent sets λ.
"""

import math

import torch
from torch import Tensor, nn

from flywill.drives.base import Sizes
from flywill.drives.displacement import SkillDisplacement
from flywill.drives.transitions import Transitions


class METRA(SkillDisplacement):
    source = "Park et al. 2024"

    def __init__(self, options: SkillDisplacement.Options, sizes: Sizes) -> None:
        super().__init__(options, sizes)
        self.log_multiplier = nn.Parameter(torch.tensor(math.log(30)))

    def loss(self, steps: Transitions) -> Tensor:
        moved = self.displacement(steps)
        slack = (1 - moved.square().mean(-1)).clamp(max=0.001).mean()
        gain = torch.linalg.vecdot(moved, steps.skill).mean()
        dual = self.log_multiplier * slack.detach()
        return dual - gain - self.log_multiplier.detach().exp() * slack
