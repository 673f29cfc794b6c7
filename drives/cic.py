"""Contrastive intrinsic control: novel states pay, in a space that tells skills apart.

The reward is `ParticleEntropy`'s in φ. φ learns by cosine InfoNCE between a code of z and a code of
(φ(s), φ(s')).
"""

from collections.abc import Mapping
from typing import Any, ClassVar

from torch import Tensor

from flywill.drives.base import Drive, Sizes, Width
from flywill.drives.blocks import UnitLength, contrastive_loss, joined, mlp
from flywill.drives.memory import Memory
from flywill.drives.particles import ParticleEntropy
from flywill.drives.skills import SkillDim, Skills
from flywill.drives.transitions import Transitions

_EMBEDDING_DIM = 64
_TEMPERATURE = 0.5


class CIC(ParticleEntropy):
    family = "competency"
    source = "Laskin et al. 2022"
    # Its skills are 4.6 long, where most are 1.
    quick: ClassVar[Mapping[str, Any]] = {"skill_gain": 8}

    class Options(Drive.Options):
        skill_dim: SkillDim = 64
        width: Width = 1024

    def __init__(self, options: Options, sizes: Sizes) -> None:
        super().__init__(options, sizes)
        self.skills = Skills(prior="box", dim=options.skill_dim, bounds=(0, 1), horizon=50)
        widths = options.width, options.width, _EMBEDDING_DIM
        self.embedding = mlp(sizes.features, *widths)
        self.transition_code = mlp(2 * _EMBEDDING_DIM, *widths).append(UnitLength())
        self.skill_code = mlp(options.skill_dim, *widths).append(UnitLength())
        self.memory = Memory(self.embedding, _EMBEDDING_DIM, sizes.observations)

    def loss(self, steps: Transitions) -> Tensor:
        transitions = self.transition_code(joined(*steps.before_and_after(self.embedding)))
        return contrastive_loss(self.skill_code(steps.skill) @ transitions.T / _TEMPERATURE)
