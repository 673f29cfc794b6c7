"""Random network distillation: unfamiliar features pay.

r = e(s') / running mean of e, where e is a predictor's mean squared error on a frozen random
network.
"""

from torch import Tensor

from flywill.drives.base import Drive, Sizes, Width
from flywill.drives.blocks import Distillation
from flywill.drives.scales import MeanScale
from flywill.drives.transitions import Transitions


class RND(Drive):
    family = "curiosity"
    source = "Burda et al. 2019"

    class Options(Drive.Options):
        width: Width = 256
        embedding_dim: Width = 512
        """Of the random embedding that the predictor imitates."""

    def __init__(self, options: Options, sizes: Sizes) -> None:
        super().__init__(options, sizes)
        self.scale = MeanScale()
        widths = options.width, options.width, options.embedding_dim
        self.error = Distillation(sizes.features, *widths)

    def reward(self, steps: Transitions) -> Tensor:
        return self.error(steps.next_features)

    def loss(self, steps: Transitions) -> Tensor:
        return self.reward(steps).mean()
