"""Active pre-training: states pay by their distance from the nearest remembered ones.

The reward is `ParticleEntropy`'s, in a unit-length φ. ICM's losses train φ, as in URLB: trained
on its own reward, it could earn by fleeing the memory, with no exploration at all.
"""

from torch import Tensor

from flywill.drives.base import Drive, Sizes, Width
from flywill.drives.blocks import UnitLength, mlp
from flywill.drives.dynamics import ICMLosses
from flywill.drives.memory import Memory
from flywill.drives.particles import ParticleEntropy
from flywill.drives.transitions import Transitions


class APT(ParticleEntropy):
    family = "entropy"
    source = "Liu & Abbeel 2021"

    class Options(Drive.Options):
        width: Width = 256

    def __init__(self, options: Options, sizes: Sizes) -> None:
        super().__init__(options, sizes)
        width = options.width
        embedding = mlp(sizes.features, width, width, width).append(UnitLength())
        self.models = ICMLosses(embedding, width, sizes)
        self.memory = Memory(embedding, width, sizes.observations)

    def loss(self, steps: Transitions) -> Tensor:
        return self.models.loss(steps)
