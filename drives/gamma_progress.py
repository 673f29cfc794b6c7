"""Gamma-progress: transitions pay as much as predicting them has lately improved.

r = mse(f_slow(s, a), s') - mse(f(s, a), s'), where f_slow is a moving average of f's weights.
It is 0 until the first update.
"""

from torch import Tensor, nn

from flywill.drives.base import Drive, Sizes, Width
from flywill.drives.blocks import Momentum, SlowCopy, joined, mlp, mse
from flywill.drives.transitions import Transitions


class GammaProgress(Drive):
    family = "curiosity"
    source = "Kim et al. 2020"

    class Options(Drive.Options):
        width: Width = 256
        momentum: Momentum = 0.99

    def __init__(self, options: Options, sizes: Sizes) -> None:
        super().__init__(options, sizes)
        width = options.width
        self.model = mlp(sizes.features + sizes.actions, width, width, sizes.features)
        self.slow_model = SlowCopy(self.model, options.momentum)

    def reward(self, steps: Transitions) -> Tensor:
        return _error(self.slow_model, steps) - _error(self.model, steps)

    def loss(self, steps: Transitions) -> Tensor:
        return _error(self.model, steps).mean()


def _error(model: nn.Module, steps: Transitions) -> Tensor:
    return mse(model(joined(steps.features, steps.action)), steps.next_features)
