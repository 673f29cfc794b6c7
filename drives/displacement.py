"""The drives that pay for moving along the skill, in a learnt space."""

from collections.abc import Mapping
from typing import Any, ClassVar

import torch
from torch import Tensor

from flywill.drives.base import Drive, Sizes, Width
from flywill.drives.blocks import mlp
from flywill.drives.quick import ROLLOUT_DECISIONS, short_episodes
from flywill.drives.skills import SkillDim, Skills
from flywill.drives.transitions import Transitions


class SkillDisplacement(Drive):
    """r = (φ(s') - φ(s))·z for a unit vector z. Subclasses differ in what keeps φ from growing."""

    family = "competency"
    # Displacements cancel along an episode. Only a batch of whole episodes is free of that noise.
    quick: ClassVar[Mapping[str, Any]] = {
        **short_episodes(5, entropy_weight=0.02),
        "drive_update": {"steps": 4, "batch_size": ROLLOUT_DECISIONS, "learning_rate": 1e-3},
        "drive_options": {"width": 256},
    }

    class Options(Drive.Options):
        skill_dim: SkillDim = 4
        width: Width = 1024

    def __init__(self, options: Options, sizes: Sizes) -> None:
        super().__init__(options, sizes)
        self.skills = Skills(prior="sphere", dim=options.skill_dim)
        self.embedding = mlp(sizes.features, options.width, options.width, options.skill_dim)

    def displacement(self, steps: Transitions) -> Tensor:
        before, after = steps.before_and_after(self.embedding)
        return after - before

    def reward(self, steps: Transitions) -> Tensor:
        return torch.linalg.vecdot(self.displacement(steps), steps.skill)
