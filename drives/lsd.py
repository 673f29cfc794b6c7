"""Lipschitz-constrained skill discovery: moving far along the skill pays.

r = (φ(s') - φ(s))·z. φ maximises it, and spectral normalisation keeps it from stretching distances.
"""

from torch import Tensor, nn
from torch.nn.utils.parametrizations import spectral_norm

from flywill.drives.base import Sizes
from flywill.drives.displacement import SkillDisplacement
from flywill.drives.transitions import Transitions


class LSD(SkillDisplacement):
    source = "Park et al. 2022"

    def __init__(self, options: SkillDisplacement.Options, sizes: Sizes) -> None:
        super().__init__(options, sizes)
        for layer in self.embedding:
            if isinstance(layer, nn.Linear):
                # With torch's one iteration, Adam outruns the estimate and stretches by 7%.
                spectral_norm(layer, n_power_iterations=10)

    def loss(self, steps: Transitions) -> Tensor:
        return -self.reward(steps).mean()
