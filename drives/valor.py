"""Variational option discovery: an episode pays when its course gives away the skill.

r = log q(z | the 10 differences between 11 evenly spaced states) + log K, on the last decision.
"""

import torch
from torch import Tensor

from flywill.drives.base import Drive, Sizes, Width
from flywill.drives.blocks import joined, mlp
from flywill.drives.discrimination import EpisodeDiscrimination
from flywill.drives.skills import SkillCount, Skills
from flywill.drives.transitions import Transitions

_DIFFERENCES = 10


class VALOR(EpisodeDiscrimination):
    source = "Achiam et al. 2018"
    batch_size = 128

    class Options(Drive.Options):
        skills: SkillCount = 12
        width: Width = 256

    def __init__(self, options: Options, sizes: Sizes) -> None:
        super().__init__(options, sizes)
        width = options.width
        self.skills = Skills(dim=options.skills, horizon=50)
        self.difference_code = mlp(sizes.features, width, width)
        self.course_code = mlp(_DIFFERENCES * width, width, 2 * width)
        self.discriminator = mlp(2 * width, width, options.skills)

    def logits(self, steps: Transitions) -> Tensor:
        marks = torch.arange(_DIFFERENCES + 1, device=steps.length.device)[:, None]
        course = steps.features_at((marks * steps.length / _DIFFERENCES).round().long())
        codes = self.difference_code(course.diff(dim=0))
        return self.discriminator(self.course_code(joined(*codes)))
