"""Disagreement: actions pay when an ensemble's predictions of their outcome differ.

r = the variance across members of f(s, a), averaged over coordinates. Noise pays nothing in the
end, because all members learn its mean.
"""

from torch import Tensor

from flywill.drives.base import Drive, Sizes, Width
from flywill.drives.blocks import Ensemble, Members, disagreement, joined, mlp, mse
from flywill.drives.transitions import Transitions


class Disagreement(Drive):
    family = "curiosity"
    source = "Pathak et al. 2019"

    class Options(Drive.Options):
        members: Members = 5
        width: Width = 256

    def __init__(self, options: Options, sizes: Sizes) -> None:
        super().__init__(options, sizes)
        widths = sizes.features + sizes.actions, options.width, options.width, sizes.features
        self.ensemble = Ensemble(mlp(*widths) for _ in range(options.members))

    def reward(self, steps: Transitions) -> Tensor:
        return disagreement(self.ensemble(joined(steps.features, steps.action)))

    def loss(self, steps: Transitions) -> Tensor:
        inputs = joined(steps.features, steps.action)
        inputs, targets = self.ensemble.resample(inputs, steps.next_features)
        return mse(self.ensemble(inputs), targets).mean()
