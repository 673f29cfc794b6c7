"""Diversity is all you need: a state pays when it gives away the skill that led to it.

r = log q(z | s') + log K.
"""

from torch import Tensor

from flywill.drives.base import Drive, Sizes, Width
from flywill.drives.blocks import mlp
from flywill.drives.discrimination import SkillDiscrimination
from flywill.drives.skills import SkillCount, Skills
from flywill.drives.transitions import Transitions


class DIAYN(SkillDiscrimination):
    source = "Eysenbach et al. 2019"
    batch_size = 128

    class Options(Drive.Options):
        skills: SkillCount = 50
        width: Width = 300

    def __init__(self, options: Options, sizes: Sizes) -> None:
        super().__init__(options, sizes)
        self.skills = Skills(dim=options.skills)
        self.discriminator = mlp(sizes.features, options.width, options.width, options.skills)

    def logits(self, steps: Transitions) -> Tensor:
        return self.discriminator(steps.next_features)
