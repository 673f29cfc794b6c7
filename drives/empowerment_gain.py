"""Empowerment gain: states pay as much as their estimated capacity has lately grown.

r = C(s') - C_slow(s'), over its running RMS, where the slow channel is a moving average of the
learnt one. It is 0 until the first update.
"""

from torch import Tensor

from flywill.drives.base import Drive, Sizes, Width
from flywill.drives.blocks import Momentum, SlowCopy
from flywill.drives.channel import GaussianChannel, capacity
from flywill.drives.scales import RootMeanSquareScale
from flywill.drives.transitions import Transitions


class EmpowermentGain(Drive):
    family = "competency"
    source = "Kutscher et al. 2026"

    class Options(Drive.Options):
        width: Width = 400
        momentum: Momentum = 0.99

    def __init__(self, options: Options, sizes: Sizes) -> None:
        super().__init__(options, sizes)
        self.scale = RootMeanSquareScale()
        self.channel = GaussianChannel(sizes, *[options.width] * 5)
        self.slow_channel = SlowCopy(self.channel, options.momentum)

    def reward(self, steps: Transitions) -> Tensor:
        reached = steps.next_features
        return capacity(self.channel(reached)) - capacity(self.slow_channel(reached))

    def loss(self, steps: Transitions) -> Tensor:
        return self.channel.loss(steps)
