"""Reverse DADS: an outcome pays for what it adds to the state's evidence about the skill.

r = log q(z | s, s') - log q(z | s), over its running RMS. It estimates I(z; s' | s).
"""

from torch import Tensor

from flywill.drives.base import Drive, Sizes, Width
from flywill.drives.blocks import gaussian_log_density, joined, mlp
from flywill.drives.scales import RootMeanSquareScale
from flywill.drives.skills import SkillDim, Skills
from flywill.drives.transitions import Transitions


class ReverseDADS(Drive):
    family = "competency"
    source = "Kutscher et al. 2026"

    class Options(Drive.Options):
        skill_dim: SkillDim = 2
        width: Width = 512

    def __init__(self, options: Options, sizes: Sizes) -> None:
        super().__init__(options, sizes)
        self.skills = Skills(prior="box", dim=options.skill_dim, horizon=100)
        self.scale = RootMeanSquareScale()
        widths = options.width, options.width, 2 * options.skill_dim
        self.posterior = mlp(2 * sizes.features, *widths)
        self.prior = mlp(sizes.features, *widths)

    def reward(self, steps: Transitions) -> Tensor:
        after, before = self._log_densities(steps)
        return after - before

    def loss(self, steps: Transitions) -> Tensor:
        after, before = self._log_densities(steps)
        return -(after + before).mean()

    def _log_densities(self, steps: Transitions) -> tuple[Tensor, Tensor]:
        after = self.posterior(joined(steps.features, steps.next_features))
        before = self.prior(steps.features)
        return gaussian_log_density(after, steps.skill), gaussian_log_density(before, steps.skill)
