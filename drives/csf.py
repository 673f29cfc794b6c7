"""Contrastive successor features: moving along the skill pays.

r = Δ·z, where Δ = φ(s') - φ(s). The loss is -r + 5 log Σ exp(Δ·z'), over 256 other skills.
"""

import torch
from torch import Tensor

from flywill.drives.displacement import SkillDisplacement
from flywill.drives.transitions import Transitions


class CSF(SkillDisplacement):
    source = "Zheng et al. 2025"

    def loss(self, steps: Transitions) -> Tensor:
        moved = self.displacement(steps)
        others = self.skills.sample(256, device=moved.device)
        return (
            5 * (moved @ others.T).logsumexp(1) - torch.linalg.vecdot(moved, steps.skill)
        ).mean()
