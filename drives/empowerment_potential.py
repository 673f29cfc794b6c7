"""Potential empowerment: states pay by how much the next action could do there.

r = C(s'), the capacity of a learnt Gaussian channel from action to outcome.
"""

from torch import Tensor

from flywill.drives.base import Drive, Sizes, Width
from flywill.drives.channel import GaussianChannel, capacity
from flywill.drives.transitions import Transitions


class PotentialEmpowerment(Drive):
    family = "competency"
    source = "Zhao et al. 2021"

    class Options(Drive.Options):
        width: Width = 256

    def __init__(self, options: Options, sizes: Sizes) -> None:
        super().__init__(options, sizes)
        self.channel = GaussianChannel(sizes, options.width, options.width)

    def reward(self, steps: Transitions) -> Tensor:
        return capacity(self.channel(steps.next_features))

    def loss(self, steps: Transitions) -> Tensor:
        return self.channel.loss(steps)
