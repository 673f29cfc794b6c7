"""The intrinsic curiosity module: errors in predicting what an action changes pay.

r = 0.01 * ½‖f(φ(s), a) - φ(s')‖². The loss is 0.2 of that error and 0.8 of an inverse model's.
"""

from torch import Tensor

from flywill.drives.base import Drive, Sizes, Width
from flywill.drives.blocks import mlp
from flywill.drives.dynamics import ICMLosses
from flywill.drives.transitions import Transitions


class ICM(Drive):
    family = "curiosity"
    source = "Pathak et al. 2017"

    class Options(Drive.Options):
        width: Width = 256

    def __init__(self, options: Options, sizes: Sizes) -> None:
        super().__init__(options, sizes)
        width = options.width
        self.models = ICMLosses(mlp(sizes.features, width, width), width, sizes)

    def reward(self, steps: Transitions) -> Tensor:
        before, after = steps.before_and_after(self.models.embedding)
        return 0.01 * self.models.forward_error(before, after, steps.action)

    def loss(self, steps: Transitions) -> Tensor:
        return self.models.loss(steps)
