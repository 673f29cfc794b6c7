"""Random encoders for efficient exploration: distance from remembered states, in a fixed space.

r = the distance from φ(s') to its 53rd nearest remembered state, over its running RMS. φ is random,
frozen, and reads the raw senses, because the policy's features move as it learns.
"""

from torch import Tensor

from flywill.drives.base import Drive, Sizes, Width
from flywill.drives.blocks import mlp
from flywill.drives.memory import Memory
from flywill.drives.scales import RootMeanSquareScale, RunningMoments
from flywill.drives.transitions import Transitions

_EMBEDDING_DIM = 50
_NEIGHBOUR = 53


class RE3(Drive):
    family = "entropy"
    source = "Seo et al. 2021"
    raw_observations = True
    memory: Memory

    class Options(Drive.Options):
        width: Width = 256

    def __init__(self, options: Options, sizes: Sizes) -> None:
        super().__init__(options, sizes)
        self.scale = RootMeanSquareScale()
        widths = options.width, options.width, _EMBEDDING_DIM
        self.network = mlp(sizes.features, *widths).requires_grad_(False)
        self.first_senses = RunningMoments(sizes.features)
        self.memory = Memory(self.embed, _EMBEDDING_DIM, sizes.observations)

    def embed(self, senses: Tensor) -> Tensor:
        """Joint velocities would drown the other senses, so spreads above 1 are scaled to 1."""
        spread = self.first_senses.variance.sqrt().clamp(min=1)
        return self.network((senses - self.first_senses.mean.float()) / spread.float())

    def reward(self, steps: Transitions) -> Tensor:
        return self.memory.nearest(steps.next_features, _NEIGHBOUR)[:, -1]

    def admit(self, steps: Transitions) -> tuple[Tensor, Tensor]:
        if not self.first_senses.count:  # the warm-up fixes the space
            self.first_senses.absorb(steps.states)
        return super().admit(steps)
