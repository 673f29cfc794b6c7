"""Variational intrinsic control: an episode pays when its end gives away the skill.

r = log q(z | first state, last state) + log K, on the last decision.
"""

from torch import Tensor

from flywill.drives.base import Drive, Sizes, Width
from flywill.drives.blocks import joined, mlp
from flywill.drives.discrimination import EpisodeDiscrimination
from flywill.drives.skills import SkillCount, Skills
from flywill.drives.transitions import Transitions


class VIC(EpisodeDiscrimination):
    source = "Gregor et al. 2016"
    batch_size = 512

    class Options(Drive.Options):
        skills: SkillCount = 12
        width: Width = 256

    def __init__(self, options: Options, sizes: Sizes) -> None:
        super().__init__(options, sizes)
        self.skills = Skills(dim=options.skills, horizon=50)
        self.discriminator = mlp(2 * sizes.features, options.width, options.width, options.skills)

    def logits(self, steps: Transitions) -> Tensor:
        return self.discriminator(joined(steps.features_at(0), steps.next_features))
