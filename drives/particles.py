"""The drives that pay for distance from remembered states: a particle estimate of entropy."""

from torch import Tensor

from flywill.drives.base import Drive, Sizes
from flywill.drives.memory import Memory
from flywill.drives.scales import MeanScale
from flywill.drives.transitions import Transitions


class ParticleEntropy(Drive):
    """r = log(1 + max(d / mean of d - 0.0005, 0)); d is the mean distance to 16 neighbours."""

    memory: Memory

    def __init__(self, options: Drive.Options, sizes: Sizes) -> None:
        super().__init__(options, sizes)
        self.scale = MeanScale()

    def reward(self, steps: Transitions) -> Tensor:
        return self.memory.nearest(steps.next_features, 16).mean(1)

    def score(self, steps: Transitions) -> Tensor:
        return (super().score(steps) - 0.0005).clamp(min=0).log1p()
