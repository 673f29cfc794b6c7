"""Diversity is all you need: a state pays when it gives away the skill that led to it.

r = log q(z | s') + log K. We score the state an action led to, as the original paper does.
"""

import math
from typing import Annotated

from pydantic import Field
from torch import Tensor
from torch.nn.functional import cross_entropy

from flywill.drives.base import Drive, Transitions
from flywill.drives.blocks import mlp
from flywill.drives.skills import OneHotSkills
from flywill.schema import Settings


class DIAYNOptions(Settings):
    skills: Annotated[int, Field(ge=2, le=1000)] = 50
    """How many skills there are."""


class DIAYN(Drive):
    family = "competency"
    source = "Eysenbach et al. 2019"
    Options = DIAYNOptions
    published_batch_size = 128

    def __init__(self, options: DIAYNOptions, feature_dim: int) -> None:
        super().__init__(options, feature_dim)
        self.skills = OneHotSkills(options.skills)
        self.discriminator = mlp(feature_dim, 300, 300, options.skills)

    def reward(self, steps: Transitions) -> Tensor:
        logits = self.discriminator(steps.next_features)
        return math.log(self.skills.count) - cross_entropy(logits, steps.skill, reduction="none")

    def loss(self, steps: Transitions) -> Tensor:
        return cross_entropy(self.discriminator(steps.next_features), steps.skill)

    def diagnostics(self, steps: Transitions) -> dict[str, Tensor]:
        named = self.discriminator(steps.next_features).argmax(-1)
        return {"skill_accuracy": named == steps.skill.argmax(-1)}
